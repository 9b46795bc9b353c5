// After the algorithm of Yuichiro Nakada's ocl_conv2d.c: a work-item applies four 3 x 3 filters to one pixel, with
// `float4` and `dot`.
//
// The host packs the weights as [group][block of filters][tap][filter], padded with zeros, so each `float4` holds one
// tap of four filters. The grid is (output pixel, group and block of filters, image).

#include "conv/layer.cl"

#define BLOCKS ((GROUP_FILTERS + 3) / 4)

// Four taps of each of the four filters, times four inputs.
INLINE float4 dots(global const float4 *w, float4 inputs) {
    return (float4)(dot((float4)(w[0].x, w[1].x, w[2].x, w[3].x), inputs),
                    dot((float4)(w[0].y, w[1].y, w[2].y, w[3].y), inputs),
                    dot((float4)(w[0].z, w[1].z, w[2].z, w[3].z), inputs),
                    dot((float4)(w[0].w, w[1].w, w[2].w, w[3].w), inputs));
}

kernel void four_filters(global const float *restrict input, global const float4 *restrict weights,
                         global const float *restrict bias, global float *restrict output) {
    const uint pixel = get_global_id(0), group = get_global_id(1) / BLOCKS, image = get_global_id(2);
    const uint first = get_global_id(1) % BLOCKS * 4;
    if (pixel >= OUT_PLANE)
        return;
    const int y0 = pixel / OUT_WIDTH * STRIDE_Y - PAD_Y, x0 = pixel % OUT_WIDTH * STRIDE_X - PAD_X;
    weights += get_global_id(1) * 9;

    float p[9];
#pragma unroll
    for (int tap = 0; tap < 9; tap++)
        p[tap] = input_at(input, image, group, y0 + tap / 3 * DILATION_Y, x0 + tap % 3 * DILATION_X);
    const float4 sums = dots(weights, (float4)(p[0], p[1], p[2], p[3])) +
                        dots(weights + 4, (float4)(p[4], p[5], p[6], p[7])) + weights[8] * p[8];
#pragma unroll
    for (int f = 0; f < 4; f++)
        if (first + f < GROUP_FILTERS)
            finish(output, bias, image, group * GROUP_FILTERS + first + f, pixel, component(sums, f));
}
