// What the kernels for CPUs share: blocks of the output, and private copies of the input that they need.
//
// A block has BLOCK_Y x BLOCK_X pixels of one image and BLOCK_TILES tiles of TILE_FILTERS filters of one group. Each
// work-item, a work-group of its own, takes an even share of the blocks. It works through a block in passes of
// BLOCK_CHANNELS channels, for each of which it copies a window of the input: [channel][row][phase][PHASE_LENGTH]. The
// padding is written out, and each row is dealt into PHASES phases, as cards are. A tile has TILE_Y x TILE_X pixels.
//
// In the window, taps are GAP_Y rows and GAP_X columns apart. That is the dilation, or less if no output of the block
// needs what lies between.

#include "conv/vectors.cl"

#define FILTER_TILES CEIL_DIV(GROUP_FILTERS, TILE_FILTERS)
#define BLOCKS_X CEIL_DIV(OUT_WIDTH, BLOCK_X)
#define BLOCKS_Y CEIL_DIV(OUT_HEIGHT, BLOCK_Y)
#define FILTER_BLOCKS CEIL_DIV(FILTER_TILES, BLOCK_TILES)
#define BLOCKS ((ulong)BLOCKS_X * BLOCKS_Y * FILTER_BLOCKS * GROUPS * BATCH)
#define PASSES CEIL_DIV(GROUP_CHANNELS, BLOCK_CHANNELS)
#define PIXEL_TILES (BLOCK_Y / TILE_Y * (BLOCK_X / TILE_X))
#define ROW_PITCH (PHASES * PHASE_LENGTH)
// Lanes past the output's edge may read on into the next row, so a vector of zeros follows the last. An odd number of
// vectors spreads the channels over the sets of a cache.
#define CHANNEL_VECTORS ((WINDOW_ROWS * ROW_PITCH / LANES + 1) | 1)
#define CHANNEL_PITCH (CHANNEL_VECTORS * LANES)
#define WINDOW_VECTORS (BLOCK_CHANNELS * CHANNEL_VECTORS)

// One pass over a block.
typedef struct {
    uint image, group, first_tile, tiles, channel;
    int y, x, height, width;
} Pass;

// Neighbouring blocks have the same filters, so that a core keeps those in its cache.
INLINE Pass pass_at(ulong index) {
    const uint channel = index % PASSES * BLOCK_CHANNELS;
    index /= PASSES;
    const int x = index % BLOCKS_X * BLOCK_X, y = index / BLOCKS_X % BLOCKS_Y * BLOCK_Y;
    index /= (ulong)BLOCKS_X * BLOCKS_Y;
    const uint tile = index % FILTER_BLOCKS * BLOCK_TILES, tiles = min((uint)BLOCK_TILES, FILTER_TILES - tile);
    index /= FILTER_BLOCKS;
    const int height = min(BLOCK_Y, OUT_HEIGHT - y), width = min(BLOCK_X, OUT_WIDTH - x);
    return (Pass){index / GROUPS, index % GROUPS, tile, tiles, channel, y, x, height, width};
}

// The first pass of the share of that work-item.
INLINE ulong first_pass(ulong item) {
    return share_start(BLOCKS, 0, item) * PASSES;
}

INLINE bool is_first(uint channel) {
    return PASSES == 1 || channel == 0;
}

INLINE bool is_last(uint channel) {
    return PASSES == 1 || channel + BLOCK_CHANNELS >= GROUP_CHANNELS;
}

INLINE uint channels_from(uint channel) {
    return GROUP_CHANNELS % BLOCK_CHANNELS == 0 ? BLOCK_CHANNELS : min((uint)BLOCK_CHANNELS, GROUP_CHANNELS - channel);
}

// The index in the input of a window's first float, which may lie in the padding.
INLINE long window_origin(const Pass *pass) {
    const long plane = (long)pass->image * CHANNELS + pass->group * GROUP_CHANNELS + pass->channel;
    return (plane * HEIGHT + pass->y * STRIDE_Y - PAD_Y) * WIDTH + pass->x * STRIDE_X - PAD_X;
}

