// The look at a matrix that parameters are derived from.
//
// GROUP    the work-items of a group
// SAMPLE   the entries of a sample

#include "spmv-csr/prepare/facts.cl"

// A bit for each length of run from 2 to 8 that `index` is no multiple of.
INLINE uint inside_runs(uint index) {
    uint bits = 0;
#pragma unroll
    for (uint run = 2; run <= 8; run++)
        bits |= (index % run != 0) << run;
    return bits;
}

GROUP_KERNEL survey_rows(uint rows, global const uint *restrict starts, FACTS) {
    local uint own[BROKEN_RUNS + 1];
    if (get_local_id(0) == 0)
        own[LONGEST] = own[EMPTY_ROWS] = own[BROKEN_RUNS] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint longest = 0, empty = 0, broken = 0;
    for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
        const uint length = starts[row + 1] - starts[row];
        longest = max(longest, length), empty += !length, broken |= inside_runs(length);
    }
    atomic_max(own + LONGEST, longest), atomic_add(own + EMPTY_ROWS, empty), atomic_or(own + BROKEN_RUNS, broken);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        atomic_max(facts + LONGEST, own[LONGEST]);
        atomic_add(facts + EMPTY_ROWS, own[EMPTY_ROWS]);
        atomic_or(facts + BROKEN_RUNS, own[BROKEN_RUNS]);
    }
}

// Follows `survey_rows`. It rules out each length of run that some columns do not follow one another in, and stops when
// none is left.
kernel void survey_runs(uint entries, global const uint *restrict columns, FACTS) {
    local uint own[2];
    if (get_local_id(0) == 0)
        own[0] = own[1] = atomic_or(facts + BROKEN_RUNS, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint broken = own[0];
    for (uint entry = get_global_id(0) + 1; entry < entries && broken != inside_runs(1); entry += get_global_size(0))
        broken |= columns[entry] == columns[entry - 1] + 1 ? 0 : inside_runs(entry);
    atomic_or(own + 1, broken);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_or(facts + BROKEN_RUNS, own[1]);
}

// Each group counts the sectors, of four elements of x, that its sample reads. A few that share a bit count as one.
GROUP_KERNEL survey_columns(uint entries, uint stride, global const uint *restrict columns, FACTS) {
    local uint seen[SAMPLE], sectors;
    const uint id = get_local_id(0), first = get_group_id(0) * stride;
    for (uint word = id; word < SAMPLE; word += GROUP)
        seen[word] = 0;
    if (id == 0)
        sectors = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint fresh = 0;
    for (uint entry = first + id; entry < min(entries, first + SAMPLE); entry += GROUP) {
        const uint place = mul_hi(columns[entry] / 4 * 0x9e3779b1u, 32u * SAMPLE), bit = 1u << place % 32;
        fresh += !(atomic_or(seen + place / 32, bit) & bit);
    }
    atomic_add(&sectors, fresh);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        atomic_add(facts + SECTORS, sectors);
}
