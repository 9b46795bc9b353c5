// Writes the matrix whose product with the weights is the convolution: a row for each channel and tap, and a column
// for each image and output pixel. A launch writes a chunk of `count` columns, from `first` on.
//
// A work-item copies the taps of one channel and output pixel. The grid is (column of the chunk, channel).

#include "conv/layer.cl"

kernel void im2col(global const float *restrict input, global float *restrict matrix, uint first, uint count) {
    const uint column = get_global_id(0), channel = get_global_id(1);
    if (column >= count)
        return;
    const uint image = (first + column) / (uint)OUT_PLANE, pixel = (first + column) % (uint)OUT_PLANE;
    const int y0 = pixel / OUT_WIDTH * STRIDE_Y - PAD_Y, x0 = pixel % OUT_WIDTH * STRIDE_X - PAD_X;

    for (int r = 0; r < TAPS_Y; r++)
        for (int s = 0; s < TAPS_X; s++)
            matrix[((ulong)channel * TAPS + r * TAPS_X + s) * count + column] =
                input_at(input, image, channel, y0 + r * DILATION_Y, x0 + s * DILATION_X);
}
