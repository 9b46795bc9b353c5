// CSR-Adaptive (Greathouse and Daga, 2014): each group gets about as many entries, and fits its method to their rows.
//
// A block of several short rows is multiplied into local memory in order, and teams of work-items then sum its rows.
// A block of one row may be a few times as long, and is summed by the whole group. A row longer still is cut into
// blocks whose sums `combine` adds up.
//
// A block is (first row, rows, first entry, entries), or (index in `partials`, 0, first entry, entries).

#include "spmv-csr/combine.cl"
#include "spmv-csr/products.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
adaptive(CSR, VECTORS, global const uint4 *restrict blocks, global Number *restrict partials) {
    local Number terms[GROUP * ITEMS], sums[GROUP];
    const uint4 block = blocks[get_group_id(0)];
    const uint id = get_local_id(0), count = max(block.y, 1u);
    const uint shift = 31 - clz(clamp(GROUP / count, 1u, LARGEST_TEAM)), team = 1 << shift, member = id & (team - 1);
    const bool several = count > 1;
    global Number *out = (block.y ? y : partials) + block.x;
    starts += several ? block.x : 0;

    // The bounds of this work-item's first row are asked for early, so that they arrive with the entries.
    uint row = id >> shift, start = 0, end = GROUP;
    if (several && row < count)
        start = starts[row] - block.z, end = starts[row + 1] - block.z;

    Number products[ITEMS], total = 0;
    load_products(products, block.w, columns + block.z, values + block.z, x);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        total += products[item];
        if (several)
            terms[item * GROUP + id] = products[item];
    }
    for (uint done = GROUP * ITEMS; done < block.w; done += GROUP * ITEMS) {
        load_products(products, block.w - done, columns + block.z + done, values + block.z + done, x);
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
            start = starts[row] - block.z, end = starts[row + 1] - block.z;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (team > 1 && id < count) {
        Number sum = 0;
        for (uint other = 0; other < team; other++)
            sum += sums[(id << shift) + ((id + other) & (team - 1))];
        out[id] = sum;
    }
}
