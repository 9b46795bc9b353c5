// Running sums of an array of pairs of counts, in place. Each group takes `share` of them, a multiple of GROUP.
//
// GROUP   the work-items of a group

#include "common/group-scan.cl"
#include "spmv-csr/prepare/facts.cl"

GROUP_KERNEL sum_shares(uint count, uint share, global const uint2 *restrict counts, global uint2 *restrict shares) {
    local uint2 sums[GROUP];
    const uint first = get_group_id(0) * share;
    uint2 sum = 0, total = 0;
    for (uint at = first + get_local_id(0); at < min(count, first + share); at += GROUP)
        sum += counts[at];
    group_scan(sums, sum, &total);
    if (get_local_id(0) == 0)
        shares[get_group_id(0)] = total;
}

// The sum of all goes after the last pair, and to `facts`. There are at most GROUP groups.
GROUP_KERNEL scan(uint count, uint share, global uint2 *restrict counts, global const uint2 *restrict shares, FACTS) {
    local uint2 sums[GROUP];
    const uint id = get_local_id(0), first = get_group_id(0) * share;
    uint2 total = 0;
    group_scan(sums, id < get_group_id(0) ? shares[id] : 0, &total);
    for (uint done = 0; done < share; done += GROUP) {
        const uint at = first + done + id;
        const uint2 before = group_scan(sums, at < count ? counts[at] : 0, &total);
        if (at < count)
            counts[at] = before;
    }
    if (get_global_id(0) == get_global_size(0) - 1)
        counts[count] = total, facts[SUMS] = total.x, facts[SUMS + 1] = total.y;
}
