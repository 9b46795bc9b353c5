// The im2col matrix without the matrix: its elements, read from the input when they are needed.
//
// A column is an image and output pixel. A row is a term, and terms go by RUN channels at a time:
// [channel / RUN][y][x][channel % RUN]. Where RUN is a whole step, the step has one tap, so one test of the padding
// serves all its reads, and those lie at fixed distances. Dimension 2 of the grid is the group and the slice.
//
// DEPTH         the terms in a step
// RUN           a power of two that divides that; a group's channels are padded to a multiple of it
// SLICE_STEPS   the steps in a slice

#include "conv/layer.cl"

#define COLUMNS (BATCH * OUT_HEIGHT * OUT_WIDTH)
#define RUNS ((GROUP_CHANNELS + RUN - 1) / RUN)
#define TERMS (RUNS * RUN * TAPS)
#define WHOLE_RUNS (GROUP_CHANNELS % RUN == 0)
// Whether neighbouring columns are neighbours in the input too.
#define POINTWISE ((TAPS | STRIDE_Y | STRIDE_X | PADDED << 1) == 1)
// How many neighbouring terms are one aligned vector of the input, as in patch embeddings.
#define TERM_WIDTH ((RUN | DILATION_X | PADDED << 1) == 1 ? COMMON_WIDTH(TAPS_X | STRIDE_X, WIDTH) : 1)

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

// The row and the column of a run's tap, within a window.
INLINE int2 tap_of(uint run) {
    return (int2)(run % TAPS / TAPS_X * DILATION_Y, run % TAPS % TAPS_X * DILATION_X);
}

// Whether a run of a column is there: neither in the padding nor past the last.
INLINE bool is_present(Window window, uint run) {
    return ((SLICES * SLICE_STEPS * DEPTH == TERMS) | (run < TERMS / RUN)) &
           (!PADDED | in_image(window.y + tap_of(run).x, window.x + tap_of(run).y));
}

// Finds a term of a column, and returns whether it is there.
INLINE bool locate(global const float **at, Window window, uint run, uint within_run) {
    const uint channel = run / TAPS * RUN + within_run;
    *at = window.corner + (channel * PLANE + (uint)(tap_of(run).x * WIDTH + tap_of(run).y));
    return is_present(window, run) & (WHOLE_RUNS | (channel < GROUP_CHANNELS));
}

// Reads `width` columns of `count` terms, in a step of this slice. The terms start at `own` and are `near` apart, in
// groups of four that are `far` apart.
INLINE void gather(float *values, Window window, uint step, uint own, int count, int near, int far, int width) {
    step += own_slice() * SLICE_STEPS;
    global const float *at = window.corner;
    const bool one_test = (RUN == DEPTH) & WHOLE_RUNS;
    if (one_test && locate(&at, window, step, own)) {
#pragma unroll
        for (int i = 0; i < count; i++)
            read_vector(values + i * width, at + (i / 4 * far + i % 4 * near) * PLANE, true, width);
        return;
    }
    // Four terms that follow one another may be one vector, or be channels of one tap.
    const bool has_quads = near == 1 && count % 4 == 0;
    const int together = has_quads ? TERM_WIDTH : 1, alike = (has_quads & (RUN % 4 == 0) & WHOLE_RUNS) ? 4 : 1;
    bool present = false;
#pragma unroll
    for (int i = 0; i < count; i += together) {
        const uint term = step * DEPTH + own + i / 4 * far + i % 4 * near;
        if (!one_test && i % alike == 0)
            present = locate(&at, window, term / RUN, term % RUN);
        read_vector(values + i * width, at + i % alike * PLANE, present, width * together);
    }
}

// A column's output for the group's first filter, in this slice's copy.
INLINE global float *column_output(global float *output, uint column) {
    return output_at(output + own_slice() * OUTPUT_LEN, column / (uint)OUT_PLANE, own_group() * GROUP_FILTERS,
                     column % (uint)OUT_PLANE);
}
