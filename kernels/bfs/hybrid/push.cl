// Top-down steps. A group keeps the nodes that it finds in a list in local memory, and goes on from there.
//
// One atomic addition gives a node both its place in the list and the count of edges before it. So a list is also a
// prefix sum, and each work-item finds its own edge by bisection, however uneven the degrees are.
//
//   before   0  3  4  9 ...                   ... pieces before    Hubs fill it from the other end. They are only
//   base     first edge, less `before`        ... node             passed on, in pieces, for all groups to share.
//
// A level is given by an atomic minimum, and a node is listed whenever its level falls. So groups need not keep in
// step: a level that is too deep, from a group that ran ahead, is corrected along with all that followed from it.
//
// MAY_PEEK   whether a level may be read while other groups change it, which OpenCL does not allow

#include "bfs/hybrid/plan.cl"

// A list's size has its nodes in the upper bits, and their edges in these.
#define EDGE_BITS 20
#define LISTED(size) ((size) >> EDGE_BITS)
#define EDGES_OF(size) ((size) & ((1 << EDGE_BITS) - 1))
// The edges or nodes that a group takes between two barriers.
#define ROUND (GROUP * ITEMS)
// The mean degree of a list above which levels are read before they are lowered.
#define HIGH_DEGREE 12

typedef struct {
    uint before[ROOM], base[ROOM];
} List;

typedef struct {
    List lists[2];
    uint sizes[2], hubs, hub_pieces, hub_edges;
    // Where the group's entries go in the queue, or past its end if they are not needed.
    uint place;
} Lists;

// The queue that a step writes. An entry is a first edge and a count of edges.
typedef struct {
    global uint2 *entries;
    uint capacity, most_edges;
    global Tally *tally;
} Queue;

// How full the list is that a group is writing.
typedef struct {
    uint size, hubs;
} Fill;

INLINE uint pieces_of(uint degree) {
    return (degree + PIECE - 1) / PIECE;
}

INLINE uint2 piece_of(uint first, uint degree, uint piece) {
    return (uint2)(first + piece * PIECE, min(degree - piece * PIECE, (uint)PIECE));
}

INLINE void clear_lists(local Lists *own) {
    if (get_local_id(0) == 0)
        own->sizes[0] = own->sizes[1] = own->hubs = own->hub_pieces = own->hub_edges = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

// What a node adds to a list's size.
INLINE uint size_of(uint degree) {
    return degree && degree <= PIECE ? (1 << EDGE_BITS) + degree : 0;
}

// Writes a node in a list that had `size` before it, or among the hubs.
INLINE void write_node(local Lists *own, uint side, uint size, uint node, uint first, uint degree) {
    local List *list = own->lists + side;
    if (degree > PIECE) {
        const uint slot = ROOM - 1 - atomic_inc(&own->hubs);
        list->before[slot] = atomic_add(&own->hub_pieces, pieces_of(degree)), list->base[slot] = node;
        atomic_add(&own->hub_edges, degree);
    } else if (degree) {
        list->before[LISTED(size)] = EDGES_OF(size), list->base[LISTED(size)] = first - EDGES_OF(size);
    }
}

INLINE void append(local Lists *own, uint side, uint node, uint first, uint degree) {
    write_node(own, side, size_of(degree) ? atomic_add(own->sizes + side, size_of(degree)) : 0, node, first, degree);
}

// Waits for the group's appending. With `restarts`, the other list is emptied.
INLINE Fill settle(local Lists *own, uint side, bool restarts) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const Fill fill = {own->sizes[side], own->hubs};
    if (restarts && get_local_id(0) == 0)
        own->sizes[!side] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    return fill;
}

INLINE bool has_room(Fill fill, uint nodes) {
    return LISTED(fill.size) + fill.hubs + nodes <= ROOM;
}

