// For GPUs and long rows, which would each read much of x: a block takes a narrow range of columns from many rows, so
// it reads little of x, and most of that from its cache.
//
// The rows come in bands of `height`, and each band is cut into panels of about as many entries. A panel is a block of
// `segment.cl` with `height` rows, whose sums are carries. Other groups add those up, `each` rows of a band to a group.
// With WAIT, they are the last groups of the same launch.
//
//     band 0   | panel 0 | 1 |   2   |
//     band 1   |   3  |   4    |  5  |

#include "spmv-csr/carries.cl"
#include "spmv-csr/segment-sums.cl"

// `firsts` has each band's first panel, and the end of the last.
#define BANDS uint rows, uint height, uint each, global const uint2 *restrict firsts

// `each` is a power of two that divides the group's size.
INLINE void add_panels(local Sums *own, uint index, uint rows, uint height, uint each, global const uint2 *firsts,
                       CARRIED carries, global Number *y) {
    const uint id = get_local_id(0), team = get_local_size(0) / each, member = id / each;
    const uint per_band = (height + each - 1) / each, band = index / per_band,
               row = index % per_band * each + id % each;
    const uint first = firsts[band].x, count = row < height ? turns(firsts[band + 1].x - first, member, team) : 0;
#if WAIT
    // If all work-items asked from the start, they would slow the panels on their compute unit.
    if (id == 0)
        await_box(carries, (firsts[band + 1].x - 1) * height + row);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    own->rows[id] = take_carries(carries, (first + member) * height + row, team * height, count);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint helpers = min(team, (uint)RADIX);
    Number sum = 0;
#pragma unroll 4
    for (uint left = member < helpers ? turns(team, member, helpers) : 0, at = id; left; left--, at += helpers * each)
        sum += own->rows[at];
    own->open[0][id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member == helpers - 1 && row < height && band * height + row < rows)
        y[band * height + row] = sum_back(&own->open[0][id], 0, each, helpers * each);
}

kernel void panels(SEGMENTS, global const Number *restrict x, uint count, global Number *restrict y, CARRIES, BANDS) {
    local Sums sums;
    const uint group = get_group_id(0);
    if (WAIT && group >= count) {
        add_panels(&sums, group - count, rows, height, each, firsts, carries, y);
        return;
    }
    multiply_block(&sums, blocks[group], marks, keys, values, x);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (uint row = get_local_id(0); row < height; row += get_local_size(0))
        leave_carry(carries, group * height + row, sums.rows[row]);
}

#if !WAIT
kernel void sum_panels(global Number *restrict y, CARRIES, BANDS) {
    local Sums sums;
    add_panels(&sums, get_group_id(0), rows, height, each, firsts, carries, y);
}
#endif
