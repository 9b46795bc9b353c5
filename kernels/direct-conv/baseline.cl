// The baseline, after the algorithm of sj_convolution (arXiv 1909.02765).
//
// A work-group of TILE_X x TILE_Y x BUCKETS covers a tile of pixels for as many filters as it has work-items. A
// work-item owns one filter and all the tile's pixels, so each weight feeds TILE_X TILE_Y multiply-adds. The input is
// staged in local memory BUCKETS channels at a time, with its halo. The host packs the weights in buckets of one
// filter for each pixel of the tile, so that neighbours read neighbours: [group][bucket][channel][y][x][filter].
//
// The grid is (tile across, tile down, image and group and block of filters).

#include "conv/layer.cl"

#define BUCKET (TILE_X * TILE_Y)
#define BLOCK (BUCKET * BUCKETS)
#define BLOCKS ((GROUP_FILTERS + BLOCK - 1) / BLOCK)
#define PATCH_Y ((TILE_Y - 1) * STRIDE_Y + (TAPS_Y - 1) * DILATION_Y + 1)
#define PATCH_X ((TILE_X - 1) * STRIDE_X + (TAPS_X - 1) * DILATION_X + 1)

kernel __attribute__((reqd_work_group_size(TILE_X, TILE_Y, BUCKETS))) void
baseline(global const float *restrict input, global const float *restrict weights, global const float *restrict bias,
         global float *restrict output) {
    local float patch[BUCKETS][PATCH_Y][PATCH_X];
    const uint block = get_group_id(2) % BLOCKS, group = get_group_id(2) / BLOCKS % GROUPS;
    const uint image = get_group_id(2) / BLOCKS / GROUPS, bucket = get_local_id(2);
    const uint member = get_local_id(1) * TILE_X + get_local_id(0), filter = block * BLOCK + bucket * BUCKET + member;
    const int y0 = get_group_id(1) * TILE_Y, x0 = get_group_id(0) * TILE_X;
    weights += (ulong)((group * BLOCKS + block) * BUCKETS + bucket) * GROUP_CHANNELS * TAPS * BUCKET + member;

    float sums[TILE_Y][TILE_X] = {{0.0f}};
    for (int c0 = 0; c0 < GROUP_CHANNELS; c0 += BUCKETS) {
        for (int i = member; i < PATCH_Y * PATCH_X && c0 + bucket < GROUP_CHANNELS; i += BUCKET)
            patch[bucket][i / PATCH_X][i % PATCH_X] =
                input_at(input, image, group * GROUP_CHANNELS + c0 + bucket, y0 * STRIDE_Y - PAD_Y + i / PATCH_X,
                         x0 * STRIDE_X - PAD_X + i % PATCH_X);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int c = 0; c < (GROUP_CHANNELS % BUCKETS ? min(BUCKETS, GROUP_CHANNELS - c0) : BUCKETS); c++) {
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) {
                const float weight = weights[((ulong)(c0 + c) * TAPS + tap) * BUCKET];
                const int top = tap / TAPS_X * DILATION_Y, left = tap % TAPS_X * DILATION_X;
#pragma unroll
                for (int i = 0; i < BUCKET; i++)
                    sums[i / TILE_X][i % TILE_X] +=
                        weight * patch[c][top + i / TILE_X * STRIDE_Y][left + i % TILE_X * STRIDE_X];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < BUCKET; i++) {
        const int y = y0 + i / TILE_X, x = x0 + i % TILE_X;
        if (filter < GROUP_FILTERS && y < OUT_HEIGHT && x < OUT_WIDTH)
            finish(output, bias, image, group * GROUP_FILTERS + filter, y * OUT_WIDTH + x,
                   sums[i / TILE_X][i % TILE_X]);
    }
}
