// For GPUs: several work-items share a row, so that neighbours read neighbouring entries.
//
// TEAM    the work-items of a row, a power of two
// GROUP   the work-items of a group

#include "spmv-csr/number.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void vector(CSR, VECTORS) {
    local Number sums[GROUP];
    const uint id = get_local_id(0), member = id % TEAM, first = get_group_id(0) * (GROUP / TEAM),
               row = first + id / TEAM;

    Number sum = 0;
    if (row < rows) {
        size_t entry = starts[row] + member;
#pragma unroll 4
        for (uint left = turns(starts[row + 1] - starts[row], member, TEAM); left; left--, entry += TEAM)
            sum += times(values[entry], x[columns[entry]]);
    }
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Starting at different members keeps the work-items off one another's banks.
    if (id < GROUP / TEAM && first + id < rows) {
        Number total = 0;
#pragma unroll
        for (uint other = 0; other < TEAM; other++)
            total += sums[id * TEAM + (id + other) % TEAM];
        y[first + id] = total;
    }
}
