// The second half of a folded layer: adds up the columns of each filter, each from its own place in the row.
//
// `columns` is BATCH x FILTERS x TAPS_X x OUT_HEIGHT x WIDTH: each column of each filter, applied at every input
// column.

#include "conv/layer.cl"

kernel void unfold(global const float *restrict columns, global const float *restrict bias,
                   global float *restrict output) {
    const ulong index = get_global_id(0), plane = index / OUT_PLANE;
    if (index >= OUTPUT_LEN)
        return;
    const uint pixel = index % OUT_PLANE;
    const int left = pixel % OUT_WIDTH * STRIDE_X - PAD_X;
    columns += (plane * TAPS_X * OUT_HEIGHT + pixel / OUT_WIDTH) * WIDTH;

    float sum = 0.0f;
#pragma unroll 16
    for (int s = 0; s < TAPS_X; s++) {
        const int x = left + s * DILATION_X;
        sum += in_image(0, x) ? columns[(ulong)s * OUT_HEIGHT * WIDTH + x] : 0.0f;
    }
    output[index] = activate(bias, plane % FILTERS, sum);
}
