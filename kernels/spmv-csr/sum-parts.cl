// y is the sum of `parts` vectors that follow one another. A group takes `height` rows, with a team for each.
//
// GROUP   the work-items of a group

#include "spmv-csr/number.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
sum_parts(uint rows, uint parts, uint height, global const Number *restrict partials, global Number *restrict y) {
    local Number sums[GROUP];
    const uint id = get_local_id(0), member = id / height, team = GROUP / height;
    const uint row = get_group_id(0) * height + id % height;

    Number sum = 0;
    if (row < rows) {
        partials += (size_t)member * rows + row;
#pragma unroll 8
        for (uint left = turns(parts, member, team); left; left--, partials += (size_t)team * rows)
            sum += *partials;
    }
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (member == 0 && row < rows) {
        for (uint other = 1; other < team; other++)
            sum += sums[other * height + id];
        y[row] = sum;
    }
}
