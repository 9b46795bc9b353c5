// The im2col matrix without the matrix: its elements, read from the input when they are needed.
//
// A column is an image and output pixel. A row is a term, and terms go by RUN channels at a time:
// [channel / RUN][y][x][channel % RUN]. Where RUN is a whole step, the step has one tap, so one test of the padding
// serves all its reads, and those lie at fixed distances. Dimension 2 of the grid is the group and the slice.
//
// DEPTH         the terms in a step
// RUN           a power of two that divides both that and a group's channels
// SLICE_STEPS   the steps in a slice

#include "conv/layer.cl"

#define COLUMNS (BATCH * OUT_HEIGHT * OUT_WIDTH)
#define TERMS (GROUP_CHANNELS * TAPS)
// Whether neighbouring columns are neighbours in the input too.
#define POINTWISE (TAPS * STRIDE_Y * STRIDE_X + PAD_Y + PAD_X == 1)

INLINE uint own_group(void) {
    return GROUPS > 1 ? (uint)get_group_id(2) / SLICES : 0;
}

INLINE uint own_slice(void) {
    return SLICES > 1 ? (uint)get_group_id(2) % SLICES : 0;
}

// Where a column's filter starts, which may be in the padding.
typedef struct {
    global const float *corner;
    int y, x;
} Window;

// Columns past the end repeat the last `width`, and are never stored.
INLINE Window window_of(global const float *input, uint column, uint width) {
    column = min(column, COLUMNS - width);
    const uint image = column / (uint)OUT_PLANE, pixel = column % (uint)OUT_PLANE;
    const int y = pixel / OUT_WIDTH * STRIDE_Y - PAD_Y, x = pixel % OUT_WIDTH * STRIDE_X - PAD_X;
    const int offset = POINTWISE ? (int)pixel : y * WIDTH + x;
    return (Window){input + ((ulong)image * CHANNELS + own_group() * GROUP_CHANNELS) * PLANE + offset, y, x};
}

// Reads `width` columns of term `own + fixed` in a step of this slice, where `fixed` is known when this is built.
INLINE void gather(float *values, Window window, uint step, uint own, uint fixed, int width) {
    step += own_slice() * SLICE_STEPS;
    const bool one_tap = RUN == DEPTH, whole = SLICES * SLICE_STEPS * DEPTH == TERMS;
    const uint term = step * DEPTH + own + fixed, run = one_tap ? step : term / RUN;
    const int y = run % TAPS / TAPS_X * DILATION_Y, x = run % TAPS % TAPS_X * DILATION_X;
    const uint channel = run / TAPS * RUN + (one_tap ? own : term % RUN);
    const bool listed = whole | (run < TERMS / RUN),
               inside = (PAD_Y + PAD_X == 0) | in_image(window.y + y, window.x + x);
    global const float *from = window.corner + (channel * PLANE + (uint)(y * WIDTH + x));
    read_vector(values, one_tap ? from + fixed * PLANE : from, listed && inside, width);
}

// A column's output for the group's first filter, in this slice's copy.
INLINE global float *column_output(global float *output, uint column) {
    return output_at(output + own_slice() * OUTPUT_LEN, column / (uint)OUT_PLANE, own_group() * GROUP_FILTERS,
                     column % (uint)OUT_PLANE);
}
