// Finishing sums from local memory, where they lie as they will in C, so that neighbouring work-items store neighbours.
//
// The including file first defines `Gemm`, C_TRANSPOSED, C_WIDTH and `store_runs`, as gemm.cl does.

#include "common/inline.cl"

// `copies` of a tile whose sums are to be added up, one after another. Each has `lines` of `length` neighbours in C,
// which are `pitch` floats apart. Both are multiples of four.
typedef struct {
    local float *floats;
    int copies, lines, length, pitch;
} Staged;

INLINE local float *staged_at(Staged tile, uint copy, uint line, uint place) {
    return tile.floats + (copy * tile.lines + line) * tile.pitch + place;
}

// Writes `width` neighbours as one vector, which must be aligned.
INLINE void stage_run(local float *to, const float *values, int width) {
    if (width == 4)
        *(local float4 *)to = (float4)(values[0], values[1], values[2], values[3]);
    else if (width == 2)
        *(local float2 *)to = (float2)(values[0], values[1]);
    else
        *to = values[0];
}

// As work-item `id` of `group`, for the tile of C from `corner` on.
INLINE void store_staged(Gemm g, uint2 corner, Staged tile, uint id, int group) {
    const int runs = tile.length / C_WIDTH, turns = (tile.lines * runs + group - 1) / group, batch = 32 / C_WIDTH;
#pragma unroll
    for (int first = 0; first < turns; first += batch) {
        const int count = turns - first < batch ? turns - first : batch;
        uint2 places[32];
        float sums[32];
#pragma unroll
        for (int i = 0; i < count; i++) {
            const uint index = (first + i) * group + id, place = (group % runs ? index : id) % runs * C_WIDTH;
            const uint line = group % runs ? index / runs : (first + i) * (group / runs) + id / runs;
            const bool is_spare = (first + i + 1) * group > tile.lines * runs && line >= tile.lines;
            float4 total = 0.0f;
#pragma unroll
            for (int copy = 0; copy < tile.copies; copy++) {
                local const float *from = staged_at(tile, copy, is_spare ? 0 : line, place);
                const float4 part = C_WIDTH == 4   ? *(local const float4 *)from
                                    : C_WIDTH == 2 ? (*(local const float2 *)from).xyxy
                                                   : (float4)*from;
                total = copy ? total + part : part;
            }
#pragma unroll
            for (int j = 0; j < C_WIDTH; j++)
                sums[i * C_WIDTH + j] = component(total, j);
            // A row outside any C keeps a spare work-item from storing.
            places[i * C_WIDTH] = is_spare       ? (uint2)(INT_MAX, 0)
                                  : C_TRANSPOSED ? (uint2)(place, line)
                                                 : (uint2)(line, place);
        }
        store_runs(g, corner, places, sums, count * C_WIDTH, C_WIDTH);
    }
}
