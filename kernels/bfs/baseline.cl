// Rodinia's design: one work-item for each node, and two launches over all nodes for each level.
//
// Several work-items may store to one address in a launch, but then all store the same value and none reads it.

kernel void start(uint nodes, uint source, global int *restrict levels, global uchar *restrict is_frontier,
                  global uchar *restrict is_next, global uchar *restrict is_visited) {
    const uint node = get_global_id(0);
    if (node < nodes) {
        levels[node] = node == source ? 0 : -1;
        is_frontier[node] = is_visited[node] = node == source;
        is_next[node] = false;
    }
}

kernel void expand(uint nodes, global const uint *restrict starts, global const uint *restrict targets,
                   global int *restrict levels, global uchar *restrict is_frontier, global uchar *restrict is_next,
                   global const uchar *restrict is_visited) {
    const uint node = get_global_id(0);
    if (node >= nodes || !is_frontier[node])
        return;
    is_frontier[node] = false;
    const int level = levels[node] + 1;
    for (uint edge = starts[node], end = starts[node + 1]; edge < end; edge++) {
        const uint target = targets[edge];
        if (!is_visited[target])
            levels[target] = level, is_next[target] = true;
    }
}

kernel void advance(uint nodes, global uchar *restrict is_frontier, global uchar *restrict is_next,
                    global uchar *restrict is_visited, global uint *restrict has_grown) {
    const uint node = get_global_id(0);
    if (node < nodes && is_next[node]) {
        is_frontier[node] = is_visited[node] = true;
        is_next[node] = false;
        *has_grown = true;
    }
}
