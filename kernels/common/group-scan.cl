// Running sums of pairs of counts over a work-group.
//
// GROUP   the work-items in a group

#include "common/inline.cl"

// The sum of `count` over the work-items before this one. `total` is added to that, and then grows by the whole
// group's. `sums` has room for GROUP pairs.
INLINE uint2 group_scan(local uint2 *sums, uint2 count, uint2 *total) {
    const uint id = get_local_id(0);
    uint2 sum = count;
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = 1; gap < GROUP; gap *= 2) {
        sum += id >= gap ? sums[id - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sum += *total - count;
    *total += sums[GROUP - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}
