// Copying a tile to local memory one float at a time, for rungs 3 to 5.
//
// GROUP    the work-items in a group, which is one-dimensional
// TILE_K   the depth of a tile

#include "sgemm/gemm.cl"

// Copies `width` x TILE_K elements in the order they have in memory. Element (outer, k) of the tile goes to
// tile[outer * outer_step + k * k_step].
INLINE void copy_tile(local float *tile, int outer_step, int k_step, int width, Operand x, uint outer0, uint k0) {
#pragma unroll
    for (int first = 0; first < width * TILE_K; first += GROUP) {
        const uint index = first + get_local_id(0);
        const uint outer = x.along_k ? index / TILE_K : index % width;
        const uint k = x.along_k ? index % TILE_K : index / width;
        if (width * TILE_K % GROUP == 0 || index < width * TILE_K)
            tile[outer * outer_step + k * k_step] = element_or_zero(x, outer0 + outer, k0 + k);
    }
}
