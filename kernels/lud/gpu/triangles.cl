// Factoring the block of 32 x 32 on the diagonal, and solving lines with it, in a tile in local memory.
//
// Row k of a triangle has the reciprocal of a factor's diagonal at k, and after it the rest of row k of U, or of column
// k of L. The lines of one factor are solved with the triangle of the other. One warp makes both triangles, a band of 8
// rows at a time, and the warps that solve follow it band by band.

#include "lud/gpu/lines.cl"
#include "sgemm/warp.cl"

#define BAND 8
#define BANDS (DEPTH / BAND)

// A hardware barrier for each band, among that many work-items. The turns at the tensor cores have the lower numbers.
INLINE void band_signal(uint band, uint team) {
    __asm__ volatile("barrier.arrive %0, %1;" ::"r"(3 + band), "r"(team) : "memory");
}

INLINE void band_wait(uint band, uint team) {
    __asm__ volatile("barrier.sync %0, %1;" ::"r"(3 + band), "r"(team) : "memory");
}

// A work-item solves a line whose values are `stride` apart, and keeps them in `x`. `team` counts the work-items
// that make the triangle or follow it, and is 0 if it is complete.
INLINE void solve_line(float *x, local float *line, int stride, local const Line *triangle, uint team) {
    if (stride == 1)
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            x[k] = component(((local const float4 *)line)[k / 4], k % 4);
    else
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            x[k] = line[k * stride];
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        if (k % BAND == 0 && team > 0)
            band_wait(k / BAND, team);
        x[k] *= component(triangle[k].quads[k / 4], k % 4);
#pragma unroll
        for (int j = k + 1; j < DEPTH; j++)
            x[j] = fma(-x[k], component(triangle[k].quads[j / 4], j % 4), x[j]);
    }
    if (stride == 1)
#pragma unroll
        for (int k = 0; k < DEPTH; k += 4)
            ((local float4 *)line)[k / 4] = (float4)(x[k], x[k + 1], x[k + 2], x[k + 3]);
    else
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            line[k * stride] = x[k];
}

// For magnitudes from 2^-126 to 2^126.
INLINE float reciprocal_of(float value) {
    __asm__("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

// Lane 4 y + x has every eighth row of the block from y on, and every fourth column from x on. A column of L is divided
// by its pivot only when it is stored.
typedef float Block[BANDS][DEPTH / 4];

// Takes the reciprocal of pivot k, and gives that of the next. Finished rows and columns get zeros for factors.
INLINE float eliminate(Block block, float reciprocal, int k, int y, int x) {
    const int top = k / BAND, left = k / 4, next = k + 1;
    float down[BANDS], across[DEPTH / 4];
#pragma unroll
    for (int i = 0; i < BANDS; i++)
        if (i >= next / BAND) {
            down[i] = of_lane(block[i][left], y * 4 + k % 4) * reciprocal;
            down[i] = i > top || y > k % BAND ? down[i] : 0.0f;
        }
#pragma unroll
    for (int j = 0; j < DEPTH / 4; j++)
        if (j >= next / 4)
            across[j] = of_lane(j > left || x > k % 4 ? block[top][j] : 0.0f, k % BAND * 4 + x);
#pragma unroll
    for (int j = 0; j < DEPTH / 4; j++)
#pragma unroll
        for (int i = 0; i < BANDS; i++)
            if (i >= next / BAND && j >= next / 4)
                block[i][j] = fma(-down[i], across[j], block[i][j]);
    return reciprocal_of(of_lane(block[next / BAND][next / 4], next % BAND * 4 + next % 4));
}

// One warp factors the block at `corner`, as far as the band that reaches row `count`. The test of that also keeps the
// compiler from putting off the signals.
INLINE void factor_block(local float *corner, int pitch, uint count, local Line *lower, local Line *upper, uint team) {
    const int y = get_local_id(0) % 32 / 4, x = get_local_id(0) % 4, line = sizeof(Line) / sizeof(float);
    local float *own = corner + y * pitch + x, *in_lower = lower[x].values + y, *in_upper = upper[y].values + x;
    Block block;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        block[i / 8][i % 8] = own[i / 8 * BAND * pitch + i % 8 * 4];
    float reciprocal = reciprocal_of(*corner);
#pragma unroll
    for (int band = 0; band < BANDS; band++) {
        if (band * BAND < count) {
            float reciprocals[2];
#pragma unroll
            for (int k = 0; k < BAND; k++) {
                reciprocals[k / 4] = k % 4 == 0 || x == k % 4 ? reciprocal : reciprocals[k / 4];
                if (band * BAND + k < DEPTH - 1)
                    reciprocal = eliminate(block, reciprocal, band * BAND + k, y, x);
            }
#pragma unroll
            for (int index = 0; index < DEPTH; index++) {
                const int i = index / 8, j = index % 8;
                if ((i < j / 2 ? i : j / 2) != band)
                    continue;
                const bool is_pivot = i == j / 2 && y == x + j % 2 * 4;
                const bool is_lower = i > j / 2 || (i == j / 2 && y > x + j % 2 * 4);
                const float value = is_lower ? block[i][j] * reciprocals[j % 2] : block[i][j];
                own[i * BAND * pitch + j * 4] = value;
                if (j / 2 == band)
                    in_lower[j * 4 * line + i * BAND] = is_pivot ? 1.0f : value;
                if (i == band)
                    in_upper[i * BAND * line + j * 4] = is_pivot ? reciprocals[j % 2] : value;
            }
        }
        band_signal(band, team);
    }
}
