// For GPUs: a work-item keeps a strip of one output row, for several filters, in registers.
//
// One row of the strip's input window, read once, serves all the taps of that row and all the filters. Strips are
// numbered through rows and images alike, so small images fill a work-group as well as large ones do. A few channels of
// the strips' windows and of the weights are in local memory, while the next ones are on their way to registers.
// The host packs the weights as [group][block of filters][channel][y][x][filter], padded with zeros.
//
// The grid is (block of strips, block of filters, group and slice).
//
// STRIP, ITEM_FILTERS   the pixels and filters of a work-item
// STRIPS, TEAMS         a work-group has TEAMS work-items, with different filters, on each of its STRIPS strips
// BAND                  the rows of a filter that are taken at once. Unless that is all, a band counts as a channel
// STEP                  the channels in local memory
// BUFFERS               the copies of those, 1 or 2; with two, a step has one barrier
// SLICE_STEPS           the steps in a slice

#include "conv/layer.cl"

#define GROUP (STRIPS * TEAMS)
#define BLOCK (TEAMS * ITEM_FILTERS)
#define ROW_STRIPS ((OUT_WIDTH + STRIP - 1) / STRIP)
#define BANDS (TAPS_Y / BAND)
#define STEPS (SLICES * SLICE_STEPS)
// The inputs in a row of a window. Rows are an odd number of float4 apart, which spreads them over the banks.
#define SPAN ((STRIP - 1) * STRIDE_X + (TAPS_X - 1) * DILATION_X + 1)
#define PITCH ((SPAN + 3) / 4 | 1)
// A work-item's share of one channel's windows, and of one step's weights in float4.
#define WINDOW_SHARE ((BAND * STRIPS * SPAN + GROUP - 1) / GROUP)
#define WEIGHT_QUADS (STEP * BAND * TAPS_X * BLOCK / 4)
#define WEIGHT_SHARE ((WEIGHT_QUADS + GROUP - 1) / GROUP)

typedef struct {
    uint image;
    int y, x;
} Strip;

INLINE Strip strip_in_block(uint index) {
    const uint strip = get_group_id(0) * STRIPS + index;
    return (Strip){strip / ROW_STRIPS / OUT_HEIGHT, strip / ROW_STRIPS % OUT_HEIGHT, strip % ROW_STRIPS * STRIP};
}

// Where a value of the windows lies in the first band of a channel, counted from the block's first image. Its row is
// outside the image for every band if it is not there at all.
typedef struct {
    int offset, y;
} Source;

INLINE Source window_source(uint index) {
    const Strip strip = strip_in_block(index / SPAN % STRIPS);
    const int r = index / SPAN / STRIPS;
    const int y = strip.y * STRIDE_Y - PAD_Y + r * DILATION_Y, x = strip.x * STRIDE_X - PAD_X + index % SPAN;
    const bool present = r < BAND && strip.image < BATCH && in_image(BANDS > 1 ? 0 : y, x);
    const int offset = (int)((strip.image - strip_in_block(0).image) * CHANNELS * PLANE) + y * WIDTH + x;
    return (Source){present ? offset : -1, present ? y : HEIGHT};
}

// With one band, the offset alone tells, which saves a register.
INLINE bool is_inside(Source source, int down) {
    return BANDS > 1 ? (uint)(source.y + down) < HEIGHT : source.offset >= 0;
}

typedef struct {
    float windows[STEP][WINDOW_SHARE];
    float4 weights[WEIGHT_SHARE];
} Share;

INLINE void fetch(Share *share, global const float *input, const Source *sources, global const float4 *weights,
                  int step) {
#pragma unroll
    for (int c = 0; c < STEP; c++) {
        const uint band = step * STEP + c, down = band % BANDS * BAND * DILATION_Y;
        const bool present = (GROUP_CHANNELS * BANDS == STEPS * STEP) | (band < GROUP_CHANNELS * BANDS);
        global const float *first = input + (band / BANDS * PLANE + down * WIDTH);
#pragma unroll
        for (int i = 0; i < WINDOW_SHARE; i++)
            share->windows[c][i] = present && is_inside(sources[i], down) ? first[sources[i].offset] : 0.0f;
    }
#pragma unroll
    for (int i = 0; i < WEIGHT_SHARE; i++)
        share->weights[i] =
            weights[(ulong)step * WEIGHT_QUADS + min(i * GROUP + (uint)get_local_id(0), WEIGHT_QUADS - 1u)];
}

INLINE void stash(const Share *share, local float *windows, local float4 *taps) {
#pragma unroll
    for (int i = 0; i < WINDOW_SHARE; i++) {
        const uint index = i * GROUP + get_local_id(0);
#pragma unroll
        for (int c = 0; c < STEP; c++)
            if (index < BAND * STRIPS * SPAN)
                windows[(c * BAND * STRIPS + index / SPAN) * PITCH * 4 + index % SPAN] = share->windows[c][i];
    }
#pragma unroll
    for (int i = 0; i < WEIGHT_SHARE; i++)
        if (i * GROUP + get_local_id(0) < WEIGHT_QUADS)
            taps[i * GROUP + get_local_id(0)] = share->weights[i];
}