// How far a row or a column of the window is from its origin, in the input.
INLINE int input_row(int row) {
    return row + row / GAP_Y * (DILATION_Y - GAP_Y);
}

INLINE int input_column(int column) {
    return column + column / GAP_X * (DILATION_X - GAP_X);
}

INLINE bool is_stepped_over(int row) {
    return DILATION_Y == 1 && row % STRIDE_Y >= TAPS_Y;
}

// Vector `i` of a row that starts at column `left`, and at `input[start]`.
INLINE Vector read_phase(global const float *input, long start, int left, int i, bool readable) {
    const int x = input_column(i / (PHASE_LENGTH / LANES) + i % (PHASE_LENGTH / LANES) * LANES * PHASES);
    const Lanes xs = left + x + lane_numbers() * PHASES;
    readable |= is_readable(start + x, start + x, PHASES);
    return read_lanes(input, start + x, PHASES, (xs >= 0) & (xs < WIDTH), 0.0f, readable);
}

// Copies one channel, but for the rows and phases that a stride steps over.
INLINE void copy_channel(Vector *to, global const float *input, long origin, int top, int left, bool readable) {
    const int vectors = (DILATION_X == 1 && TAPS_X < PHASES ? TAPS_X : PHASES) * PHASE_LENGTH / LANES;
    for (int row = 0; row < WINDOW_ROWS; row++, to += ROW_PITCH / LANES) {
        const long y = input_row(row);
        if (is_stepped_over(row))
            continue;
        if (top + y < 0 || top + y >= HEIGHT)
            for (int i = 0; i < vectors; i++)
                to[i] = 0.0f;
        else if (readable)
#pragma unroll 12
            for (int i = 0; i < vectors; i++)
                to[i] = read_phase(input, origin + y * WIDTH, left, i, true);
        else
#pragma unroll 1
            for (int i = 0; i < vectors; i++)
                to[i] = read_phase(input, origin + y * WIDTH, left, i, false);
    }
}

// The same for the few windows whose vectors may pass an end of the input.
HOT void copy_with_care(Vector *to, global const float *input, long origin, int top, int left) {
    copy_channel(to, input, origin, top, left, false);
}

HOT void copy_window(Vector *window, global const float *input, const Pass *pass) {
    const int top = (BLOCKS_Y > 1 ? pass->y * STRIDE_Y : 0) - PAD_Y;
    const int left = (BLOCKS_X > 1 ? pass->x * STRIDE_X : 0) - PAD_X;
    long origin = window_origin(pass);
    for (uint c = channels_from(pass->channel); c > 0; c--, window += CHANNEL_VECTORS, origin += PLANE) {
        window[WINDOW_ROWS * ROW_PITCH / LANES] = 0.0f;
        if (is_readable(origin, origin + (long)input_row(WINDOW_ROWS - 1) * WIDTH + input_column(ROW_PITCH - 1),
                        PHASES))
            copy_channel(window, input, origin, top, left, true);
        else
            copy_with_care(window, input, origin, top, left);
    }
}

// Asks for a part of the window at `origin`. With each tile of a pass asking for the next part, the next window arrives
// while the core computes.
INLINE void fetch_window(global const float *origin, uint part) {
    const uint rows = BLOCK_CHANNELS * WINDOW_ROWS, each = CEIL_DIV(rows, PIXEL_TILES * BLOCK_TILES);
    const uint floats = BLOCKS_X > 1 ? BLOCK_X * STRIDE_X : max(WIDTH - 15, 1);
    for (uint row = part * each; FROM_MEMORY && row < min(part * each + each, rows); row++)
        if (!is_stepped_over(row % WINDOW_ROWS))
            fetch_floats(origin + row / WINDOW_ROWS * PLANE + (ulong)input_row(row % WINDOW_ROWS) * WIDTH, floats);
}
