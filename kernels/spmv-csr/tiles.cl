// For GPUs and scattered columns, where reading x costs more than reading the matrix: x is read in order, and y is
// scattered instead, in local memory.
//
// A group takes a tile of many rows, whose entries the host has sorted by column, so that neighbouring work-items read
// neighbouring elements of x. Each entry is added to a slot in local memory. The host has cut the entries into steps
// within which no slot occurs twice, so a barrier between steps replaces atomics and the order of every sum is fixed.
// Slot i is the tile's row i. A row too long for one slot has further ones, which are folded into it at the end.
//
// A step is (first entry, entries, lowest column, unused), and three empty ones follow each tile's last. An entry's
// key is its slot, with its column less the step's lowest in the upper half. A fold is (to, first, end, stride).
//
// GROUP   the work-items of a group
// ITEMS   the most entries of a step for each of them
// SLOTS   the most slots of a tile

#include "spmv-csr/combine.cl"

#define NO_KEY UINT_MAX

typedef struct {
    uint first_step, end_step, rows, slots;
    // Its first row or, if other tiles share its rows, its place in `partials`.
    uint target, is_partial;
    // Where its two rounds of folds begin and end.
    uint folds[3];
} Tile;

INLINE uint slot_of(uint key) {
    return key & 0xffff;
}

INLINE void load_keys(uint own[ITEMS], global const uint *keys, uint4 step) {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        const uint entry = item * GROUP + get_local_id(0);
        own[item] = entry < step.y ? keys[step.x + entry] : NO_KEY;
    }
}

INLINE void fold(local Number *sums, global const uint4 *folds, uint first, uint end) {
    for (uint index = first + get_local_id(0); index < end; index += GROUP) {
        const uint4 own = folds[index];
        Number sum = sums[own.x];
#pragma unroll 4
        for (uint slot = own.y; slot < own.z; slot += own.w)
            sum += sums[slot];
        sums[own.x] = sum;
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
tiles(global const Tile *restrict all, global const uint4 *restrict steps, global const uint4 *restrict folds,
      global const uint *restrict keys, global const Number *restrict values, VECTORS,
      global Number *restrict partials) {
    local Number sums[SLOTS];
    const Tile tile = all[get_group_id(0)];
    const uint id = get_local_id(0);

    uint4 step = steps[tile.first_step], next_step = steps[tile.first_step + 1];
    uint next_keys[ITEMS], loaded_keys[ITEMS];
    Number entries[ITEMS], factors[ITEMS];
    load_keys(next_keys, keys, step);
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        loaded_keys[item] = NO_KEY, entries[item] = factors[item] = 0;
    for (uint slot = id; slot < tile.slots; slot += GROUP)
        sums[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // While the step before is added up, this one's factors and the next one's keys are on their way.
    for (uint index = tile.first_step; index <= tile.end_step; index++) {
        uint own_keys[ITEMS];
        Number products[ITEMS];
#pragma unroll
        for (uint item = 0; item < ITEMS; item++) {
            own_keys[item] = loaded_keys[item];
            loaded_keys[item] = next_keys[item];
            products[item] = times(entries[item], factors[item]);
        }
#pragma unroll
        for (uint item = 0; item < ITEMS; item++) {
            if (loaded_keys[item] != NO_KEY) {
                entries[item] = values[step.x + item * GROUP + id];
                factors[item] = x[step.z + (loaded_keys[item] >> 16)];
            }
        }
        step = next_step;
        load_keys(next_keys, keys, step);
        next_step = steps[index + 2];

#pragma unroll
        for (uint item = 0; item < ITEMS; item++)
            if (own_keys[item] != NO_KEY)
                products[item] += sums[slot_of(own_keys[item])];
#pragma unroll
        for (uint item = 0; item < ITEMS; item++)
            if (own_keys[item] != NO_KEY)
                sums[slot_of(own_keys[item])] = products[item];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    fold(sums, folds, tile.folds[0], tile.folds[1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(sums, folds, tile.folds[1], tile.folds[2]);
    barrier(CLK_LOCAL_MEM_FENCE);
    global Number *out = (tile.is_partial ? partials : y) + tile.target;
    for (uint row = id; row < tile.rows; row += GROUP)
        out[row] = sums[row];
}
