// The convolution layer that a kernel is built for, and what is fused into its output.
//
// The input is BATCH x CHANNELS x HEIGHT x WIDTH and the output BATCH x FILTERS x OUT_HEIGHT x OUT_WIDTH. A filter
// is CHANNELS / GROUPS x TAPS_Y x TAPS_X and is not flipped.
//
// STRIDE_Y, STRIDE_X, PAD_Y, PAD_X, DILATION_Y, DILATION_X, GROUPS   as usual
// BIAS         1 if a value per filter is added
// ACTIVATION   0 for none, 1 for ReLU, 2 for leaky ReLU of slope 0.1

#include "common/inline.cl"

#define GROUP_CHANNELS (CHANNELS / GROUPS)
#define GROUP_FILTERS (FILTERS / GROUPS)
#define TAPS (TAPS_Y * TAPS_X)
#define PLANE ((ulong)HEIGHT * WIDTH)
#define OUT_PLANE ((ulong)OUT_HEIGHT * OUT_WIDTH)

INLINE bool in_image(int y, int x) {
    return y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH;
}

// An input value, or the zero of the padding.
INLINE float input_at(global const float *input, uint image, uint channel, int y, int x) {
    return in_image(y, x) ? input[((ulong)image * CHANNELS + channel) * PLANE + y * WIDTH + x] : 0.0f;
}

// Adds the bias to a finished sum, applies the activation and stores the result. A NaN stays one.
INLINE void finish(global float *output, global const float *bias, uint image, uint filter, uint pixel, float sum) {
    const float value = BIAS ? sum + bias[filter] : sum;
    const float negative = ACTIVATION == 0 ? value : ACTIVATION == 1 ? 0.0f : 0.1f * value;
    output[((ulong)image * FILTERS + filter) * OUT_PLANE + pixel] = value < 0.0f ? negative : value;
}
