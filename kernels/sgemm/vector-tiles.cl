// Moving tiles four floats at a time, for rungs 6 and 7. Their layout and their product are in fragments.cl.
//
// GROUP         the work-items in a group, which is one-dimensional
// WHOLE_TILES   1 if the tiles divide the problem, so that no load needs a test

#include "sgemm/fragments.cl"
#include "sgemm/gemm.cl"

// The float4 of a tile that one work-item moves.
#define SHARE(width) (((width)*TILE_K / 4 + GROUP - 1) / GROUP)

// Whether a quad lies along k, and is transposed on its way to local memory. If it could not be read as one vector,
// four work-items side by side read it faster.
INLINE bool is_transposed(Operand x) {
    return x.along_k && x.aligned;
}

// Where quad number `index` of a tile starts, as (outer, k). Along k, work-items read at least 32 bytes together. All
// sizes are powers of two, so a work-item's later quads lie at fixed distances from its first.
INLINE uint2 quad_position(Operand x, uint width, uint index) {
    return is_transposed(x) ? (uint2)(index / 2 % width, index / 2 / width * 8 + index % 2 * 4)
           : x.along_k      ? (uint2)(index / TILE_K * 4, index % TILE_K)
                            : (uint2)(index % (width / 4) * 4, index / (width / 4));
}

INLINE float4 read_quad(Operand x, int outer, int k) {
    if (x.along_k && !x.aligned)
        return (float4)(element_or_zero(x, outer, k), element_or_zero(x, outer + 1, k),
                        element_or_zero(x, outer + 2, k), element_or_zero(x, outer + 3, k));
    return WHOLE_TILES ? quad(x, outer, k) : quad_or_zero(x, outer, k);
}

// A work-item's place in an operand and in its local tile.
typedef struct {
    Operand source;
    uint slot; // in floats
    bool idle; // if the tile has fewer quads than the group has work-items
} Mover;

INLINE Mover mover(Operand x, uint width, uint outer0) {
    const uint2 at = quad_position(x, width, get_local_id(0));
    const bool idle = width * TILE_K / 4 < GROUP && get_local_id(0) >= width * TILE_K / 4;
    return (Mover){from(x, outer0 + at.x, at.y), at.y * PITCH(width) * 4 + at.x, idle};
}

// Loads this work-item's share of the next tile into registers.
INLINE void fetch(float4 *quads, uint width, Mover *m) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = quad_position(m->source, width, turn * GROUP);
        if (!m->idle)
            quads[turn] = read_quad(m->source, at.x, at.y);
    }
    m->source = from(m->source, 0, TILE_K);
}

// Stores that share in local memory.
INLINE void stash(local float4 *tile, uint width, const Mover *m, const float4 *quads) {
#pragma unroll
    for (int turn = 0; turn < SHARE(width); turn++) {
        const uint2 at = quad_position(m->source, width, turn * GROUP);
        local float *to = (local float *)tile + m->slot + at.y * PITCH(width) * 4 + at.x;
        if (!m->idle && is_transposed(m->source)) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                to[i * PITCH(width) * 4] = component(quads[turn], i);
        } else if (!m->idle) {
            *(local float4 *)to = quads[turn];
        }
    }
}

INLINE void store_blocks(Gemm g, uint row0, uint col0, Blocks own, float sums[ITEM_M][ITEM_N]) {
#pragma unroll
    for (int r = 0; r < ITEM_M; r++)
#pragma unroll
        for (int s = 0; s < ITEM_N; s += 4)
            store_quad(g, row0 + 4 * (own.y + r / 4 * own.y_step) + r % 4, col0 + 4 * (own.x + s / 4 * own.x_step),
                       (float4)(sums[r][s], sums[r][s + 1], sums[r][s + 2], sums[r][s + 3]));
}
