// The step that `adaptive` and `merge-path` begin with: a group reads a run of entries in order, whatever their rows.
//
// GROUP   the work-items of a group
// ITEMS   the entries for each of them

#include "spmv-csr/number.cl"

// The product of entry `item * GROUP + id` for each item, or zero from `count` on. All loads are in flight together.
INLINE void load_products(Number products[ITEMS], uint count, global const uint *columns, global const Number *values,
                          global const Number *x) {
    const uint id = get_local_id(0);
    uint own_columns[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        const uint entry = item * GROUP + id;
        own_columns[item] = entry < count ? columns[entry] : 0;
        products[item] = entry < count ? values[entry] : 0;
    }
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        products[item] = times(products[item], x[own_columns[item]]);
}
