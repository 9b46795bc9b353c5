// Adds up the partial sums of rows that several work-groups have shared.
//
// GROUP   the work-items of a group

#include "spmv-csr/number.cl"

#define LARGEST_TEAM 16u

// One group's work: y[row + i] is the sum of partials[first + part * stride + i] over all parts, for i below `rows`.
typedef struct {
    uint row, rows, first, stride, parts;
} SharedRows;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
combine(global const SharedRows *restrict all, global const Number *restrict partials, global Number *restrict y) {
    local Number sums[GROUP];
    const SharedRows own = all[get_group_id(0)];
    const uint id = get_local_id(0), member = id / own.rows, team = min(GROUP / own.rows, LARGEST_TEAM);

    Number sum = 0;
    if (member < team) {
        partials += own.first + member * own.stride + id % own.rows;
#pragma unroll 8
        for (uint left = turns(own.parts, member, team); left; left--, partials += team * own.stride)
            sum += *partials;
    }
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (member == 0) {
        for (uint other = 1; other < team; other++)
            sum += sums[other * own.rows + id];
        y[own.row + id] = sum;
    }
}
