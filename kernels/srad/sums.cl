// Sums in a fixed order, so that every launch gives the same bits.
//
// GROUP   the work-items in a group: 1, or a multiple of 64

#include "common/inline.cl"

// The work-items that add up the others' terms.
#define ADDERS 16

// A work-group's room for a sum.
typedef union {
    float terms[GROUP + ADDERS];
    float4 quads[(GROUP + ADDERS) / 4];
} Tally;

INLINE float sum_of_quads(local const float4 *quads, int count, int stride) {
    float4 sum = quads[0];
#pragma unroll
    for (int i = 1; i < count; i++)
        sum += quads[i * stride];
    return (sum.x + sum.y) + (sum.z + sum.w);
}

// The three parts of a group's sum, which barriers must separate.
INLINE void hand_in(local Tally *tally, float term) {
    tally->terms[get_local_id(0)] = term;
}

INLINE void add_terms(local Tally *tally) {
    const uint id = get_local_id(0);
    if (id < ADDERS)
        tally->terms[GROUP + id] = sum_of_quads(tally->quads + id, GROUP / ADDERS / 4, ADDERS);
}

INLINE float total_of(local const Tally *tally) {
    return sum_of_quads(tally->quads + GROUP / 4, ADDERS / 4, 1);
}

// The sum of `term` over the group, for every work-item.
INLINE float group_total(local Tally *tally, float term) {
#if GROUP == 1
    return term;
#else
    hand_in(tally, term);
    barrier(CLK_LOCAL_MEM_FENCE);
    add_terms(tally);
    barrier(CLK_LOCAL_MEM_FENCE);
    return total_of(tally);
#endif
}

// Leaves the group's sum of `term` for the next launch, which must have as many groups.
INLINE void leave_sum(local Tally *tally, float term, global float *sums) {
    const float total = group_total(tally, term);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = total;
}

// The total of what the launch before has left.
INLINE float collect_sums(local Tally *tally, global const float *sums) {
    float term = 0.0f;
    for (uint group = get_local_id(0); group < get_num_groups(0); group += GROUP)
        term += sums[group];
    return group_total(tally, term);
}
