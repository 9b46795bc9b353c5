// CSR-Adaptive (Greathouse and Daga, 2014): each group gets about as many entries, and fits its method to their rows.
//
// A block of several short rows is multiplied into local memory in order, and teams of work-items then sum its rows.
// A block of one row may be a few times as long, and is summed by the whole group. A row longer still is cut into
// blocks whose sums `add_carries` adds up.

#include "spmv-csr/carries.cl"
#include "spmv-csr/products.cl"

#define LARGEST_TEAM 16u

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void adaptive(CSR, VECTORS, CUTS,
                                                                        global Number *restrict carries) {
    local Number terms[GROUP * ITEMS], sums[GROUP];
    const Cut cut = cuts[get_group_id(0)], next = cuts[get_group_id(0) + 1];
    const uint id = get_local_id(0), count = max(next.row - cut.row, 1u), entries = next.entry - cut.entry;
    const uint shift = 31 - clz(clamp(GROUP / count, 1u, LARGEST_TEAM)), team = 1 << shift, member = id & (team - 1);
    const bool several = count > 1;
    global Number *out = next.earlier ? carries + get_group_id(0) : y + cut.row;
    starts += several ? cut.row : 0;

    // The bounds of this work-item's first row are asked for early, so that they arrive with the entries.
    uint row = id >> shift, start = 0, end = GROUP;
    if (several && row < count)
        start = starts[row] - cut.entry, end = starts[row + 1] - cut.entry;

    Number products[ITEMS], total = 0;
    load_products(products, entries, columns + cut.entry, values + cut.entry, x);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        total += products[item];
        if (several)
            terms[item * GROUP + id] = products[item];
    }
    for (uint done = GROUP * ITEMS; done < entries; done += GROUP * ITEMS) {
        load_products(products, entries - done, columns + cut.entry + done, values + cut.entry + done, x);
#pragma unroll
        for (uint item = 0; item < ITEMS; item++)
            total += products[item];
    }
    if (!several)
        terms[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);

    while (row < count) {
        Number sum = 0;
        uint term = start + member;
#pragma unroll 4
        for (uint left = (end - start + team - 1 - member) >> shift; left; left--, term += team)
            sum += terms[term];
        if (team == 1)
            out[row] = sum;
        else
            sums[id] = sum;
        row += GROUP >> shift;
        if (row < count)
            start = starts[row] - cut.entry, end = starts[row + 1] - cut.entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (team > 1 && id < count) {
        Number sum = 0;
        for (uint other = 0; other < team; other++)
            sum += sums[(id << shift) + ((id + other) & (team - 1))];
        out[id] = sum;
    }
}
