// A layer as the tensor kernels see it: a product whose rows are output pixels and whose columns are filters.
//
// WHOLE_TILES   1 if the tiles divide a group's filters
//
// The grid is (tile, 1, group and slice). The host packs the plain weights as [group][tile of filters][term][filter].

#include "im2col-gemm/gather.cl"
#include "sgemm/warp-products.cl"

#define C_TRANSPOSED 1
#define C_WIDTH COMMON_WIDTH(OUT_PLANE, 4)
#define ALL_STEPS (SLICES * SLICE_STEPS)

typedef struct {
    global const float *input, *weights, *bias;
    global float *output;
} Gemm;

// Where tile number `across` of this group's filters starts, counted in steps.
INLINE ulong first_step(uint across, uint width) {
    return ((ulong)own_group() * ((GROUP_FILTERS + width - 1) / width) + across) * ALL_STEPS +
           own_slice() * SLICE_STEPS;
}

// Its plain weights, which are padded with zeros.
INLINE Operand filter_tile(Gemm g, uint across, uint width) {
    return (Operand){g.weights + first_step(across, width) * DEPTH * width, width, width, INT_MAX, false, true};
}

// This lane's terms of a step, for `run` neighbouring pixels. Each pixel's quads are `gap` apart.
INLINE void gather_quads(float4 *quads, int gap, Window window, uint step, int run) {
    float values[DEPTH];
    gather(values, window, step, k_of(0, get_local_id(0) % 4), DEPTH / 4, k_of(1, 0), k_of(4, 0), run);
#pragma unroll
    for (int i = 0; i < DEPTH / 16 * run; i++) {
        const float *first = values + i / run * 4 * run + i % run;
        quads[i / run * gap + i % run] = (float4)(first[0], first[run], first[2 * run], first[3 * run]);
    }
}

INLINE void store_runs(Gemm g, uint2 corner, const uint2 *places, const float *sums, int count, int width) {
#pragma unroll
    for (int i = 0; i < count; i += width) {
        const uint2 at = corner + places[i];
        global float *to = column_output(g.output, at.x) + corner.y * OUT_PLANE;
        if (at.x < COLUMNS && (WHOLE_TILES | (at.y < GROUP_FILTERS)))
            finish_vector(to + places[i].y * OUT_PLANE, g.bias, own_group() * GROUP_FILTERS + at.y, sums + i, width);
    }
}
