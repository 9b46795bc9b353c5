// A sum over a work-group, by a tree in local memory.
//
// Term    the type that is added
// GROUP   the work-items in a group, a power of two

#include "common/inline.cl"

// The sum of `value` over the group, for every work-item. `sums` has room for GROUP terms.
INLINE Term group_sum(local Term *sums, Term value) {
    const uint id = get_local_id(0);
    sums[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = GROUP / 2; gap > 0; gap /= 2) {
        if (id < gap)
            sums[id] += sums[id + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const Term total = sums[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}
