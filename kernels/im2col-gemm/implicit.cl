// Implicit GEMM: sgemm's warp tiles, with each tile of the im2col matrix gathered from the input on its way to local
// memory. Rows of the product are filters, and columns are output pixels.
//
// The host packs the weights as [group][tile of filters][term][filter], padded with zeros. The grid is (tile of filters
// and tile of pixels, 1, group and slice). The parameters are in sgemm/fragments.cl and gather.cl.

#define DEPTH TILE_K
#include "im2col-gemm/gather.cl"
#include "sgemm/fragments.cl"

#define GROUP (TILE_M / ITEM_M * (TILE_N / ITEM_N))
#define FILTER_TILES ((GROUP_FILTERS + TILE_M - 1) / TILE_M)
#define WEIGHT_QUADS (TILE_K * TILE_M / 4)
#define WEIGHT_SHARE ((WEIGHT_QUADS + GROUP - 1) / GROUP)
// Work-items read LOAD columns at once, and stand DOWN terms by ACROSS. Each has WINDOWS such places, and TURNS terms.
#define LOAD (POINTWISE ? COMMON_WIDTH(PLANE, 4) : 1)
#define ACROSS (TILE_N / LOAD < GROUP ? TILE_N / LOAD : GROUP)
#define DOWN (GROUP / ACROSS)
#define WINDOWS (TILE_N / LOAD / ACROSS)
#define TURNS ((TILE_K + DOWN - 1) / DOWN)

// A work-item's part of one step.
typedef struct {
    float4 weights[WEIGHT_SHARE];
    float pixels[WINDOWS][TURNS * LOAD];
} Share;

INLINE bool moves_weights(int turn) {
    return (WEIGHT_QUADS % GROUP == 0) | (turn * GROUP + get_local_id(0) < WEIGHT_QUADS);
}

INLINE bool moves_pixels(void) {
    return (DOWN <= TILE_K) | (get_local_id(0) < TILE_K * ACROSS);
}

INLINE void fetch(Share *share, global const float4 *weights, const Window *windows, uint step) {
#pragma unroll
    for (int i = 0; i < WEIGHT_SHARE; i++)
        if (moves_weights(i))
            share->weights[i] = (weights + (ulong)step * WEIGHT_QUADS)[i * GROUP];
#pragma unroll
    for (int i = 0; i < WINDOWS; i++)
        if (moves_pixels())
            gather(share->pixels[i], windows[i], step, (uint)get_local_id(0) / ACROSS, TURNS, DOWN, 4 * DOWN, LOAD);
}

INLINE void stash(const Share *share, local float4 *weights, local float4 *pixels) {
    const uint id = get_local_id(0);
#pragma unroll
    for (int i = 0; i < WEIGHT_SHARE; i++) {
        const uint index = i * GROUP + id;
        if (moves_weights(i))
            weights[index / (TILE_M / 4) * PITCH(TILE_M) + index % (TILE_M / 4)] = share->weights[i];
    }
    local float *own = (local float *)(pixels + id / ACROSS * PITCH(TILE_N)) + id % ACROSS * LOAD;
#pragma unroll
    for (int i = 0; i < WINDOWS * TURNS; i++) {
        const float *values = share->pixels[i / TURNS] + i % TURNS * LOAD;
        local float *to = own + i % TURNS * DOWN * PITCH(TILE_N) * 4 + i / TURNS * ACROSS * LOAD;
#pragma unroll
        for (int x = 0; x < LOAD; x++)
            if (moves_pixels())
                to[x] = values[x];
    }
}

INLINE void store_sums(global float *output, global const float *bias, uint filter0, uint column0, Blocks own,
                       float sums[ITEM_M][ITEM_N]) {
    const int width = COMMON_WIDTH(OUT_PLANE, 4);
#pragma unroll
    for (int s = 0; s < ITEM_N; s += width) {
        const uint column = column0 + 4 * (own.x + s / 4 * own.x_step) + s % 4, first = filter0 + 4 * own.y;
        global float *to = column_output(output, column) + first * OUT_PLANE;
#pragma unroll
        for (int r = 0; r < ITEM_M; r++) {
            const uint row = r / 4 * 4 * own.y_step + r % 4;
            if (column < COLUMNS && ((GROUP_FILTERS % TILE_M == 0) | (first + row < GROUP_FILTERS)))
                finish_vector(to + row * OUT_PLANE, bias, own_group() * GROUP_FILTERS + first + row, &sums[r][s],
                              width);
        }
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void implicit(global const float *restrict input,
                                                                        global const float4 *restrict weights,
                                                                        global const float *restrict bias,
                                                                        global float *restrict output) {
    local float4 a_tile[2][TILE_K * PITCH(TILE_M)], b_tile[2][TILE_K * PITCH(TILE_N)];
    const uint filter_tile = (uint)get_group_id(0) % FILTER_TILES,
               column0 = (uint)get_group_id(0) / FILTER_TILES * TILE_N;
    weights += ((ulong)(own_group() * FILTER_TILES + filter_tile) * SLICES + own_slice()) * SLICE_STEPS * WEIGHT_QUADS +
               get_local_id(0);
    const Blocks own = blocks_in_warp_tile();
    Window windows[WINDOWS];
#pragma unroll
    for (int i = 0; i < WINDOWS; i++)
        windows[i] = window_of(input, column0 + (i * ACROSS + get_local_id(0) % ACROSS) * LOAD, LOAD);

    float sums[ITEM_M][ITEM_N] = {{0.0f}};
    Share share;
    // Each pass begins with the last fragments of the one before, which hides the barrier. The first has zeros.
    Fragments fragments[2] = {{{0.0f}}};
    fetch(&share, weights, windows, 0);
#pragma unroll 1
    for (uint step = 0; step < SLICE_STEPS; step++) {
        stash(&share, a_tile[step % 2], b_tile[step % 2]);
        if (step + 1 < SLICE_STEPS)
            fetch(&share, weights, windows, step + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE_K; i++) {
            read_fragments(&fragments[i % 2], a_tile[step % 2], b_tile[step % 2], own, i);
            accumulate(sums, &fragments[(i + 1) % 2]);
        }
    }
    accumulate(sums, &fragments[1]);
    store_sums(output, bias, filter_tile * TILE_M, column0, own, sums);
}
