// For GPUs and rows of like length: the entries are rearranged so that neighbouring work-items read neighbours, and
// their columns are compressed.
//
// The matrix is cut into slices of SLICE * PACK rows, each row is padded to the longest of its slice, and a slice is
// stored position by position. Padding has the value zero and a valid column. A column is stored as an offset from the
// lowest of its slice, and slices with the same offsets share them, so those of a regular matrix stay in the cache.
//
// A slice is (first position in `values`, the same in `offsets`, positions, lowest column).
//
// SLICE    the work-items across a slice
// PACK     the rows of a work-item, SLICE apart; it gets an entry of each in one load
// TEAM     the work-items that share those rows, taking positions in turn
// UNROLL   the positions whose loads are in flight together
// RUN      the entries of a position, whose columns follow one another, as in the blocks of finite elements
// WIDTH    the positions of every slice, if all have as many and share nothing; otherwise 0. Loads then need not wait
//          to be told their place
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

#ifndef LOAD
#define LOAD(address) (*(address))
#endif

// The next UNROLL positions of a work-item, or as many as are `left`.
INLINE void load_offsets(Offsets at[UNROLL], global const Offsets *offsets, int left) {
#pragma unroll
    for (int turn = 0; turn < UNROLL; turn++)
        at[turn] = turn < left ? offsets[turn * TEAM * SLICE] : (Offsets){{0}};
}

kernel void sliced_ell(uint rows, global const uint4 *restrict slices, global const Offsets *restrict offsets,
                       global const Numbers *restrict values, global const uint *restrict order, VECTORS) {
    const uint id = get_local_id(0), lane = get_global_id(0) % SLICE, member = id / SLICE % TEAM;
    const uint index = get_global_id(0) / (SLICE * TEAM), first = index * (SLICE * PACK) + lane;
    uint4 slice = slices[min(index, (rows - 1) / (SLICE * PACK))];
#if WIDTH
    slice.xyz = (uint3)((uint2)(min(index, (rows - 1) / (SLICE * PACK)) * WIDTH), WIDTH);
#else
    slice.z = first < rows ? slice.z : 0;
#endif
    values += (slice.x + member) * (RUN * SLICE) + lane;
    offsets += (slice.y + member) * SLICE + lane;
    x += slice.w;

    Number sums[PACK];
    uint targets[PACK];
#pragma unroll
    for (uint row = 0; row < PACK; row++) {
        const uint place = first + row * SLICE;
        sums[row] = 0, targets[row] = SORTED && place < rows ? order[place] : place;
    }
    // Offsets are asked for a round ahead, so that values and factors travel together.
    int left = turns(slice.z, member, TEAM);
    Offsets at[UNROLL];
    load_offsets(at, offsets, left);
#pragma unroll 1
    for (; left > 0; left -= UNROLL, values += UNROLL * TEAM * RUN * SLICE) {
        Numbers entries[UNROLL * RUN], factors[UNROLL * RUN];
#pragma unroll
        for (int term = 0; term < UNROLL * RUN; term++) {
            const int turn = term / RUN, step = term % RUN;
            entries[term] = turn < left ? LOAD(values + (turn * TEAM * RUN + step) * SLICE) : (Numbers){{0}};
#pragma unroll
            for (uint row = 0; row < PACK; row++)
                factors[term].of[row] = (x + at[turn].of[row])[step];
        }
        offsets += UNROLL * TEAM * SLICE;
        load_offsets(at, offsets, left - UNROLL);
#pragma unroll
        for (int term = 0; term < UNROLL * RUN; term++) {
#pragma unroll
            for (uint row = 0; row < PACK; row++)
                sums[row] += times(entries[term].of[row], factors[term].of[row]);
        }
    }

#if TEAM > 1
    local Number shared[PACK][GROUP];
#pragma unroll
    for (uint row = 0; row < PACK; row++)
        shared[row][id] = sums[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member)
        return;
#pragma unroll 8
    for (uint other = 1; other < TEAM; other++) {
#pragma unroll
        for (uint row = 0; row < PACK; row++)
            sums[row] += shared[row][id + other * SLICE];
    }
#endif

#pragma unroll
    for (uint row = 0; row < PACK; row++)
        if (targets[row] < rows)
            y[targets[row]] = sums[row];
}
