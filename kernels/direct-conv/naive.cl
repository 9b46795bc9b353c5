// One work-item for each output, reading straight from global memory. It runs every layer.
//
// The grid is (output pixel, filter, image), and the weights are as given: [filter][channel][y][x].

#include "conv/layer.cl"

kernel void naive(global const float *input, global const float *weights, global const float *bias,
                  global float *output) {
    const uint pixel = get_global_id(0), filter = get_global_id(1), image = get_global_id(2);
    if (pixel >= OUT_PLANE)
        return;
    const int y0 = pixel / OUT_WIDTH * STRIDE_Y - PAD_Y, x0 = pixel % OUT_WIDTH * STRIDE_X - PAD_X;
    const uint channel0 = filter / GROUP_FILTERS * GROUP_CHANNELS;
    weights += (ulong)filter * GROUP_CHANNELS * TAPS;

    float sum = 0.0f;
    for (int c = 0; c < GROUP_CHANNELS; c++)
        for (int r = 0; r < TAPS_Y; r++)
            for (int s = 0; s < TAPS_X; s++)
                sum += *weights++ * input_at(input, image, channel0 + c, y0 + r * DILATION_Y, x0 + s * DILATION_X);
    finish(output, bias, image, filter, pixel, sum);
}