// Moves a list, whose nodes have `level`, to the queue.
INLINE void flush(Graph graph, local Lists *own, uint side, Fill fill, uint level, Queue queue) {
    local const List *list = own->lists + side;
    const uint id = get_local_id(0), listed = LISTED(fill.size);
    if (id == 0 && (fill.size || fill.hubs)) {
        const uint pieces = listed + own->hub_pieces, edges = EDGES_OF(fill.size) + own->hub_edges;
        const uint place = atomic_add(&queue.tally->queue.pieces, pieces);
        const bool is_needed = atomic_add(&queue.tally->queue.edges, edges) + edges <= queue.most_edges;
        atomic_max(&queue.tally->queue.shallowest, ~level);
        // Only a ragged queue, which is not read either, can overflow.
        own->place = is_needed && place + pieces <= queue.capacity ? place : queue.capacity;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint place = fill.size || fill.hubs ? own->place : queue.capacity;
    if (place < queue.capacity) {
#pragma unroll 1
        for (uint slot = id; slot < listed; slot += GROUP) {
            const uint before = list->before[slot];
            const uint after = slot + 1 < listed ? list->before[slot + 1] : EDGES_OF(fill.size);
            queue.entries[place + slot] = (uint2)(list->base[slot] + before, after - before);
        }
        const uint team_bits = team_bits_for(fill.hubs), team = 1 << team_bits;
        for (uint hub = id >> team_bits; hub < fill.hubs; hub += GROUP >> team_bits) {
            const uint node = list->base[ROOM - 1 - hub], at = place + listed + list->before[ROOM - 1 - hub];
            const uint first = graph.starts[node], degree = graph.starts[node + 1] - first;
#pragma unroll 1
            for (uint piece = id & (team - 1); piece < pieces_of(degree); piece += team)
                queue.entries[at + piece] = piece_of(first, degree, piece);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        own->sizes[side] = own->hubs = own->hub_pieces = own->hub_edges = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Turns `count` numbers of edges in a list into the edges.
INLINE void find_edges(local const List *list, uint size, uint *edges, uint count) {
    uint slots[ITEMS] = {0};
#pragma unroll 1
    for (uint span = LISTED(size); span > 1; span -= span / 2)
#pragma unroll
        for (uint i = 0; i < count; i++)
            slots[i] += list->before[slots[i] + span / 2] <= edges[i] ? span / 2 : 0;
#pragma unroll
    for (uint i = 0; i < count; i++)
        edges[i] += list->base[slots[i]];
}

// Follows edge number `index` of the other list. Its target's edges are looked up before it is known to be new, which
// saves a wait for memory.
INLINE void follow_one(Graph graph, local Lists *own, uint side, uint size, uint index, uint level) {
    find_edges(own->lists + !side, size, &index, 1);
    const uint target = graph.targets[index], first = graph.starts[target], end = graph.starts[target + 1];
    append(own, side, target, first, atomic_min(graph.levels + target, level) > level ? end - first : 0);
}

// Appends the nodes other than UNSEEN. All work-items add to the size, which lets a compiler make one addition of a
// warp's.
INLINE void append_all(Graph graph, local Lists *own, uint side, const uint nodes[ITEMS]) {
    uint firsts[ITEMS], ends[ITEMS], size = 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        firsts[i] = nodes[i] != UNSEEN ? graph.starts[nodes[i]] : 0;
        ends[i] = nodes[i] != UNSEEN ? graph.starts[nodes[i] + 1] : 0;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        size += size_of(ends[i] - firsts[i]);
    size = atomic_add(own->sizes + side, size);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        write_node(own, side, size, nodes[i], firsts[i], ends[i] - firsts[i]), size += size_of(ends[i] - firsts[i]);
}

// Follows a round of the edges in the other list, from number `done`.
INLINE void follow_many(Graph graph, local Lists *own, uint side, uint size, uint done, uint level) {
    const uint first = done + get_local_id(0);
    uint edges[ITEMS], nodes[ITEMS], olds[ITEMS];
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        edges[i] = first + i * GROUP;
    find_edges(own->lists + !side, size, edges, ITEMS);
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        nodes[i] = first + i * GROUP < EDGES_OF(size) ? graph.targets[edges[i]] : UNSEEN;
    // Where degrees are high, most targets have a level, and reading that is cheaper. A stale one is only too deep.
    if (MAY_PEEK && EDGES_OF(size) > HIGH_DEGREE * LISTED(size)) {
#pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            nodes[i] = nodes[i] != UNSEEN && graph.levels[nodes[i]] > level ? nodes[i] : UNSEEN;
    }
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        olds[i] = nodes[i] != UNSEEN ? atomic_min(graph.levels + nodes[i], level) : 0;
#pragma unroll
    for (uint i = 0; i < ITEMS; i++)
        nodes[i] = olds[i] > level ? nodes[i] : UNSEEN;
    append_all(graph, own, side, nodes);
}

INLINE void push(Graph graph, Plan plan, global const uint2 *entries, Queue queue, local Lists *own) {
    const uint id = get_local_id(0), group = get_group_id(0);
    const bool is_solo = plan.depth == SOLO_DEPTH;
    const uint groups = is_solo ? 1 : min((uint)get_num_groups(0), plan.edges / SHARE + 1);
    // Groups take runs of entries in turn: short ones for balance, or one each so that they seldom meet.
    const uint even = (plan.pieces + groups - 1) / groups, run = plan.depth > 1 ? even : clamp(even / 8, 1u, 32u);
    const uint share = group < groups ? (even + run - 1) / run * run : 0;
    const uint most_edges = is_solo && get_num_groups(0) > 1 ? SOLO : STINT, last = plan.level + plan.depth;

    clear_lists(own);
    // Each turn follows the edges in one list, which has `size`, and gives `level` to the nodes that go in the other.
    uint taken = 0, size = 0, side = 0, level = plan.level + 1;
    Fill fill = {0, 0};
    bool has_flushed = false, goes_on = share > 0;
    while (goes_on) {
        if (taken < share) {
            for (uint k = taken + id; k < min(share, taken + ROOM); k += GROUP) {
                const uint index = (k / run * groups + group) * run + k % run;
                const uint2 entry = index < plan.pieces ? entries[index] : 0;
                append(own, !side, UNSEEN, entry.x, entry.y);
            }
            taken += ROOM, size = settle(own, !side, false).size;
        }
        for (uint done = 0; done < EDGES_OF(size); done += ROUND) {
            const uint left = EDGES_OF(size) - done;
            if (!has_room(fill, min(left, (uint)ROUND)))
                flush(graph, own, side, fill, level, queue), has_flushed = true;
            if (left > GROUP)
                follow_many(graph, own, side, size, done, level);
            else if (id < left)
                follow_one(graph, own, side, size, done + id, level);
            fill = settle(own, side, true);
        }
        if (taken >= share) {
            goes_on = level < last && fill.size && EDGES_OF(fill.size) <= most_edges && !fill.hubs && !has_flushed;
            if (goes_on)
                level++, side = !side, size = fill.size, fill.size = 0;
        }
    }
    if (id == 0 && share > 0 && level > plan.level + 1)
        atomic_max(&queue.tally->queue.deepest, level);
    flush(graph, own, side, fill, level, queue);
}

// Queues the nodes of the frontier's level, and forgets any deeper ones.
INLINE void gather(Graph graph, Plan plan, Queue queue, local Lists *own) {
    clear_lists(own);
    Fill fill = {0, 0};
    for (uint first = get_group_id(0) * ROUND; first < graph.nodes; first += get_num_groups(0) * ROUND) {
        if (!has_room(fill, ROUND))
            flush(graph, own, 0, fill, plan.level, queue);
        uint nodes[ITEMS], levels[ITEMS];
#pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            nodes[i] = first + i * GROUP + get_local_id(0);
            levels[i] = nodes[i] < graph.nodes ? graph.levels[nodes[i]] : UNSEEN;
        }
#pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            if (levels[i] > plan.level && levels[i] != UNSEEN)
                graph.levels[nodes[i]] = UNSEEN;
            nodes[i] = levels[i] == plan.level ? nodes[i] : UNSEEN;
        }
        append_all(graph, own, 0, nodes);
        fill = settle(own, 0, false);
    }
    flush(graph, own, 0, fill, plan.level, queue);
}

// Gives the source its level and no other node any, and queues the source.
INLINE void start(Graph graph, Queue queue) {
    const uint id = get_global_id(0), items = get_global_size(0);
    const uint first = graph.starts[graph.source], degree = graph.starts[graph.source + 1] - first;
    for (uint node = id; node < graph.nodes; node += items)
        graph.levels[node] = node == graph.source ? 0 : UNSEEN;
    for (uint piece = id; piece < pieces_of(degree); piece += items)
        queue.entries[piece] = piece_of(first, degree, piece);
    if (id == 0)
        queue.tally->words = (uint4)(pieces_of(degree), degree, degree ? ~0u : 0, 0);
}
