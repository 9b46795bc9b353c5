// GEMM with f32 accuracy on Hopper's tensor cores, which multiply only 11 bits of each factor.
//
// Each value is split into a head and a tail, and a b becomes tail head + head tail + head head, which leaves out
// less than 2^-20 |a b|. Tensor cores truncate when they add, so each step is summed from zero, small products first,
// and then added to the running sums by ordinary, rounded additions.
//
// B is split by a pre-pass (tensor-split.cl) and arrives in shared memory by bulk copies. A goes from global memory
// straight to registers and is split there; the host makes it the larger operand. A warpgroup owns 64 rows. The two
// warpgroups take turns at the tensor cores, so that one splits and adds while the other multiplies. A work-group that
// has several tiles keeps its loads running from one into the next.
//
// TILE_N       the columns of a tile of C; it has 128 rows
// STAGES       the steps of B in shared memory
// BAND         the tiles down C that are started before the next column of tiles, which keeps B in the L2 cache
// PERSISTENT   1 if there are fewer work-groups than tiles

#include "sgemm/gemm.cl"
#include "sgemm/tensor-split.cl"

// A work-item has two rows. They are neighbours if that makes them neighbours in memory.
#define ROW_GAP (A_ALONG_K ? 8 : 1)

INLINE uint tile_count(Gemm g) {
    return (g.m + TILE_M - 1) / TILE_M * ((g.n + TILE_N - 1) / TILE_N);
}

// Without PERSISTENT the compiler can see that there is none, which saves enough registers for a second work-group.
INLINE uint next_tile(uint tile) {
    return PERSISTENT ? tile + (uint)get_num_groups(0) : UINT_MAX;
}

// The first row and column of a tile. Past the last tile, the row is outside C.
INLINE uint2 tile_corner(Gemm g, uint tile) {
    const uint down = (g.m + TILE_M - 1) / TILE_M, band_tiles = BAND * ((g.n + TILE_N - 1) / TILE_N);
    if (tile >= tile_count(g))
        return (uint2)(g.m, 0);
    const uint first = tile / band_tiles * BAND, within = tile % band_tiles, height = min((uint)BAND, down - first);
    return (uint2)((first + within % height) * TILE_M, within / height * TILE_N);
}

// The first of this work-item's rows within a tile.
INLINE uint own_row(void) {
    return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4 * (A_ALONG_K ? 1 : 2);
}

// A from this work-item's first value in a tile.
INLINE Operand own_rows(Gemm g, uint tile) {
    return from(g.a, tile_corner(g, tile).x + own_row(), k_of(0, get_local_id(0) % 4));
}

// Reads this work-item's values of the next step, each for both of its rows.
INLINE void read_a(bool f16, float2 *values, Operand *x) {
#pragma unroll
    for (int index = 0; index < step_depth(f16) / 4; index++) {
        const int k = k_of(index, 0);
        if (x->along_k && index % 4 == 0) {
            const float4 upper = quad_or_zero(*x, 0, k), lower = quad_or_zero(*x, ROW_GAP, k);
#pragma unroll
            for (int i = 0; i < 4; i++)
                values[index + i] = (float2)(component(upper, i), component(lower, i));
        } else if (!x->along_k && x->aligned) {
            values[index] = x->extent > 0 && k < x->depth ? *(global const float2 *)address(*x, 0, k) : 0.0f;
        } else if (!x->along_k) {
            values[index] = (float2)(element_or_zero(*x, 0, k), element_or_zero(*x, 1, k));
        }
    }
    *x = from(*x, 0, step_depth(f16));
}

// The ring of stages in shared memory, and how far through this work-group's tiles the copies into it have come.
typedef struct {
    uint stages, arrivals;
    global const uint4 *halves;
    uint tile_steps; // in `halves`, which has all slices of k
    uint copied, tile, left;
    global const uint4 *next;
} Ring;

// Points the copies at the first step of a tile. Past the last tile, none is left.
INLINE void start_tile(Ring *ring, Gemm g, uint tile, uint steps) {
    ring->tile = tile;
    ring->left = tile < tile_count(g) ? steps : 0;
    ring->next = ring->halves + (ulong)(tile_corner(g, tile).y / TILE_N) * ring->tile_steps * (STAGE_BYTES / 16);
}

// Starts the copy of the next step, if there is one.
INLINE void refill(Ring *ring, Gemm g, uint steps) {
    if (ring->left == 0)
        return;
    const uint stage = ring->copied++ % STAGES;
    copy_async(ring->stages + stage * STAGE_BYTES, ring->next, STAGE_BYTES, ring->arrivals + 8 * stage);
    ring->next += STAGE_BYTES / 16;
    ring->left--;
    if (PERSISTENT && ring->left == 0)
        start_tile(ring, g, next_tile(ring->tile), steps);
}

