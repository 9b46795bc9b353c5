// Implicit GEMM with f32 accuracy on Hopper's warpgroup instructions. The method is in sgemm/tensor-loop.cl.
//
// Pixels are gathered from the input straight into registers, and the host has split the filters into heads and tails.
// With PRESPLIT, a pre-pass splits each input once and not for every tap; RUN is then a whole step.

#define DEPTH (F16 ? 64 : 32)
#include "im2col-gemm/pixel-rows.cl"

typedef struct {
    Window windows[2];
    uint pixels[2]; // where those start among the pixels of all images
    uint step;
} Rows;

// All filters of a tile of pixels run together, and share it in the L2 cache.
#define BAND 1
#define ROW_GAP ((PRESPLIT | (C_WIDTH == 1)) ? 8 : 1)
#define READS_VECTORS (POINTWISE & (ROW_GAP == 1))
#define STAGES_SUMS 0
#include "sgemm/tensor-loop.cl"

#define LOAD (READS_VECTORS ? 2 : 1)
// The stored halves have a row for each input pixel, and then at least one of zeros, which stands for the padding.
#define INPUTS ((uint)(BATCH * PLANE))
#define STORED(memory) stored_in((global uint4 *)(memory), (INPUTS / TILE_M + 1) * TILE_M, GROUPS * RUNS)

INLINE Rows own_rows(Gemm g, uint row, uint step) {
    Rows rows = {.step = step};
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const Window window = rows.windows[i] = window_of(g.input, row + i * ROW_GAP, LOAD);
        rows.pixels[i] =
            min(row + i * ROW_GAP, COLUMNS - 1u) / (uint)OUT_PLANE * (uint)PLANE + window.y * WIDTH + window.x;
    }
    return rows;
}

INLINE void read_a(float4 *values, Rows *rows) {
#pragma unroll
    for (int i = 0; i < 2; i += LOAD)
        gather_quads(values + i, 2, rows->windows[i], rows->step, LOAD);
    rows->step++;
}

INLINE Halves read_stored(Stored stored, Rows *rows) {
    const uint run = own_slice() * SLICE_STEPS + rows->step++;
    const int2 tap = tap_of(run);
    uint pixels[2];
#pragma unroll
    for (int i = 0; i < 2; i++)
        pixels[i] = is_present(rows->windows[i], run) ? rows->pixels[i] + tap.x * WIDTH + tap.y : INPUTS;
    return load_halves(stored, own_group() * RUNS + min(run / TAPS, RUNS - 1u), (uint2)(pixels[0], pixels[1]));
}

INLINE Operand plain_b(Gemm g, uint across) {
    return filter_tile(g, across, TILE_WIDTH);
}

INLINE void expect_tile(Gemm g, uint2 corner) {
}

// The grid is (tile of input pixels, group and run of channels).
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void split(global const float *restrict input,
                                                                   global float4 *restrict halves) {
    const uint first = get_group_id(0) * TILE_M + own_row(), run = get_group_id(1);
    const uint channel = run % RUNS * RUN + k_of(0, get_local_id(0) % 4);
    input += (run / RUNS * GROUP_CHANNELS + channel) * PLANE;
    float4 values[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const uint pixel = first + i % 2 * ROW_GAP;
        const Operand x = {input + pixel / (uint)PLANE * (CHANNELS * PLANE) + pixel % (uint)PLANE, PLANE,
                           pixel < INPUTS, WHOLE_RUNS ? RUN : GROUP_CHANNELS - (int)channel};
        read_lines(values + i, 1, x, 0, k_of(i / 2 * 4, 0));
    }
    store_halves(STORED(halves), run, first, values);
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void
tensor(global const float *restrict input, global const float *restrict weights, global const float *restrict bias,
       global float *restrict output, global const float4 *restrict input_halves,
       global const uint4 *restrict weight_halves, SHARING_PARAMETERS) {
    local ulong memory[RING_WORDS];
    const Schedule schedule = schedule_of(COLUMNS, GROUP_FILTERS, SLICE_STEPS * STEP, whole, share, parts, counters);
    weight_halves += first_step(0, TILE_WIDTH) * (CHUNKS * STAGE_BYTES / 16);
    multiply_tiles((Gemm){input, weights, bias, output}, schedule, ring_in(memory, weight_halves, ALL_STEPS),
                   STORED(input_halves), 0);
}
