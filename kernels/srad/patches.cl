// A step in one launch that reads J once and writes it once. Each work-item takes a patch (patch.cl), so most
// coefficients are computed once and none leaves the registers. A group's patches make a tile, whose overlaps meet in
// the first cache. The groups take the tiles in turn, and there are no more of them than fill the device, so that the
// sums which they leave for the next q0 are few.
//
// GROUP    see sums.cl
// HEIGHT   see patch.cl
// across   a tile's row has 2^across patches

#define SPACE global
// The whole patch is asked for at once. Loads between the rows would each make the others wait.
#define AHEAD (HEIGHT + 1)

#include "srad/patch.cl"
#include "srad/sums.cl"

// Opens this work-item's patch in the tile of a turn. One that is beyond the picture gets one at its edge, and `false`.
INLINE bool open_turn(Patch *patch, global const float *j, uint rows, uint columns, uint pitch, uint across,
                      uint2 tiles, uint backwards, uint turn) {
    const uint id = get_local_id(0), tile = abs_diff(backwards * (tiles.x * tiles.y - 1), turn);
    const uint row = (tile / tiles.x * (GROUP >> across) + (id >> across)) * HEIGHT;
    const uint column = ((tile % tiles.x << across) + (id & ((1 << across) - 1))) * 4;
    const uint y = min(row, rows - 1), x = min(column, pitch - 4);
    open_patch(patch, j + (y * pitch + x), pitch, y, x, rows, columns);
    return row < rows && column < columns;
}

kernel void diffuse(STEP, uint across, uint tiles_down, uint tiles_along) {
    local Tally tally;
    const uint2 tiles = (uint2)(tiles_along, tiles_down);
    uint turn = get_group_id(0);
    Patch patch;
    // The first patch is on its way while the sums are.
    bool is_inside = open_turn(&patch, j, rows, columns, pitch, across, tiles, backwards, turn);
    const Law law = law_of(collect_sums(&tally, squares), share, *mean);
    float sum = 0.0f;
    while (true) {
        const int rows_left = is_inside ? patch.rows_left : 0;
        global float *first = next_j + (patch.rows_before * pitch + patch.columns_before);
#pragma unroll
        for (int y = 0; y < HEIGHT; y++) {
            const float4 next = next_row(&patch, y, law, rate);
            sum += y < rows_left ? dot(next, next) : 0.0f;
            if (y < rows_left)
                *(global float4 *)(first + y * pitch) = next;
        }
        turn += get_num_groups(0);
        if (turn >= tiles.x * tiles.y)
            break;
        is_inside = open_turn(&patch, j, rows, columns, pitch, across, tiles, backwards, turn);
    }
    leave_sum(&tally, sum, next_squares);
}
