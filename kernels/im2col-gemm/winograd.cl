// The two ends of Winograd's F(4 x 4, 3 x 3), in the form of Lavin and Gray (arXiv 1509.09308), with the points 0, 1,
// -1, 2, -2 and infinity. A tile of 4 x 4 outputs takes 36 products for each channel in place of 144.
//
// `spread` turns each tile's 6 x 6 inputs into one element of 36 matrices: [group][point][channel][tile]. A GEMM
// multiplies each by the weights, which the host has transformed, into [group][point][filter][tile]. `collect` turns
// those into outputs. A launch has a chunk of `count` tiles from `first` on, which may run past the last.
//
// The grid is (tile of the chunk, channel or filter).

#include "conv/layer.cl"

#define ACROSS ((OUT_WIDTH + 3) / 4)
#define DOWN ((OUT_HEIGHT + 3) / 4)

typedef struct {
    uint image;
    int y, x;
} Tile;

INLINE Tile tile_at(uint index) {
    return (Tile){index / ACROSS / DOWN, index / ACROSS % DOWN * 4, index % ACROSS * 4};
}

// Replaces six inputs, `gap` apart, by their transform.
INLINE void spread_line(float *v, int gap) {
    const float a = v[0], b = v[gap], c = v[2 * gap], d = v[3 * gap], e = v[4 * gap], f = v[5 * gap];
    v[0] = 4.0f * (a - c) + (e - c);
    v[gap] = (e - 4.0f * c) + (d - 4.0f * b);
    v[2 * gap] = (e - 4.0f * c) - (d - 4.0f * b);
    v[3 * gap] = (e - c) + 2.0f * (d - b);
    v[4 * gap] = (e - c) - 2.0f * (d - b);
    v[5 * gap] = 4.0f * (b - d) + (f - d);
}

// Replaces the first four of six products, `gap` apart, by outputs.
INLINE void collect_line(float *v, int gap) {
    const float near_sum = v[gap] + v[2 * gap], near_difference = v[gap] - v[2 * gap];
    const float far_sum = v[3 * gap] + v[4 * gap], far_difference = v[3 * gap] - v[4 * gap];
    v[0] += near_sum + far_sum;
    v[gap] = near_difference + 2.0f * far_difference;
    v[2 * gap] = near_sum + 4.0f * far_sum;
    v[3 * gap] = near_difference + 8.0f * far_difference + v[5 * gap];
}

// Where point 0 of this work-item lies, in matrices of `rows` rows. The other points are `rows * count` apart.
INLINE ulong first_point(uint rows, uint count) {
    return (get_global_id(1) / rows * 36 * rows + get_global_id(1) % rows) * count + get_global_id(0);
}

kernel void spread(global const float *restrict input, global float *restrict points, uint first, uint count) {
    const Tile tile = tile_at(first + get_global_id(0));
    if (get_global_id(0) >= count)
        return;
    float v[36];
#pragma unroll
    for (int i = 0; i < 36; i++)
        v[i] = input_at(input, min(tile.image, BATCH - 1u), get_global_id(1), tile.y - PAD_Y + i / 6,
                        tile.x - PAD_X + i % 6);
#pragma unroll
    for (int i = 0; i < 12; i++)
        spread_line(i < 6 ? v + i : v + i % 6 * 6, i < 6 ? 6 : 1);
    points += first_point(GROUP_CHANNELS, count);
#pragma unroll
    for (int i = 0; i < 36; i++)
        points[(ulong)i * GROUP_CHANNELS * count] = v[i];
}

kernel void collect(global const float *restrict points, global const float *restrict bias,
                    global float *restrict output, uint first, uint count) {
    const Tile tile = tile_at(first + get_global_id(0));
    const uint filter = get_global_id(1), width = COMMON_WIDTH(OUT_WIDTH, 4);
    if (get_global_id(0) >= count || tile.image >= BATCH)
        return;
    float v[36];
    points += first_point(GROUP_FILTERS, count);
#pragma unroll
    for (int i = 0; i < 36; i++)
        v[i] = points[(ulong)i * GROUP_FILTERS * count];
#pragma unroll
    for (int i = 0; i < 10; i++)
        collect_line(i < 6 ? v + i : v + i % 6 * 6, i < 6 ? 6 : 1);
#pragma unroll
    for (int i = 0; i < 16; i += width) {
        const int y = tile.y + i / 4, x = tile.x + i % 4;
        if (y < OUT_HEIGHT && x < OUT_WIDTH)
            finish_vector(output_at(output, tile.image, filter, y * OUT_WIDTH + x), bias, filter, v + i / 4 * 6 + i % 4,
                          width);
    }
}
