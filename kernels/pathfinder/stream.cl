// The weights stream through registers. A work-item has four columns, and loads their next block of rows while it works
// on this one. Tiles are as wide as a compute unit's share of the grid, so halos can be deep and launches few. A halo's
// weights are loaded only while they can still matter.
//
// A barrier serves two rows. A work-item shows each neighbour enough to work out the nearest column's next cost too:
//
//                    neighbour | work-item
//   costs              a   b   |  x  y  z  w        shown: b, min(a, b), and the weight of c
//   first row              c   |  x  y  z  w
//   second row                 |  x  y  z  w
//
// At the grid's border a work-item is its own neighbour, which changes no minimum. The first launch starts above the
// grid with costs and weights of zero, so that every launch has whole blocks.
//
// GROUP    the work-items of a group
// BLOCK    the rows of a block, a multiple of 4
// TAIL     columns % 4. Unless it is zero, up to three words past the last weight are loaded, and not used
// PHASE    rows * columns % 4, from which each row of a block has a known alignment
// RELAY    whether one launch does all rows, with fresh halos from the neighbours after every `halo` rows

#include "pathfinder/leg.cl"
#include "pathfinder/relay.cl"

// Four weights for this row of a block, in the widest loads that its alignment allows.
// Pairs are loaded as longs, since Oclgrind crashes on joining an int2.
INLINE int4 load_quad(global const int *first, int row) {
    const int phase = (PHASE + row * TAIL) % 4;
    if (phase == 0)
        return *(global const int4 *)first;
    if (phase == 2)
        return as_int4((long2)(*(global const long *)first, *(global const long *)(first + 2)));
    const long middle = *(global const long *)(first + 1);
    return (int4)(first[0], (int)middle, (int)(middle >> 32), first[3]);
}

// The costs of the next row. If the grid ends within the four columns, the one past its end copies the last.
INLINE int4 next_row(int left, int4 cost, int right, int4 weight, bool is_last) {
    const int low = min(cost.x, cost.y), high = min(cost.z, cost.w);
    const int x = cost_of(weight.x, min(low, left)), y = cost_of(weight.y, min(low, cost.z));
    const int z = cost_of(weight.z, min(high, cost.y)), w = cost_of(weight.w, min(high, right));
    return (int4)(x, TAIL == 1 && is_last ? x : y, TAIL == 2 && is_last ? y : z, TAIL == 3 && is_last ? z : w);
}

// The costs that a launch starts from.
INLINE int4 load_costs(global const int *from, int column, int columns) {
    const int last = columns - 1;
    return (int4)(from[column], from[min(column + 1, last)], from[min(column + 2, last)], from[min(column + 3, last)]);
}

#if RELAY
kernel void stream(LEG(), global uint *mail) {
#else
kernel void stream(LEG()) {
#endif
    // What is shown to the left, and from GROUP on what is shown to the right. Two of each take turns.
    local int2 shown_costs[2][2 * GROUP];
    local int shown_weights[2][2 * GROUP];
    const int item = get_local_id(0), offset = 4 * item - halo, column = (int)get_group_id(0) * inner + offset;
    const bool is_last = column + 4 >= columns;
    const int left = item == 0 || column == 0 ? item : GROUP + item - 1;
    const int right = item == GROUP - 1 || is_last ? GROUP + item : item + 1;
    // Its weights matter while more rows than this are left.
    const int distance = column < 0 || column >= columns ? INT_MAX : max(max(-offset - 3, offset - inner + 1), 0);

    int rows_left = (end_row - first_row + BLOCK - 1) / BLOCK * BLOCK;
    const int top = end_row - rows_left;
    global const int *next = weights + ((long)top * columns + column);
    // The rows until the halos are done with.
    int leg_left = RELAY ? (rows_left - 1) % halo + 1 : rows_left;

    int4 cost = 0, coming[BLOCK];
#pragma unroll
    for (int row = 0; row < BLOCK; row++, next += columns)
        coming[row] = top + row >= 0 && leg_left > distance ? load_quad(next, row) : 0;

    bool is_stale = first_row > 0 && distance != INT_MAX;
    do {
        int4 block[BLOCK];
#pragma unroll
        for (int row = 0; row < BLOCK; row++)
            block[row] = coming[row];
        rows_left -= BLOCK, leg_left -= BLOCK;
        const bool ends_leg = RELAY && leg_left == 0 && rows_left > 0;
        leg_left = ends_leg ? halo : leg_left;
#pragma unroll
        for (int row = 0; row < BLOCK; row++, next += columns)
            coming[row] = leg_left > distance ? load_quad(next, row) : 0;

        // Here the wait for costs overlaps that for the weights.
        if (is_stale)
#if RELAY
            cost = exchange(cost, mail, (rows_left + BLOCK) / halo, offset, inner, halo, columns);
#else
            cost = load_costs(from, column, columns);
#endif
        is_stale = ends_leg;

#pragma unroll
        for (int row = 0; row < BLOCK; row += 2) {
            local int2 *costs = shown_costs[row / 2 % 2];
            local int *edge_weights = shown_weights[row / 2 % 2];
            costs[item] = (int2)(cost.x, min(cost.x, cost.y));
            costs[GROUP + item] = (int2)(cost.w, min(cost.z, cost.w));
            edge_weights[item] = block[row].x;
            edge_weights[GROUP + item] = block[row].w;
            barrier(CLK_LOCAL_MEM_FENCE);

            const int2 on_left = costs[left], on_right = costs[right];
            const int next_left = cost_of(edge_weights[left], min(on_left.y, cost.x));
            const int next_right = cost_of(edge_weights[right], min(on_right.y, cost.w));
            cost = next_row(on_left.x, cost, on_right.x, block[row], is_last);
            cost = next_row(next_left, cost, next_right, block[row + 1], is_last);
        }
    } while (rows_left > 0);

    if (distance == 0 && column + 4 <= columns)
        *(global int4 *)(to + column) = cost;
    const int tail[3] = {cost.x, cost.y, cost.z};
    for (int i = 0; i < TAIL; i++)
        if (distance == 0 && is_last)
            to[column + i] = tail[i];
}
