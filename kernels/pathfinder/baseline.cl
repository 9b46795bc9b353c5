// Rodinia's design: a work-item for each column of a tile, the costs in local memory, and two barriers a row. Each
// weight is loaded when its row comes, so every row waits for memory.
//
// GROUP   the work-items of a group, and so the columns of a tile with its halos

#include "pathfinder/leg.cl"

kernel void baseline(LEG(restrict)) {
    local int above[GROUP], below[GROUP];
    const int item = get_local_id(0), column = (int)get_group_id(0) * inner - halo + item;
    const bool is_on_grid = column >= 0 && column < columns;
    const int left = column > 0 ? item - 1 : item, right = column < columns - 1 ? item + 1 : item;

    if (is_on_grid)
        above[item] = from[column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = first_row; row < end_row; row++) {
        const int spoilt = row - first_row + 1;
        const bool is_right = is_on_grid && item >= spoilt && item < GROUP - spoilt;
        if (is_right)
            below[item] = weights[(size_t)row * columns + column] + min(min(above[left], above[item]), above[right]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_right)
            above[item] = below[item];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (is_on_grid && item >= halo && item < halo + inner)
        to[column] = above[item];
}
