// Fetching a tile of C into the L2 cache while its sums are computed, if beta is not zero. Fetching a later
// tile instead is slower.

#include "sgemm/gemm.cl"
#include "sgemm/warp.cl"

// For a tile of `rows` by `columns`, by a work-group of that size.
INLINE void warm_c(Gemm g, uint2 corner, int rows, int columns, int group) {
    const int pieces = ((C_TRANSPOSED ? rows : columns) + 31) / 32, count = pieces * (C_TRANSPOSED ? columns : rows);
#pragma unroll
    for (int first = 0; first < count * !BETA_ZERO; first += group) {
        const uint index = first + get_local_id(0), line = index / pieces, place = index % pieces * 32;
        const uint2 at = corner + (C_TRANSPOSED ? (uint2)(place, line) : (uint2)(line, place));
        if (index < count && at.x < g.m && at.y < g.n)
            warm(c_address(g, at.x, at.y));
    }
}
