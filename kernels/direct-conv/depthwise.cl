// For filters that read one channel, as in depthwise layers and on images. There is little to reuse, so memory sets
// the pace: a work-item slides down a narrow strip, reads each input row once in aligned vectors, and adds it to every
// output that needs it. Neighbours share their halos through the cache, with no local memory and no barrier.
//
// Work-items are numbered through strips, planes and images alike. The host packs the weights as
// [group][block of filters][tap][filter], padded with zeros to whole blocks and to a multiple of four taps.
//
// ROWS, COLUMNS   a work-item's outputs; COLUMNS divides OUT_WIDTH
// ITEM_FILTERS    the filters that it applies to them

#include "conv/layer.cl"

#define ACROSS (OUT_WIDTH / COLUMNS)
#define DOWN ((OUT_HEIGHT + ROWS - 1) / ROWS)
#define BLOCKS ((GROUP_FILTERS + ITEM_FILTERS - 1) / ITEM_FILTERS)
#define REACH ((ROWS - 1) * STRIDE_Y + (TAPS_Y - 1) * DILATION_Y + 1)
// A row is read in vectors of LOAD, the first of which starts SKEW before the first tap.
#define LOAD COMMON_WIDTH(WIDTH, COLUMNS *STRIDE_X)
#define SKEW ((LOAD - PAD_X % LOAD) % LOAD)
#define SPAN ((SKEW + (COLUMNS - 1) * STRIDE_X + (TAPS_X - 1) * DILATION_X + LOAD) / LOAD * LOAD)

// Adds one row of taps to one row of outputs.
INLINE void add_row(float sums[ITEM_FILTERS][COLUMNS], const float *row, global const float4 *weights, int r) {
#pragma unroll
    for (int i = 0; i < TAPS_X * ITEM_FILTERS; i++) {
        const int index = r * TAPS_X * ITEM_FILTERS + i;
        const float weight = component(weights[index / 4], index % 4);
#pragma unroll
        for (int x = 0; x < COLUMNS; x++)
            sums[i % ITEM_FILTERS][x] += weight * row[SKEW + x * STRIDE_X + i / ITEM_FILTERS * DILATION_X];
    }
}

kernel void depthwise(global const float *restrict input, global const float4 *restrict weights,
                      global const float *restrict bias, global float *restrict output) {
    const uint id = get_global_id(0), block = id / ACROSS / DOWN % BLOCKS, plane = id / ACROSS / DOWN / BLOCKS;
    const uint image = plane / GROUPS, group = plane % GROUPS;
    const int y0 = id / ACROSS % DOWN * ROWS, x0 = id % ACROSS * COLUMNS;
    const int top = y0 * STRIDE_Y - PAD_Y, left = x0 * STRIDE_X - PAD_X - SKEW;
    if (image >= BATCH)
        return;
    input += plane * PLANE + (top * WIDTH + left);
    weights += (ulong)(group * BLOCKS + block) * ((TAPS + 3) / 4) * ITEM_FILTERS;

    float sums[ROWS][ITEM_FILTERS][COLUMNS] = {{{0.0f}}};
#pragma unroll
    for (int y = 0; y < REACH; y++) {
        float row[SPAN];
#pragma unroll
        for (int x = 0; x < SPAN; x += LOAD)
            read_vector(row + x, input + ((long)y * WIDTH + x), in_image(top + y, left + x), LOAD);
#pragma unroll
        for (int own = 0; own < ROWS; own++) {
            const int r = y - own * STRIDE_Y;
            if (r >= 0 && r % DILATION_Y == 0 && r / DILATION_Y < TAPS_Y)
                add_row(sums[own], row, weights, r / DILATION_Y);
        }
    }

#pragma unroll
    for (int f = 0; f < ITEM_FILTERS; f++) {
        const uint filter = group * GROUP_FILTERS + block * ITEM_FILTERS + f;
        global float *to = output_at(output, image, filter, y0 * OUT_WIDTH + x0);
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            if (y0 + y < OUT_HEIGHT && block * ITEM_FILTERS + f < GROUP_FILTERS)
                finish_vector(to + y * OUT_WIDTH, bias, filter, sums[y][f], COLUMNS);
    }
}
