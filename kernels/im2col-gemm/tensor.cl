// Implicit GEMM with f32 accuracy on Hopper's tensor cores. The method and the parameters are in sgemm/tensor-loop.cl.
//
// Rows of the product are output pixels, which are gathered from the input straight into registers. Columns are
// filters, which the host has split into heads and tails. The grid is (tile, 1, group and slice).

#define DEPTH 32
#include "im2col-gemm/gather.cl"

typedef struct {
    uint m, n, k;
    global const float *input, *bias;
    global float *output;
} Gemm;

typedef struct {
    Window first, second;
    uint step;
} Rows;

// All filters of a tile of pixels run together, and share it in the L2 cache.
#define BAND 1
#define ROW_GAP 1
#include "sgemm/tensor-loop.cl"

#define LOAD (POINTWISE ? COMMON_WIDTH(PLANE, 2) : 1)

INLINE Rows own_rows(Gemm g, uint tile) {
    const uint pixel = tile_corner(g, tile).x + own_row();
    return (Rows){window_of(g.input, pixel, LOAD), window_of(g.input, pixel + 1, LOAD), 0};
}

INLINE void read_a(bool f16, float2 *values, Rows *rows) {
    if (!PERSISTENT & (rows->step == SLICE_STEPS))
        return;
    const uint own = k_of(0, get_local_id(0) % 4);
    float first[8 * LOAD], second[8];
    gather(first, rows->first, rows->step, own, 8, k_of(1, 0), k_of(4, 0), LOAD);
    if (LOAD == 1)
        gather(second, rows->second, rows->step, own, 8, k_of(1, 0), k_of(4, 0), 1);
#pragma unroll
    for (int i = 0; i < 8; i++)
        values[i] = (float2)(first[LOAD * i], LOAD == 1 ? second[i] : first[LOAD * i + LOAD - 1]);
    rows->step++;
}

INLINE void store_tile(bool f16, Gemm g, uint2 corner, const float *sums, float2 row_scales,
                       global const float *col_scales) {
    const int width = COMMON_WIDTH(OUT_PLANE, 2);
#pragma unroll
    for (int row = 0; row < 2; row += width) {
        global float *to = column_output(g.output, corner.x + row) + corner.y * OUT_PLANE;
#pragma unroll
        for (int i = 0; i < TILE_N / 4; i++) {
            const uint col = i / 2 * 8 + i % 2;
            const float pair[2] = {sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]};
            if (corner.x + row < g.m && ((GROUP_FILTERS % TILE_N == 0) | (corner.y + col < g.n)))
                finish_vector(to + col * OUT_PLANE, g.bias, own_group() * GROUP_FILTERS + corner.y + col, pair + row,
                              width);
        }
    }
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void tensor(global const float *restrict input,
                                                                    global const float4 *restrict weights,
                                                                    global const float *restrict bias,
                                                                    global float *restrict output) {
    local ulong memory[RING_WORDS];
    const Gemm g = {COLUMNS, GROUP_FILTERS, SLICE_STEPS * DEPTH, input, bias, output};
    const ulong first_tile = (ulong)own_group() * ((GROUP_FILTERS + TILE_N - 1) / TILE_N);
    weights += (first_tile * SLICES + own_slice()) * SLICE_STEPS * (STAGE_BYTES / 16);
    multiply_tiles(false, g, ring_in(memory, (global const uint4 *)weights, SLICES * SLICE_STEPS), 0, 0);
}
