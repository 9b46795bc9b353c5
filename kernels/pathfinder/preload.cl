// The baseline's tiles, but a work-item asks for all its weights before the first row, so a launch waits for memory
// once. Two rows of local memory take turns, which leaves one barrier a row.
//
// GROUP   the work-items of a group, and so the columns of a tile with its halos
// DEPTH   the most rows of a launch

#include "pathfinder/leg.cl"

kernel void preload(LEG()) {
    local int costs[2][GROUP];
    const int item = get_local_id(0), column = (int)get_group_id(0) * inner - halo + item;
    const int nearest = clamp(column, 0, columns - 1);
    const int left = column > 0 ? max(item - 1, 0) : item;
    const int right = column < columns - 1 ? min(item + 1, GROUP - 1) : item;

    int cost = from[nearest], weight[DEPTH];
#pragma unroll
    for (int step = 0; step < DEPTH; step++)
        weight[step] = weights[(size_t)min(first_row + step, end_row - 1) * columns + nearest];
#pragma unroll
    for (int step = 0; step < DEPTH; step++) {
        local int *above = costs[step % 2];
        above[item] = cost;
        barrier(CLK_LOCAL_MEM_FENCE);
        const int below = cost_of(weight[step], min(min(above[left], cost), above[right]));
        cost = first_row + step < end_row ? below : cost;
    }
    if (column < columns && item >= halo && item < halo + inner)
        to[column] = cost;
}
