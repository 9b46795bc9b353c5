// Implicit GEMM on tensor cores for small layers and few filters. The method is in sgemm/tensor-warp-loop.cl.

#include "im2col-gemm/pixel-rows.cl"

#define ROW_RUN (POINTWISE ? COMMON_WIDTH(WARP_M / 8, C_WIDTH) : 1)
#define COLUMN_RUN COMMON_WIDTH(WARP_N / 8, 4)
#define B_PADDED 1

typedef struct {
    Window windows[WARP_M / 8 / ROW_RUN];
    uint step;
} Rows;

#include "sgemm/tensor-warp-loop.cl"

INLINE Rows own_rows(Gemm g, uint row, uint step) {
    Rows rows = {.step = step};
#pragma unroll
    for (int i = 0; i < ROWS; i += ROW_RUN)
        rows.windows[i / ROW_RUN] = window_of(g.input, row + line_of(0, i, ROW_RUN), ROW_RUN);
    return rows;
}

INLINE void read_a(float4 values[QUADS][ROWS], Rows *rows) {
#pragma unroll
    for (int i = 0; i < ROWS; i += ROW_RUN)
        gather_quads(values[0] + i, ROWS, rows->windows[i / ROW_RUN], rows->step, ROW_RUN);
    rows->step += SHARERS;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void tensor_warp(global const float *restrict input,
                                                                           global const float *restrict weights,
                                                                           global const float *restrict bias,
                                                                           global float *restrict output) {
    local float4 shared[SHARED_QUADS];
    const Gemm g = {input, weights, bias, output};
    const uint tiles = (GROUP_FILTERS + TILE_N - 1) / TILE_N, across = (uint)get_group_id(0) % tiles;
    const uint2 corner = (uint2)((uint)get_group_id(0) / tiles * TILE_M, across * TILE_N);
    multiply_tile(g, corner, filter_tile(g, across, TILE_N), SLICE_STEPS, shared);
}
