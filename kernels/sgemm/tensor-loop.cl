// A matrix product with f32 accuracy on Hopper's tensor cores, which multiply only 11 bits of each factor.
//
// Each value is split into a head and a tail, and a b becomes tail head + head tail + head head, which leaves out
// less than 2^-20 |a b|. Tensor cores truncate when they add, so each step is summed from zero, small products first,
// and then added to the running sums by ordinary, rounded additions.
//
// B is split beforehand and arrives in shared memory by bulk copies. A goes from global memory
// straight to registers and is split there. A warpgroup owns 64 rows. The two
// warpgroups take turns at the tensor cores, so that one splits and adds while the other multiplies. A work-group that
// has several tiles keeps its loads running from one into the next.
//
// TILE_N       the columns of a tile of C; it has 128 rows
// STAGES       the steps of B in shared memory
// BAND         the tiles down C that are started before the next column of tiles, which keeps B in the L2 cache
// PERSISTENT   1 if there are fewer work-groups than tiles
//
// The including file first defines `Gemm`, with the sizes m, n and k; `Rows`, a work-item's place in A; and ROW_GAP,
// which is 1 or 8: the distance between a work-item's two rows. It then defines the three functions declared here.

#include "sgemm/tensor-steps.cl"

#define RING_WORDS ((STAGES * (STAGE_BYTES + 8) + 1024) / 8)

// A from this work-item's first value in a tile.
INLINE Rows own_rows(Gemm g, uint tile);

// Reads this work-item's values of the next step, each for both of its rows.
INLINE void read_a(bool f16, float2 *values, Rows *x);

// Stores a work-item's sums: its two rows, and two of every eight columns from `corner` on.
INLINE void store_tile(bool f16, Gemm g, uint2 corner, const float *sums, float2 row_scales,
                       global const float *col_scales);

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
    return get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4 * (ROW_GAP == 1 ? 2 : 1);
}

// The ring of stages in shared memory, and how far through this work-group's tiles the copies into it have come.
typedef struct {
    uint stages, arrivals;
    global const uint4 *halves;
    uint tile_steps; // in `halves`, which has all slices of k
    uint copied, tile, left;
    global const uint4 *next;
} Ring;

// A ring in RING_WORDS of local memory. The swizzle is a function of the address, and repeats every 1024 bytes.
INLINE Ring ring_in(local const ulong *memory, global const uint4 *halves, uint tile_steps) {
    const uint stages = (shared_address(memory) + 1023) & ~1023u;
    return (Ring){stages, stages + STAGES * STAGE_BYTES, halves, tile_steps};
}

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

INLINE void multiply_tiles(bool f16, Gemm g, Ring ring, global const float *scales, global const float *col_scales) {
    const uint id = get_local_id(0), warpgroup = id / 128, steps = steps_in(f16, g.k);
    const bool copies = id == 128;
    Rows a = own_rows(g, get_group_id(0));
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
        store_tile(f16, g, corner, sums, row_scales, col_scales);
    }
    // This takes the last signal, so that no barrier is left half way.
    if (warpgroup == 0)
        turn_wait(1);
}
