// For GPUs and a few microseconds of work, whatever the rows' lengths: every work-item has as many entries, at a place
// that it knows without asking. So all of the matrix is on its way at once, and then all of x.

#include "spmv-csr/carries.cl"
#include "spmv-csr/segment-sums.cl"

kernel void segments(SEGMENTS, VECTORS, CARRIES) {
    local Sums sums;
    local Number received[WAITING];
    const uint id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
    const Block block = blocks[group];
    const Number open = multiply_block(&sums, block, marks, keys, values, x);
    if (block.is_open && id == size - 1)
        leave_carry(carries, group, open);
    await_carries(carries, block.earlier, received);
    barrier(CLK_LOCAL_MEM_FENCE);

    add_received(block.earlier, received, sums.rows);
#pragma unroll 1
    for (uint at = id; at < block.rows; at += size)
        y[block.row + at] = sums.rows[at];
}
