// For CPUs: a work-item computes ROWS output rows for ITEM_FILTERS filters, one vector of pixels at a time.
//
// `spread` first copies the input with its padding written out and each row dealt into STRIDE_X phases, so that every
// tap reads one contiguous vector whatever the stride: [image][channel][SPREAD_ROWS][phase][PHASE_LENGTH]. The host
// packs the weights as [group][block of filters][channel][y][x][filter], padded with zeros.
//
// The grid of `simd` is (block of rows, group and block of filters, image), in work-groups of one.

#include "common/vector.cl"
#include "conv/layer.cl"

#define BLOCKS ((GROUP_FILTERS + ITEM_FILTERS - 1) / ITEM_FILTERS)
#define SPREAD_PITCH ((ulong)STRIDE_X * PHASE_LENGTH)

// The grid is (channel, image).
kernel void spread(global const float *restrict input, global float *restrict spread) {
    const uint channel = get_global_id(0), image = get_global_id(1);
    spread += ((ulong)image * CHANNELS + channel) * SPREAD_ROWS * SPREAD_PITCH;
    for (int y = 0; y < SPREAD_ROWS; y++)
        for (int phase = 0; phase < STRIDE_X; phase++)
            for (int x = 0; x < PHASE_LENGTH; x++)
                *spread++ = input_at(input, image, channel, y - PAD_Y, x * STRIDE_X + phase - PAD_X);
}

// Adds one tap of every filter, for the vector of pixels that starts at `pixels` and those below it.
INLINE void add_tap(Vector sums[ROWS][ITEM_FILTERS], global const float *pixels, global const float *weights) {
#pragma unroll
    for (int f = 0; f < ITEM_FILTERS; f++)
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            sums[row][f] += weights[f] * load_vector(0, pixels + row * STRIDE_Y * SPREAD_PITCH);
}

kernel void simd(global const float *restrict spread, global const float *restrict weights,
                 global const float *restrict bias, global float *restrict output) {
    const uint y0 = get_global_id(0) * ROWS, image = get_global_id(2);
    const uint group = get_global_id(1) / BLOCKS, filter0 = get_global_id(1) % BLOCKS * ITEM_FILTERS;
    spread += (((ulong)image * CHANNELS + group * GROUP_CHANNELS) * SPREAD_ROWS + y0 * STRIDE_Y) * SPREAD_PITCH;
    weights += get_global_id(1) * GROUP_CHANNELS * TAPS * ITEM_FILTERS;

    for (uint x0 = 0; x0 < OUT_WIDTH; x0 += LANES) {
        Vector sums[ROWS][ITEM_FILTERS] = {{0.0f}};
        global const float *taps = weights;
        for (ulong c = 0; c < GROUP_CHANNELS; c++) {
            for (int r = 0; r < TAPS_Y; r++) {
                global const float *line = spread + (c * SPREAD_ROWS + r * DILATION_Y) * SPREAD_PITCH + x0;
#pragma unroll
                for (int s = 0; s < TAPS_X; s++, taps += ITEM_FILTERS)
                    add_tap(sums, line + s * DILATION_X % STRIDE_X * PHASE_LENGTH + s * DILATION_X / STRIDE_X, taps);
            }
        }

        float values[ROWS * ITEM_FILTERS][LANES];
#pragma unroll
        for (int i = 0; i < ROWS * ITEM_FILTERS; i++)
            store_vector(sums[i / ITEM_FILTERS][i % ITEM_FILTERS], 0, values[i]);
        for (uint i = 0; i < ROWS * ITEM_FILTERS; i++) {
            const uint y = y0 + i / ITEM_FILTERS, filter = filter0 + i % ITEM_FILTERS;
            for (uint x = 0; x < LANES; x++)
                if (y < OUT_HEIGHT && filter < GROUP_FILTERS && x0 + x < OUT_WIDTH)
                    finish(output, bias, image, group * GROUP_FILTERS + filter, y * OUT_WIDTH + x0 + x, values[i][x]);
        }
    }
}
