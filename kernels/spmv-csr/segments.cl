// For GPUs and a few microseconds of work, whatever the rows' lengths: every work-item has as many entries, at a place
// that it knows without asking. So all of the matrix is on its way at once, and then all of x.
//
// A work-item adds up its entries row by row. What it has of a row that it does not finish is an open sum, and a scan
// brings those to the work-item that does. The rows then leave local memory in order.
//
// GROUP   the most work-items of a group

#include "spmv-csr/carries.cl"
#include "spmv-csr/segment.cl"

typedef struct __attribute__((aligned(PER_LOAD(Key) * sizeof(Key)))) {
    Key of[PER_LOAD(Key)];
} Keys;

typedef struct __attribute__((aligned(PER_LOAD(Number) * sizeof(Number)))) {
    Number of[PER_LOAD(Number)];
} Numbers;

// The sum of those of `sums[-i * stride]` that are less than `reach` away, for i from `first` to RADIX - 1.
INLINE Number sum_back(local const Number *sums, uint first, uint stride, uint reach) {
    Number halves[2] = {0, 0};
#pragma unroll
    for (uint i = first; i < RADIX; i++)
        if (i * stride < reach)
            halves[i % 2] += *(sums - i * stride);
    return halves[0] + halves[1];
}

kernel void segments(global const Block *restrict blocks, global const uint *restrict marks,
                     global const Keys *restrict keys, global const Numbers *restrict values, VECTORS, CARRIES) {
    local Number rows[GROUP * ITEMS], open[2][GROUP + 1], received[WAITING];
#if SORTED
    local Number placed[GROUP * ITEMS];
#endif
    const uint id = get_local_id(0), size = get_local_size(0), group = get_group_id(0);

    uint own_keys[ITEMS];
    Number entries[ITEMS], factors[ITEMS];
#pragma unroll
    for (uint load = 0; load < ITEMS / PER_LOAD(Key); load++) {
        const Keys some = keys[(group * (ITEMS / PER_LOAD(Key)) + load) * size + id];
#pragma unroll
        for (uint item = 0; item < PER_LOAD(Key); item++)
            own_keys[load * PER_LOAD(Key) + item] = some.of[item];
    }
    const Block block = blocks[group];
    const uint mark = marks[group * size + id], ends = ENDS_OF(mark), reach = REACH_OF(mark);
#pragma unroll
    for (uint load = 0; load < ITEMS / PER_LOAD(Number); load++) {
        const Numbers some = values[(group * (ITEMS / PER_LOAD(Number)) + load) * size + id];
#pragma unroll
        for (uint item = 0; item < PER_LOAD(Number); item++)
            entries[load * PER_LOAD(Number) + item] = some.of[item];
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        factors[item] = x[block.lowest + (own_keys[item] >> (SORTED ? PLACE_BITS : 0))];

#if SORTED
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        placed[own_keys[item] % (1 << PLACE_BITS)] = times(entries[item], factors[item]);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    Number sum = 0;
    local Number *row = rows + ROW_OF(mark);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
#if SORTED
        sum += placed[item * size + id];
#else
        sum += times(entries[item], factors[item]);
#endif
        if (ends >> item & 1)
            *row++ = sum, sum = 0;
    }

    open[0][id + 1] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    Number before = sum_back(&open[0][id], 0, 1, reach);
    for (uint stride = RADIX, side = 1; stride < block.reach; stride *= RADIX, side ^= 1) {
        open[side][id] = before;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (stride < reach)
            before += sum_back(&open[side][id], 1, stride, reach);
    }
    if (ends && reach)
        rows[ROW_OF(mark)] += before;
    if (block.is_open && id == size - 1)
        leave_carry(carries, group, ends ? sum : sum + before);
    await_carries(carries, block.earlier, received);
    barrier(CLK_LOCAL_MEM_FENCE);

    add_received(block.earlier, received, rows);
#pragma unroll 1
    for (uint at = id; at < block.rows; at += size)
        y[block.row + at] = rows[at];
}
