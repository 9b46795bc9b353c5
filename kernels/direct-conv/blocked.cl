// For CPUs, with vectors of filters: VECTORS of them stay in registers for each of COLUMNS pixels of a row.
//
// Pixels are read one at a time, so no lane is lost to a narrow image, a stride or a dilation, and most taps that lie
// in the padding are left out. A block's sums are private, [tile][y][x][filter], and are transposed on their way out.
// The host packs the weights as [group][tile of filters][pass][y][x][channel][filter], padded with zeros.
//
// ENDS_APART   1 if the tiles at the two ends of a row have a loop of their own for each column of taps

#define TILE_Y 1
#define TILE_X COLUMNS
#define TILE_FILTERS (VECTORS * LANES)
#define PHASES 1
#include "direct-conv/window.cl"

#define LAST_X ((OUT_WIDTH - 1) / COLUMNS * COLUMNS)
#define PASS_WEIGHTS ((ulong)TAPS * BLOCK_CHANNELS * TILE_FILTERS)
// What a tile asks for of the next weights with each channel and tap, so that a block's tiles ask for all.
#define FLOATS_AHEAD CEIL_DIV(TILE_FILTERS, PIXEL_TILES)

// It is copied whole, and no loop works on another function's. Otherwise LLVM keeps several copies, and spills them.
typedef struct {
    Vector at[COLUMNS][VECTORS];
} Sums;

// Adds one tap of every channel. `x` is the tile's first column if that is `known` as the kernel is built.
INLINE void add_tap(Sums *sums, const float *pixels, global const Vector *weights, global const float *ahead,
                    uint channels, int s, int x, bool known) {
    const int first = x * STRIDE_X + s * DILATION_X - PAD_X;
    if (PADDED && (first + (COLUMNS - 1) * STRIDE_X < 0 || first >= WIDTH))
        return;
    Sums own = *sums;
#pragma unroll 1
    for (uint c = 0; c < channels; c++, pixels += CHANNEL_PITCH, weights += VECTORS, ahead += FLOATS_AHEAD) {
#pragma unroll
        for (int i = 0; i < FLOATS_AHEAD; i += 16)
            fetch_ahead(ahead + i);
#pragma unroll
        for (int i = 0; i < COLUMNS; i++)
            if (!known || (x + i < OUT_WIDTH && first + i * STRIDE_X >= 0 && first + i * STRIDE_X < WIDTH))
#pragma unroll
                for (int v = 0; v < VECTORS; v++)
                    own.at[i][v] += pixels[i * STRIDE_X] * weights[v];
    }
    *sums = own;
}

INLINE void add_taps(Sums *totals, const float *pixels, global const Vector *weights, global const float *ahead,
                     uint channel, int y, int x, bool known) {
    const int top = y * STRIDE_Y - PAD_Y;
    Sums sums = {{{0.0f}}};
    if (!is_first(channel))
        sums = *totals;
#pragma unroll 1
    for (int r = 0; r < TAPS_Y; r++) {
        if (PADDED && (top + r * DILATION_Y < 0 || top + r * DILATION_Y >= HEIGHT))
            continue;
#define ADD_TAP(s)                                                                                                     \
    add_tap(&sums, pixels + r * GAP_Y * ROW_PITCH + s * GAP_X, weights + (r * TAPS_X + s) * BLOCK_CHANNELS * VECTORS,  \
            ahead + (r * TAPS_X + s) * BLOCK_CHANNELS * FLOATS_AHEAD, channels_from(channel), s, x, known)
        if (known)
#pragma unroll
            for (int s = 0; s < (ENDS_APART ? TAPS_X : 0); s++)
                ADD_TAP(s);
        else
#pragma unroll 1
            for (int s = 0; s < TAPS_X; s++)
                ADD_TAP(s);
    }
    *totals = sums;
}

// One pass over the tile whose first output is at `y` and `x`.
HOT void convolve_tile(Sums *totals, const float *pixels, global const Vector *weights, global const float *ahead,
                       uint channel, int y, int x) {
    if (ENDS_APART && (LAST_X == 0 || (PAD_X > 0 && x == 0)))
        add_taps(totals, pixels, weights, ahead, channel, y, 0, true);
    else if (ENDS_APART && (PAD_END_X > 0 || OUT_WIDTH % COLUMNS > 0) &&
             ((LAST_X == COLUMNS && PAD_X > 0) || x == LAST_X))
        add_taps(totals, pixels, weights, ahead, channel, y, LAST_X, true);
    else
        add_taps(totals, pixels, weights, ahead, channel, y, x, false);
}

