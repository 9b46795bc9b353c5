// The pre-pass that splits B into heads and tails, a stage for each work-group, in the layout of tensor-steps.cl.

#include "sgemm/tensor-f16.cl"
#include "sgemm/tensor-steps.cl"

#define SPLIT_TURNS ((TILE_N * STEP / 4 + 255) / 256)

typedef struct {
    float values[TILE_N][STEP + 1];
    // As the bits of floats that are not negative, which order as those do.
    uint largest, least_weight;
} Block;

INLINE void load_block(local Block *block, Operand x) {
    const uint quads = (x.along_k ? STEP : TILE_N) / 4;
    float4 values[SPLIT_TURNS];
#pragma unroll
    for (int turn = 0; turn < SPLIT_TURNS; turn++) {
        const uint index = turn * 256 + get_local_id(0), line = index / quads, first = index % quads * 4;
        const bool inside = index < TILE_N * STEP / 4;
        values[turn] = inside ? quad_or_zero(x, x.along_k ? line : first, x.along_k ? first : line) : 0.0f;
    }
    float largest = 0.0f;
#pragma unroll
    for (int i = 0; i < 4 * SPLIT_TURNS; i++) {
        const uint index = i / 4 * 256 + get_local_id(0), line = index / quads, place = index % quads * 4 + i % 4;
        largest = fmax(largest, fabs(component(values[i / 4], i % 4)));
        if (index < TILE_N * STEP / 4)
            block->values[x.along_k ? line : place][x.along_k ? place : line] = component(values[i / 4], i % 4);
    }
#pragma unroll
    for (int mask = 1; mask < 32 * F16; mask *= 2)
        largest = fmax(largest, from_lane(largest, mask));
    if (F16 && get_local_id(0) % 32 == 0)
        atomic_max(&block->largest, as_uint(largest));
}

// Writes 16 bytes of a column's heads and 16 of its tails. It returns the weight of the whole column.
INLINE float write_piece(global uint4 *stage, local const float *values, float scale, uint col) {
    const int piece = get_local_id(0) % 8;
    uint heads[4], tails[4];
#pragma unroll
    for (int lane = 0; lane < 4; lane++) {
        local const float *first = values + k_of(F16 ? 2 * piece : piece, lane);
        const uint2 words = F16 ? split_f16((float2)(first[0], first[1]), scale) : split_tf32(*first);
        heads[lane] = words.x;
        tails[lane] = words.y;
    }
    stage += col * 8 + (piece ^ col % 8);
    stage[0] = (uint4)(heads[0], heads[1], heads[2], heads[3]);
    stage[HALF_BYTES / 16] = (uint4)(tails[0], tails[1], tails[2], tails[3]);
    float weight = weight_of(heads, 4, 1);
#pragma unroll
    for (int mask = 1; mask < 8 * F16; mask *= 2)
        weight += from_lane(weight, mask);
    return weight;
}

// Stage number `index` of B, counted so that neighbouring work-groups read neighbouring memory.
INLINE void split_stage(global uint4 *halves, local Block *block, Operand b, uint index) {
    const uint steps = steps_in(b.depth), chunks = (b.extent + TILE_WIDTH - 1) / TILE_WIDTH * CHUNKS;
    const uint step = b.along_k ? index % steps : index / chunks, chunk = b.along_k ? index / steps : index % chunks;
    b = from(b, chunk * TILE_N, step * STEP);
    halves += (((ulong)(chunk / CHUNKS) * steps + step) * CHUNKS + chunk % CHUNKS) * (STAGE_BYTES / 16);
    if (get_local_id(0) == 0) {
        block->largest = 0;
        block->least_weight = as_uint((float)STEP);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    load_block(block, b);
    barrier(CLK_LOCAL_MEM_FENCE);

    const float2 scales = scales_for(as_float(block->largest));
    float least = STEP;
#pragma unroll
    for (int first = 0; first < TILE_N; first += 32) {
        const int col = first + get_local_id(0) / 8;
        const float weight = col < TILE_N ? write_piece(halves, block->values[col], scales.x, col) : STEP;
        least = col < b.extent ? fmin(least, weight) : least;
    }
    if (F16) {
        if (get_local_id(0) % 8 == 0)
            atomic_min(&block->least_weight, as_uint(least));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0)
            *(global float2 *)(halves + 2 * HALF_BYTES / 16) =
                (float2)(scales.y, as_float(block->least_weight) - TERM_DEBT * min(b.depth, STEP));
    }
}
