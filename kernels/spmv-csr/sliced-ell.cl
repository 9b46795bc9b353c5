// For GPUs and rows of like length: the entries are rearranged so that neighbouring work-items read neighbours, and
// their columns are compressed.
//
// The host cuts the matrix into slices of SLICE * PACK rows, pads each row to the longest of its slice, and stores a
// slice position by position. Padding has the value zero and a valid column. A column is stored as an offset from the
// lowest of its slice, and slices with the same offsets share them, so those of a regular matrix stay in the cache.
//
// A slice is (start in `values`, start in `offsets`, length of its rows, lowest column).
//
// SLICE    the work-items across a slice
// PACK     the rows of a work-item, SLICE apart; it gets an entry of each in one load
// TEAM     the work-items that share those rows, taking positions in turn
// UNROLL   the positions whose loads are in flight together
// NEAR     1 if offsets have 16 bits, 0 for 32
// SORTED   1 if nearby rows were sorted by length to save padding; `order` then has the row in each place

#include "spmv-csr/number.cl"

#if NEAR
typedef ushort Offset;
#else
typedef uint Offset;
#endif

typedef struct __attribute__((aligned(PACK * sizeof(Offset)))) {
    Offset of[PACK];
} Offsets;

typedef struct __attribute__((aligned(PACK * sizeof(Number)))) {
    Number of[PACK];
} Numbers;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
sliced_ell(uint rows, global const uint4 *restrict slices, global const Offsets *restrict offsets,
           global const Numbers *restrict values, global const uint *restrict order, VECTORS) {
    const uint id = get_local_id(0), lane = get_global_id(0) % SLICE, member = id / SLICE % TEAM;
    const uint index = get_global_id(0) / (SLICE * TEAM), first = index * (SLICE * PACK) + lane;
    const uint4 slice = first < rows ? slices[index] : 0;
    values += slice.x + member * SLICE + lane;
    offsets += slice.y + member * SLICE + lane;
    x += slice.w;

    Number sums[PACK];
#pragma unroll
    for (uint row = 0; row < PACK; row++)
        sums[row] = 0;
#pragma unroll UNROLL
    for (uint left = turns(slice.z, member, TEAM); left; left--, offsets += SLICE * TEAM, values += SLICE * TEAM) {
        const Offsets at = *offsets;
        const Numbers entries = *values;
#pragma unroll
        for (uint row = 0; row < PACK; row++)
            sums[row] += times(entries.of[row], x[at.of[row]]);
    }

#if TEAM > 1
    local Number shared[PACK][GROUP];
#pragma unroll
    for (uint row = 0; row < PACK; row++)
        shared[row][id] = sums[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member)
        return;
    for (uint other = 1; other < TEAM; other++) {
#pragma unroll
        for (uint row = 0; row < PACK; row++)
            sums[row] += shared[row][id + other * SLICE];
    }
#endif

#pragma unroll
    for (uint row = 0; row < PACK; row++) {
        const uint place = first + row * SLICE;
        if (place < rows)
            y[SORTED ? order[place] : place] = sums[row];
    }
}
