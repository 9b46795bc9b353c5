// The frontier as a queue, so that a level costs only its own edges. TEAM work-items share the edges of a node.
//
// All levels are in one queue, each after the one before it. `tail` counts the nodes in it.

kernel void start(uint nodes, uint source, global int *restrict levels, global uint *restrict queue,
                  global uint *restrict tail) {
    const uint node = get_global_id(0);
    if (node < nodes)
        levels[node] = node == source ? 0 : -1;
    if (node == 0)
        queue[0] = source, *tail = 1;
}

// Gives `level` to the new targets of the nodes from `head` to `end` in the queue.
kernel void expand(uint head, uint end, int level, global const uint *restrict starts,
                   global const uint *restrict targets, global int *levels, global uint *queue, global uint *tail) {
    const size_t place = head + get_global_id(0) / TEAM;
    if (place >= end)
        return;
    const uint node = queue[place], last = starts[node + 1];
    for (uint edge = starts[node] + get_global_id(0) % TEAM; edge < last; edge += TEAM) {
        const uint target = targets[edge];
        if (atomic_cmpxchg(levels + target, -1, level) == -1)
            queue[atomic_inc(tail)] = target;
    }
}