// A row of a work-item's window, and one tap of each of its filters.
typedef struct {
    float window[SPAN], taps[ITEM_FILTERS];
} Fragments;

// Adds the taps of column `s`. Going to and fro, each multiply-add shares an operand with the one before.
INLINE void accumulate(float sums[ITEM_FILTERS][STRIP], const Fragments *own, int s) {
#pragma unroll
    for (int i = 0; i < STRIP * ITEM_FILTERS; i++) {
        const int f = i / STRIP, x = f % 2 ? STRIP - 1 - i % STRIP : i % STRIP;
        sums[f][x] += own->taps[f] * own->window[x * STRIDE_X + s * DILATION_X];
    }
}

// Reads each tap of a row while the one before is multiplied. The last is left in `now`.
INLINE void add_row(float sums[ITEM_FILTERS][STRIP], Fragments *now, local const float *window,
                    local const float *taps) {
#pragma unroll
    for (int s = 0; s < TAPS_X; s++) {
        Fragments next;
#pragma unroll
        for (int x = 0; x < SPAN; x++)
            next.window[x] = s == 0 ? window[x] : now->window[x];
#pragma unroll
        for (int f = 0; f < ITEM_FILTERS; f++)
            next.taps[f] = taps[s * BLOCK + f];
        accumulate(sums, now, (s + TAPS_X - 1) % TAPS_X);
        // Mesa 25.0 compiles an assignment of the whole struct wrongly.
#pragma unroll
        for (int x = 0; x < SPAN; x++)
            now->window[x] = next.window[x];
#pragma unroll
        for (int f = 0; f < ITEM_FILTERS; f++)
            now->taps[f] = next.taps[f];
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void register_tile(global const float *restrict input,
                                                                             global const float4 *restrict weights,
                                                                             global const float *restrict bias,
                                                                             global float *restrict output) {
    local float4 windows[BUFFERS][STEP * BAND * STRIPS * PITCH], taps[BUFFERS][WEIGHT_QUADS];
    // Neighbours in pairs share a strip, and alternate ones a team, which NVIDIA's local memory serves fastest.
    const uint id = get_local_id(0), pair = TEAMS > 1 ? 2 : 1;
    const uint own = id / pair % STRIPS, team = id / pair / STRIPS * pair + id % pair;
    const uint block = get_group_id(1), group = (uint)get_group_id(2) / SLICES;
    const uint slice = (uint)get_group_id(2) % SLICES, first = slice * SLICE_STEPS;
    input += ((ulong)strip_in_block(0).image * CHANNELS + group * GROUP_CHANNELS) * PLANE;
    weights += (ulong)(group * get_num_groups(1) + block) * STEPS * WEIGHT_QUADS;

    Source sources[WINDOW_SHARE];
#pragma unroll
    for (int i = 0; i < WINDOW_SHARE; i++)
        sources[i] = window_source(i * GROUP + id);

    float sums[ITEM_FILTERS][STRIP] = {{0.0f}};
    Share share;
    Fragments fragments = {{0.0f}};
    fetch(&share, input, sources, weights, first);
#pragma unroll 1
    for (int step = 0; step < SLICE_STEPS; step++) {
        stash(&share, (local float *)windows[step % BUFFERS], taps[step % BUFFERS]);
        if (step + 1 < SLICE_STEPS)
            fetch(&share, input, sources, weights, first + step + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll UNROLL
        for (int row = 0; row < STEP * BAND; row++)
            add_row(sums, &fragments, (local const float *)&windows[step % BUFFERS][(row * STRIPS + own) * PITCH],
                    (local const float *)taps[step % BUFFERS] + row * TAPS_X * BLOCK + team * ITEM_FILTERS);
        if (BUFFERS == 1)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    accumulate(sums, &fragments, TAPS_X - 1);

    const Strip strip = strip_in_block(own);
    const int width = COMMON_WIDTH(STRIP, OUT_WIDTH);
#pragma unroll
    for (int f = 0; f < ITEM_FILTERS; f++) {
        const uint within = block * BLOCK + team * ITEM_FILTERS + f, filter = group * GROUP_FILTERS + within;
        global float *to = output_at(output + slice * OUTPUT_LEN, strip.image, filter, strip.y * OUT_WIDTH + strip.x);
#pragma unroll
        for (int x = 0; x < STRIP; x += width)
            if (strip.image < BATCH && within < GROUP_FILTERS && strip.x + x < OUT_WIDTH)
                finish_vector(to + x, bias, filter, &sums[f][x], width);
    }
}
