// For GPUs and scattered columns, where reading x costs more than reading the matrix: x is read in order, and y is
// scattered instead, in local memory.
//
// A group takes a tile of many rows, whose entries are sorted by column, so that neighbouring work-items read
// neighbouring elements of x. Each entry is added to a slot in local memory. The entries come in steps within which no
// slot occurs twice, so a barrier between steps replaces atomics and the order of every sum is fixed.
//
// GROUP   the work-items of a group
// ITEMS   the most entries of a step for each of them
// SLOTS   the most slots of a tile, with a place after them for each FOLD of its extra ones

#include "spmv-csr/carries.cl"
#include "spmv-csr/sum-parts.cl"
#include "spmv-csr/tile.cl"

#define NO_KEY UINT_MAX
// The steps that are under way at once. More are no quicker, since the L2 cache sets the pace.
#define STAGES 2

INLINE uint slot_of(uint key) {
    return key & 0xffff;
}

INLINE uint4 load_step(global const uint4 *steps, Tile tile, uint index) {
    return index < tile.end_step ? steps[index] : 0;
}

// A work-item's entries of one step.
typedef struct {
    uint base, keys[ITEMS], depths[ITEMS];
    Number entries[ITEMS], factors[ITEMS];
} Stage;

INLINE void load_entries(Stage *stage, uint4 step, global const uint *keys, global const ushort *depths,
                         global const Number *values) {
    stage->base = step.z;
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        const uint entry = item * GROUP + get_local_id(0);
        stage->keys[item] = entry < step.y ? keys[step.x + entry] : NO_KEY;
        stage->depths[item] = entry < step.w ? depths[step.x + entry] : 0;
        stage->entries[item] = entry < step.y ? values[step.x + entry] : 0;
    }
}

INLINE void load_factors(Stage *stage, global const Number *x) {
#pragma unroll
    for (uint item = 0; item < ITEMS; item++) {
        const uint key = stage->keys[item];
        stage->factors[item] = key != NO_KEY ? x[stage->base + (key >> 16) - (stage->depths[item] << 16)] : 0;
    }
}

INLINE void add_products(const Stage *stage, local Number *sums) {
    Number before[ITEMS];
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        before[item] = stage->keys[item] != NO_KEY ? sums[slot_of(stage->keys[item])] : 0;
#pragma unroll
    for (uint item = 0; item < ITEMS; item++)
        if (stage->keys[item] != NO_KEY)
            sums[slot_of(stage->keys[item])] = before[item] + times(stage->entries[item], stage->factors[item]);
}

INLINE Number sum_of(local const Number *sums, uint first, uint end) {
    Number sum = 0;
#pragma unroll 4
    for (uint slot = first; slot < end; slot++)
        sum += sums[slot];
    return sum;
}

// Adds the extra slots to their rows. Each FOLD of them is added up first, whatever their rows, for those that have
// many.
INLINE void fold(local Number *sums, Tile tile, global const Extras *list) {
    local Number *extras = sums + tile.rows + 1, *totals = extras + tile.extras;
    for (uint total = get_local_id(0); total < tile.extras / FOLD; total += GROUP) {
        Number sum = 0;
#pragma unroll 8
        for (uint slot = 0; slot < FOLD; slot++)
            sum += extras[total * FOLD + (total + slot) % FOLD];
        totals[total] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint index = get_local_id(0); index < tile.listed; index += GROUP) {
        const Extras own = list[index];
        const uint whole = min((own.first + FOLD - 1) / FOLD * FOLD, (uint)own.end);
        const uint rest = max(own.end / FOLD * FOLD, whole);
        sums[own.row] += sum_of(extras, own.first, whole) + sum_of(totals, whole / FOLD, rest / FOLD) +
                         sum_of(extras, rest, own.end);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// `out` is y or, if a band has several tiles, as many vectors for `sum_parts`.
kernel void tiles(global const Tile *restrict all, global const uint4 *restrict steps,
                  global const Extras *restrict lists, global const uint *restrict keys,
                  global const ushort *restrict depths, global const Number *restrict values,
                  global const Number *restrict x, global Number *restrict out, CARRIES) {
    local Number sums[SLOTS];
    const Tile tile = all[get_group_id(0)];
    const uint id = get_local_id(0);

    Stage stages[STAGES];
#pragma unroll
    for (uint stage = 0; stage < STAGES; stage++)
        load_entries(stages + stage, load_step(steps, tile, tile.first_step + stage), keys, depths, values);
    uint4 step = load_step(steps, tile, tile.first_step + STAGES);
    for (uint slot = id; slot <= tile.rows + tile.extras; slot += GROUP)
        sums[slot] = 0;
    load_factors(stages, x);
    barrier(CLK_LOCAL_MEM_FENCE);

    // At each barrier, the next step's factors and the entries of the one after it are on their way.
    for (uint index = tile.first_step; index < tile.end_step; index += STAGES) {
#pragma unroll
        for (uint stage = 0; stage < STAGES; stage++) {
            add_products(stages + stage, sums);
            load_factors(stages + (stage + 1) % STAGES, x);
            load_entries(stages + stage, step, keys, depths, values);
            step = load_step(steps, tile, index + stage + STAGES + 1);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    fold(sums, tile, lists + tile.list);
    if (tile.is_open && id == 0)
        leave_carry(carries, get_group_id(0), sums[tile.rows]);
    // The extra slots are free again, and so are those that would have been.
    await_carries(carries, tile.earlier, sums + SLOTS - WAITING);
    barrier(CLK_LOCAL_MEM_FENCE);

    add_received(tile.earlier, sums + SLOTS - WAITING, sums);
    for (uint row = id; row < tile.rows; row += GROUP)
        out[tile.target + row] = sums[row];
}
