// The convolution layer that a kernel is built for, and what is fused into its output.
//
// The input is BATCH x CHANNELS x HEIGHT x WIDTH and the output BATCH x FILTERS x OUT_HEIGHT x OUT_WIDTH. A filter
// is CHANNELS / GROUPS x TAPS_Y x TAPS_X and is not flipped.
//
// STRIDE_Y, STRIDE_X, DILATION_Y, DILATION_X, GROUPS   as usual
// PAD_Y, PAD_X, PAD_END_Y, PAD_END_X                   the zeros before the input, and after it
// BIAS         1 if a value per filter is added
// ACTIVATION   0 for none, 1 for ReLU, 2 for leaky ReLU of slope 0.1, 3 for ReLU6
// SLICES       the parts that each sum's terms are cut into; each has an output of its own, for sum-slices.cl

#include "common/runs.cl"

#define GROUP_CHANNELS (CHANNELS / GROUPS)
#define GROUP_FILTERS (FILTERS / GROUPS)
#define TAPS (TAPS_Y * TAPS_X)
#define PADDED ((PAD_Y | PAD_X | PAD_END_Y | PAD_END_X) != 0)
#define PLANE ((ulong)HEIGHT * WIDTH)
#define OUT_PLANE ((ulong)OUT_HEIGHT * OUT_WIDTH)
#define OUTPUT_LEN (OUT_PLANE * FILTERS * BATCH)

INLINE bool in_image(int y, int x) {
    return y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH;
}

// An input value, or the zero of the padding.
INLINE float input_at(global const float *input, uint image, uint channel, int y, int x) {
    return in_image(y, x) ? input[((ulong)image * CHANNELS + channel) * PLANE + y * WIDTH + x] : 0.0f;
}

// Adds the bias to a finished sum and applies the activation. A NaN stays one.
INLINE float activate(global const float *bias, uint filter, float sum) {
    const float value = BIAS ? sum + bias[filter] : sum;
    const float negative = ACTIVATION == 0 ? value : ACTIVATION == 2 ? 0.1f * value : 0.0f;
    return value < 0.0f ? negative : ((ACTIVATION == 3) & (value > 6.0f)) ? 6.0f : value;
}

// Activates and stores `width` neighbours as one vector, which must be aligned.
INLINE void finish_vector(global float *to, global const float *bias, uint filter, const float *sums, int width) {
    float values[4];
#pragma unroll
    for (int i = 0; i < width; i++)
        values[i] = activate(bias, filter, sums[i]);
    write_vector(to, values, width);
}

INLINE global float *output_at(global float *output, uint image, uint filter, uint pixel) {
    return output + ((ulong)image * FILTERS + filter) * OUT_PLANE + pixel;
}

INLINE void finish(global float *output, global const float *bias, uint image, uint filter, uint pixel, float sum) {
    *output_at(output, image, filter, pixel) = activate(bias, filter, sum);
}
