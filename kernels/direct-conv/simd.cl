// For CPUs, with vectors of pixels: ROWS x VECTORS of them stay in registers for each of ITEM_FILTERS filters.
//
// A row of the window has STRIDE_X phases, so that every tap reads one contiguous vector whatever the stride. The taps
// of a column follow each other, and share most of their vectors. Between passes, the sums rest in the output. The
// host packs the weights as [group][tile of filters][channel][y][x][filter], padded with zeros.

#define TILE_Y ROWS
#define TILE_X (VECTORS * LANES)
#define TILE_FILTERS ITEM_FILTERS
#define PHASES STRIDE_X
#include "direct-conv/window.cl"

#define TILE (ROWS * VECTORS)

// Adds one column of taps, for the tile whose first vector is at `pixels`.
INLINE void add_column(Vector sums[ITEM_FILTERS][TILE], const float *pixels, global const float *weights) {
#pragma unroll 16
    for (int r = 0; r < TAPS_Y; r++)
#pragma unroll
        for (int f = 0; f < ITEM_FILTERS; f++)
#pragma unroll
            for (int i = 0; i < TILE; i++) {
                const int row = i / VECTORS * STRIDE_Y + r * GAP_Y;
                if (OUT_HEIGHT > ROWS || (input_row(row) >= PAD_Y && input_row(row) < PAD_Y + HEIGHT))
                    sums[f][i] += weights[r * TAPS_X * ITEM_FILTERS + f] *
                                  ((const Unaligned *)(pixels + row * ROW_PITCH))[i % VECTORS];
            }
}

// Stores the first `width` columns of a tile. `left` counts the filters and the rows from the tile's first to the last.
INLINE void store_tile(Vector sums[ITEM_FILTERS][TILE], global float *output, global const float *bias, uint channel,
                       int2 left, int width) {
#pragma unroll
    for (int f = 0; f < ITEM_FILTERS; f++) {
#pragma unroll
        for (int i = 0; i < TILE; i++) {
            const int y = i / VECTORS, x = i % VECTORS * LANES;
            if ((GROUP_FILTERS % ITEM_FILTERS == 0 || f < left.x) && (OUT_HEIGHT % ROWS == 0 || y < left.y) &&
                x < width) {
                global float *to = output + f * OUT_PLANE + y * OUT_WIDTH + x;
                const Vector sum = is_first(channel) ? sums[f][i] : sums[f][i] + load_some(to, width - x);
                store_some(is_last(channel) ? activate_lanes(bias, f, sum) : sum, to, width - x);
            }
        }
    }
}

// The same for the last tile of a row. Parts of vectors can be stored from only half of the registers of AVX-512, so
// the sums come here through memory.
HOT void store_last_tile(Vector sums[ITEM_FILTERS][TILE], global float *restrict output,
                         global const float *restrict bias, uint channel, int2 left) {
    store_tile(sums, output, bias, channel, left, OUT_WIDTH % TILE_X);
}

// One pass over a tile. `output` and `bias` are those of its first filter.
HOT void convolve_tile(const float *pixels, global const float *weights, global const float *restrict bias,
                       global float *restrict output, uint channel, int2 left, bool is_whole) {
    Vector sums[ITEM_FILTERS][TILE];
#pragma unroll
    for (int i = 0; i < ITEM_FILTERS * TILE; i++) {
        sums[i / TILE][i % TILE] = 0.0f;
        fetch_ahead(output + i / TILE * OUT_PLANE + i % TILE / VECTORS * OUT_WIDTH + i % VECTORS * LANES);
    }
    // With a loop in a loop, LLVM would copy the sums to and from memory in every turn.
#pragma unroll 1
    for (uint i = 0; i < channels_from(channel) * TAPS_X; i++) {
        const uint c = i / TAPS_X, s = i % TAPS_X, x = s * GAP_X;
        add_column(sums, pixels + c * CHANNEL_PITCH + x % PHASES * PHASE_LENGTH + x / PHASES,
                   weights + (c * TAPS + s) * ITEM_FILTERS);
    }
    if (OUT_WIDTH % TILE_X == 0 || (OUT_WIDTH > TILE_X && is_whole)) {
        store_tile(sums, output, bias, channel, left, TILE_X);
    } else if (ITEM_FILTERS * TILE <= 14) {
        store_tile(sums, output, bias, channel, left, OUT_WIDTH % TILE_X);
    } else {
        Vector copy[ITEM_FILTERS][TILE];
#pragma unroll
        for (int i = 0; i < ITEM_FILTERS * TILE; i++)
            copy[i / TILE][i % TILE] = sums[i / TILE][i % TILE];
        store_last_tile(copy, output, bias, channel, left);
    }
}

kernel void simd(global const float *restrict input, global const float *restrict weights,
                 global const float *restrict bias, global float *restrict output) {
    Vector window[WINDOW_VECTORS];
    for (ulong index = first_pass(get_group_id(0)), end = first_pass(get_group_id(0) + 1); index < end; index++) {
        const Pass pass = pass_at(index), next = pass_at(index + 1);
        copy_window(window, input, &pass);
        for (uint tile = pass.first_tile, part = 0; tile < pass.first_tile + pass.tiles; tile++) {
            const uint filter = pass.group * GROUP_FILTERS + tile * ITEM_FILTERS;
            const ulong first_term = (((ulong)pass.group * FILTER_TILES + tile) * GROUP_CHANNELS + pass.channel) * TAPS;
            for (int y = 0; y < pass.height; y += ROWS) {
                for (int x = 0; x < pass.width; x += TILE_X) {
                    fetch_window(input + window_origin(&next), part++);
                    convolve_tile((const float *)window + y * STRIDE_Y * ROW_PITCH + x,
                                  weights + first_term * ITEM_FILTERS, BIAS ? bias + filter : bias,
                                  output_at(output, pass.image, filter, (pass.y + y) * OUT_WIDTH + pass.x + x),
                                  pass.channel, (int2)(GROUP_FILTERS - tile * ITEM_FILTERS, pass.height - y),
                                  x + TILE_X <= pass.width);
                }
            }
        }
    }
}
