// For CPUs, on depthwise layers with planes too small to fill vectors of pixels: each lane has a channel of its own.
//
// A block is LANES channels of one image, and each work-item takes an even share of the blocks. It transposes a block's
// planes into private memory, [y][x][channel], convolves COLUMNS pixels of a row at a time without the taps that lie in
// the padding, and transposes the result back. The host packs the weights as [block][y][x][channel], padded with zeros.

#include "conv/vectors.cl"

#define IMAGE_BLOCKS CEIL_DIV(CHANNELS, LANES)

// Where the square of a plane's pixels from `next` on starts. The last moves back over the one before, if there is one.
INLINE uint square_start(uint next, uint pixels) {
    return pixels < LANES ? 0 : min(next, pixels - LANES);
}

// Channels past the last repeat it.
HOT void read_block(Vector *pixels, global const float *restrict input, uint channels) {
    for (uint next = 0; next < PLANE; next += LANES) {
        const uint first = square_start(next, PLANE);
        Vector square[LANES];
#pragma unroll
        for (uint c = 0; c < LANES; c++)
            square[c] = load_some(input + (CHANNELS % LANES == 0 ? c : min(c, channels - 1)) * PLANE + first, PLANE);
        transpose(square);
#pragma unroll
        for (int i = 0; i < LANES; i++)
            pixels[first + i] = square[i];
    }
}

HOT void write_block(const Vector *sums, global float *restrict output, global const float *restrict bias,
                     uint channels) {
    for (uint next = 0; next < OUT_PLANE; next += LANES) {
        const uint first = square_start(next, OUT_PLANE);
        store_transposed(sums + first, 1, OUT_PLANE, output + first, bias, CHANNELS % LANES == 0 ? LANES : channels);
    }
}

// Computes the columns from `x0` on of the output row whose first taps lie in row `top`.
INLINE void convolve_columns(Vector *row, const Vector *pixels, global const Vector *weights, int top, int x0) {
    Vector sums[COLUMNS];
#pragma unroll
    for (int i = 0; i < COLUMNS; i++)
        sums[i] = 0.0f;
    const int first_r = top < 0 ? CEIL_DIV(-top, DILATION_Y) : 0,
              end_r = min(CEIL_DIV(HEIGHT - top, DILATION_Y), TAPS_Y);
#pragma unroll 1
    for (int r = first_r; r < end_r; r++) {
        const Vector *line = pixels + (top + r * DILATION_Y) * WIDTH;
#pragma unroll
        for (int i = 0; i < COLUMNS * TAPS_X; i++) {
            const int s = i / COLUMNS, x = (x0 + i % COLUMNS) * STRIDE_X + s * DILATION_X - PAD_X;
            if (x0 + i % COLUMNS < OUT_WIDTH && x >= 0 && x < WIDTH)
                sums[i % COLUMNS] += line[x] * weights[r * TAPS_X + s];
        }
    }
#pragma unroll
    for (int i = 0; i < COLUMNS; i++)
        if (x0 + i < OUT_WIDTH)
            row[x0 + i] = sums[i];
}

HOT void convolve_row(Vector *row, const Vector *pixels, global const Vector *weights, int top) {
#pragma unroll
    for (int x = 0; x < OUT_WIDTH; x += COLUMNS)
        convolve_columns(row, pixels, weights, top, x);
}

kernel void channels(global const float *restrict input, global const float *restrict weights,
                     global const float *restrict bias, global float *restrict output) {
    Vector pixels[PLANE + LANES], sums[OUT_PLANE];
    const ulong blocks = (ulong)BATCH * IMAGE_BLOCKS, end = share_start(blocks, 0, get_group_id(0) + 1);
    for (ulong block = share_start(blocks, 0, get_group_id(0)); block < end; block++) {
        const uint channel = block % IMAGE_BLOCKS * LANES, channels = min((uint)LANES, CHANNELS - channel);
        const ulong plane = block / IMAGE_BLOCKS * CHANNELS + channel;
        read_block(pixels, input + plane * PLANE, channels);
        for (int y = 0; y < OUT_HEIGHT; y++) {
            // Row by row, the next block's input and this one's output are asked for.
            if (FROM_MEMORY) {
                const uint each = CEIL_DIV(LANES * PLANE, OUT_HEIGHT);
                fetch_floats(input + (plane + channels) * PLANE + y * each, each);
                fetch_floats(output + plane * OUT_PLANE + y * LANES * OUT_WIDTH, LANES * OUT_WIDTH);
            }
            convolve_row(sums + y * OUT_WIDTH, pixels, (global const Vector *)weights + channel / LANES * TAPS,
                         y * STRIDE_Y - PAD_Y);
        }
        write_block(sums, output + plane * OUT_PLANE, BIAS ? bias + channel : bias, channels);
    }
}