// Stores a block's sums for one tile of filters. The last square of a row moves back over any before it.
HOT void store_block(const Vector *totals, global float *restrict output, global const float *restrict bias,
                     const Pass *pass, uint tile) {
    const int width = pass->width, last_width = OUT_WIDTH - (BLOCKS_X - 1) * BLOCK_X;
    for (int v = 0, f = tile * TILE_FILTERS; v < VECTORS && f < GROUP_FILTERS; v++, f += LANES) {
        const uint filter = pass->group * GROUP_FILTERS + f;
        const uint filters = GROUP_FILTERS % LANES == 0 ? LANES : GROUP_FILTERS - f;
        for (int y = 0; y < pass->height; y++) {
            for (int next = 0; next < width; next += LANES) {
                const int x = max(min(next, width - LANES), 0);
                const Vector *from = totals + (y * BLOCK_X + x) * VECTORS + v;
                global float *to = output_at(output, pass->image, filter, (pass->y + y) * OUT_WIDTH + pass->x + x);
                global const float *own_bias = BIAS ? bias + filter : bias;
                if (last_width < LANES && width == last_width)
                    store_transposed(from, VECTORS, last_width, to, own_bias, filters);
                else
                    store_transposed(from, VECTORS, BLOCK_X, to, own_bias, filters);
            }
        }
    }
}

// Asks for a part of what `store_block` will write, as `fetch_window` does of the input.
INLINE void fetch_output(global float *output, const Pass *pass, uint tile, uint part) {
    const uint rows = TILE_FILTERS * BLOCK_Y, each = CEIL_DIV(rows, PIXEL_TILES);
    output = output_at(output, pass->image, pass->group * GROUP_FILTERS + tile * TILE_FILTERS,
                       pass->y * OUT_WIDTH + pass->x);
    for (uint row = part * each; row < min(part * each + each, rows); row++)
        fetch_floats(output + row / BLOCK_Y * OUT_PLANE + row % BLOCK_Y * OUT_WIDTH, BLOCK_X);
}

INLINE global const float *weights_of(global const float *weights, const Pass *pass, uint tile) {
    return weights +
           (((ulong)pass->group * FILTER_TILES + tile) * PASSES + pass->channel / BLOCK_CHANNELS) * PASS_WEIGHTS;
}

kernel void blocked(global const float *restrict input, global const float *restrict weights,
                    global const float *restrict bias, global float *restrict output) {
    Vector window[WINDOW_VECTORS];
    Sums all_totals[PASSES == 1 ? 1 : BLOCK_TILES][BLOCK_Y][BLOCK_X / COLUMNS];
    for (ulong index = first_pass(get_group_id(0)), end = first_pass(get_group_id(0) + 1); index < end; index++) {
        const Pass pass = pass_at(index), next = pass_at(index + 1);
        copy_window(window, input, &pass);
        for (uint i = 0; i < pass.tiles; i++) {
            const uint tile = pass.first_tile + i;
            global const Vector *own = (global const Vector *)weights_of(weights, &pass, tile);
            global const float *ahead =
                i + 1 < pass.tiles ? weights_of(weights, &pass, tile + 1) : weights_of(weights, &next, next.first_tile);
            const uint slot = PASSES == 1 ? 0 : i;
            for (int y = 0, part = 0; y < pass.height; y++) {
                for (int x = 0; x < pass.width; x += COLUMNS, part++, ahead += TAPS * BLOCK_CHANNELS * FLOATS_AHEAD) {
                    fetch_window(input + window_origin(&next), i * PIXEL_TILES + part);
                    if (FROM_MEMORY && is_last(pass.channel))
                        fetch_output(output, &pass, tile, part);
                    convolve_tile(&all_totals[slot][y][x / COLUMNS],
                                  (const float *)window + y * STRIDE_Y * ROW_PITCH + x * STRIDE_X, own, ahead,
                                  pass.channel, pass.y + y, pass.x + x);
                }
            }
            if (is_last(pass.channel))
                store_block((const Vector *)all_totals[slot], output, bias, &pass, tile);
        }
    }
}