// Starts the three products of one step.
INLINE void multiply_step(bool f16, float *part, const uint *heads, const uint *tails, uint stage) {
    const ulong b_heads = tile_descriptor(stage), b_tails = b_heads + TILE_BYTES / 16;
    products_begin();
#pragma unroll
    for (int i = 0; i < 4; i++) {
        product(f16, part, tails + 4 * i, b_heads + 2 * i, i > 0);
        product(f16, part, heads + 4 * i, b_tails + 2 * i, true);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        product(f16, part, heads + 4 * i, b_heads + 2 * i, true);
    products_commit();
}

// The reciprocal of a power of two.
INLINE float2 undo(float2 scales) {
    return as_float2((254 << 23) - as_int2(scales));
}

// Stores two neighbours in memory.
INLINE void store_pair(Gemm g, uint row, uint col, float2 sums) {
    if (row < g.m && col < g.n) {
        global float2 *c = (global float2 *)c_address(g, row, col);
        *c = SCALED(g, sums, *c);
    }
}

// Stores a work-item's sums: its two rows, and two of every eight columns from `corner` on.
INLINE void store_tile(bool f16, Gemm g, uint2 corner, const float *sums, float2 row_scales,
                       global const float *col_scales) {
    const bool aligned = C_ALIGNED, transposed = C_TRANSPOSED;
    g.c = c_address(g, corner.x, corner.y);
    g.m = sub_sat(g.m, corner.x);
    g.n = sub_sat(g.n, corner.y);
#pragma unroll
    for (int col = 0; col < TILE_N; col += 8) {
        float4 block = (float4)(sums[col / 2], sums[col / 2 + 1], sums[col / 2 + 2], sums[col / 2 + 3]);
        if (f16)
            block *= undo(row_scales).xxyy * undo(*(global const float2 *)(col_scales + corner.y + col)).xyxy;
        if (aligned && !transposed) {
            store_pair(g, 0, col, block.lo);
            store_pair(g, ROW_GAP, col, block.hi);
        } else if (aligned && !g.a.along_k) {
            store_pair(g, 0, col, block.even);
            store_pair(g, 0, col + 1, block.odd);
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                store(g, i / 2 * ROW_GAP, col + i % 2, component(block, i));
        }
    }
}

INLINE void multiply_tiles(bool f16, Gemm g, Ring ring, global const float *scales) {
    const uint id = get_local_id(0), warpgroup = id / 128, steps = steps_in(f16, g.k);
    const bool copies = id == 128;
    Operand a = own_rows(g, get_group_id(0));
    float2 values[16];
    read_a(f16, values, &a);
    start_tile(&ring, g, get_group_id(0), steps);
    for (uint stage = 0; copies && stage < STAGES; stage++) {
        arrival_init(ring.arrivals + 8 * stage);
        refill(&ring, g, steps);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warpgroup == 1)
        turn_signal(1);

    float part[TILE_N / 2] = {0.0f};
    for (uint tile = get_group_id(0), done = 0; tile < tile_count(g); tile = next_tile(tile)) {
        const uint2 corner = tile_corner(g, tile) + (uint2)(own_row(), 2 * (id % 4));
        const float2 row_scales = f16 ? (float2)(scales[corner.x], scales[corner.x + ROW_GAP]) : 1.0f;
        float sums[TILE_N / 2] = {0.0f};
        for (uint step = 0; step < steps; step++, done++) {
            uint heads[16], tails[16];
#pragma unroll
            for (int i = 0; i < 16; i++) {
                const float4 both = f16 ? (float4)(values[i / 2 * 2], values[i / 2 * 2 + 1]) : values[i / 2].xyxy;
                const uint2 words = i % 2 ? split(f16, both.odd, row_scales.y) : split(f16, both.even, row_scales.x);
                heads[i] = words.x;
                tails[i] = words.y;
            }
            if (PERSISTENT && step == steps - 1)
                a = own_rows(g, next_tile(tile));
            read_a(f16, values, &a);

            arrival_wait(ring.arrivals + 8 * (done % STAGES), done / STAGES);
            turn_wait(1 + warpgroup);
            multiply_step(f16, part, heads, tails, ring.stages + done % STAGES * STAGE_BYTES);
            turn_signal(2 - warpgroup);
            // When the second warpgroup has its turn, both have begun this step, so they are done with the one before.
            if (copies && done > 0)
                refill(&ring, g, steps);
            products_wait();
#pragma unroll
            for (int i = 0; i < TILE_N / 2; i++) {
                pin(&part[i]);
                sums[i] += part[i];
            }
        }
        store_tile(f16, g, corner, sums, row_scales, scales + first_b_scale(g.m));
    }
    // This takes the last signal, so that no barrier is left half way.
    if (warpgroup == 0)
        turn_wait(1);
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
tensor(GEMM_PARAMETERS, global const uint4 *restrict halves, SPLIT_PARAMETERS) {
    const Gemm g = GEMM_OPERANDS;
    local ulong memory[(STAGES * (STAGE_BYTES + 8) + 1024) / 8];
    // The swizzle is a function of the address, and repeats every 1024 bytes.
    const uint stages = (shared_address(memory) + 1023) & ~1023u;
    const bool f16 = TRY_F16 && !*needs_tf32;
    halves += (ulong)get_group_id(2) * steps_in(f16, k_slice) * (STAGE_BYTES / 16);
    const Ring ring = {stages, stages + STAGES * STAGE_BYTES, halves, steps_in(f16, k)};
    if (f16)
        multiply_tiles(true, g, ring, scales);
    else
        multiply_tiles(false, g, ring, scales);
}
