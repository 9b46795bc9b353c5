// The second half of split-K: adds the products of the slices of k, always in the same order, and finishes C.
//
// `a` holds the dense m x n products one after another, and `k` is their number. The work-group is (run, sharer).
//
// RUN       the neighbouring elements of a work-item
// GROUP     the work-items in a group
// SHARERS   those that share out the slices of each element, where there are many

#include "sgemm/gemm.cl"

#define ACROSS (GROUP / SHARERS)

kernel __attribute__((reqd_work_group_size(ACROSS, SHARERS, 1))) void sum_slices(GEMM_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local float shares[SHARERS][RUN][ACROSS];
    const ulong first = get_global_id(0) * RUN, size = (ulong)g.m * g.n;
    const uint sharer = get_local_id(1), place = get_local_id(0);

    float sums[RUN] = {0.0f}, values[8][RUN];
    for (uint slice = sharer; slice < g.k; slice += 8 * SHARERS) {
#pragma unroll
        for (uint turn = 0, own = slice; turn < 8; turn++, own += SHARERS)
            read_vector(values[turn], g.a.data + own * size + first, own < g.k && first < size, RUN);
#pragma unroll
        for (int i = 0; i < 8 * RUN; i++)
            sums[i % RUN] += values[i / RUN][i % RUN];
    }
    if (SHARERS > 1) {
#pragma unroll
        for (int i = 0; i < RUN; i++)
            shares[sharer][i][place] = sums[i];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = RUN; i < SHARERS * RUN; i++)
            sums[i % RUN] += sharer == 0 ? shares[i / RUN][i % RUN][place] : 0.0f;
    }
    const uint2 places[4] = {(uint2)(0, 0), (uint2)(0, 1), (uint2)(0, 2), (uint2)(0, 3)};
    if (sharer == 0)
        store_runs(g, (uint2)(first / g.n, first % g.n), places, sums, RUN, RUN);
}
