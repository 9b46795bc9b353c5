// For CPUs. One core walks through a queue with no atomics, level after level, while the frontier is small. It hands a
// large one to all cores: top-down (`push`), or bottom-up (`pull`) if that has fewer edges to look at.
//
// The host launches `walk`, reads what that asks for, launches it, and so on. Visited nodes are a bitmap, which fits a
// core's cache when the levels do not. Groups have one work-item.
//
// alpha   how many times cheaper it is to pull an edge than to push it; with 0, nothing is pulled
// few     fewer edges than these are never pulled
// solo    the most edges of a level that one core pushes alone

#include "bfs/bitmap.cl"

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define FETCH_AHEAD(address) __builtin_prefetch(address)
#else
#define FETCH_AHEAD(address)
#endif

// How many nodes ahead in the queue edges are asked for.
#define AHEAD 12
// Most edges of a node with more than these lead to visited nodes, so a branch is predicted well.
#define MANY_EDGES 16
// The targets that `push` collects before it claims them.
#define BATCH 256

enum { DONE, PUSH, PULL };

typedef struct {
    // What the cores are to do, or have just done.
    uint task;
    // The frontier's level, and its place in the queue unless it is pulled. Later nodes go up to `tail`.
    uint level, head, end, tail;
    // Which of the two bitmaps is the latest.
    uint side;
    // The nodes that a pull found, and at least the edges that the next would have to look at.
    uint found, unexplored;
} State;

#define PARAMETERS                                                                                                     \
    uint nodes, uint edges, uint source, global const uint *restrict starts, global const uint *restrict targets,      \
        global const uint *restrict in_starts, global const uint *restrict origins, global const uint *restrict leads, \
        global int *restrict levels, global uint *restrict queue, global uint *restrict bitmaps,                       \
        global uint *restrict notes

// Where this work-item's share of `count` things begins, or with `next` where it ends.
INLINE uint share_of(uint count, uint next) {
    return (ulong)count * (get_global_id(0) + next) / get_global_size(0);
}

INLINE uint lowest_bit(uint bits) {
    return 31 - clz(bits & -bits);
}

INLINE void clear(uint nodes, uint edges, uint source, global int *levels, global uint *queue, global uint *bitmaps,
                  global uint *notes) {
    for (size_t node = share_of(nodes, 0), end = share_of(nodes, 1); node < end; node++)
        levels[node] = -1;
    for (size_t word = share_of(words_for(nodes), 0), end = share_of(words_for(nodes), 1); word < end; word++)
        bitmaps[word] = 0;
    if (get_global_id(0) == 0)
        queue[0] = source, *(global State *)notes = (State){PUSH, 0, 0, 0, 1, 0, 0, edges};
}

kernel void start(PARAMETERS) {
    clear(nodes, edges, source, levels, queue, bitmaps, notes);
}

// Queues the unvisited targets of these edges. The queue has room for one more than all nodes.
INLINE uint follow(global const uint *edge, global const uint *end, global uint *visited, global uint *queue,
                   uint tail) {
    if (end - edge > MANY_EDGES) {
        for (; edge < end; edge++)
            if (!bit_of(visited, *edge))
                visited[*edge / 32] |= 1 << *edge % 32, queue[tail++] = *edge;
    }
    for (; edge < end; edge++) {
        const uint target = *edge, word = visited[target / 32];
        queue[tail] = target, tail += ~word >> target % 32 & 1;
        visited[target / 32] = word | 1 << target % 32;
    }
    return tail;
}

// Goes on from what the cores have done, until the search ends or they are needed again. A small graph needs no
// `start`.
kernel void walk(PARAMETERS, uint alpha, uint few, uint solo, uint is_first) {
    if (is_first)
        clear(nodes, edges, source, levels, queue, bitmaps, notes);
    // The index is 0. It keeps Mesa's llvmpipe from knowing that addresses are uniform: it makes such loads even in a
    // loop that has ended.
    State state = ((global State *)notes)[get_local_id(0)];
    const uint words = words_for(nodes);
    const bool has_pulled = state.task == PULL;
    state.side ^= has_pulled, state.task = DONE;
    global uint *const visited = bitmaps + state.side * words;

    if (has_pulled) {
        const float pushing = (float)state.found * edges / nodes * alpha;
        if (state.found && state.unexplored && pushing > state.unexplored + nodes / 4)
            state.task = PULL;
        else if (state.found && state.unexplored)
            for (uint word = 0; word < words; word++)
                for (uint bits = bitmaps[word] ^ bitmaps[words + word]; bits; bits &= bits - 1)
                    queue[state.tail++] = 32 * word + lowest_bit(bits);
    }
    while (state.end < state.tail) {
        state.head = state.end, state.end = state.tail;
        uint degrees = 0;
        for (uint place = state.head; place < state.end; place++) {
            const uint node = queue[place];
            levels[node] = state.level, visited[node / 32] |= 1 << node % 32;
            degrees += starts[node + 1] - starts[node];
        }
        if (state.end == nodes)
            break;
        state.unexplored = sub_sat(state.unexplored, degrees);
        if (degrees > few && (ulong)degrees * alpha > state.unexplored + nodes / 2)
            state.task = PULL;
        else if (degrees > solo && state.end - state.head > AHEAD)
            state.task = PUSH;
        if (state.task != DONE)
            break;
        for (uint place = state.head; place < state.end; place++) {
            const uint node = queue[place];
            FETCH_AHEAD(targets + starts[queue[min(place + AHEAD, state.end - 1)]]);
            state.tail = follow(targets + starts[node], targets + starts[node + 1], visited, queue, state.tail);
        }
        state.level++;
    }
    // The cores give the next level.
    state.level++, state.found = 0;
    state.unexplored = state.task == PULL ? 0 : state.unexplored;
    *(global State *)notes = state;
}

// Queues those of the candidates that no other core has.
INLINE void claim(uint *candidates, uint count, global int *levels, global uint *queue, global State *state) {
    uint won = 0;
    for (uint i = 0; i < count; i++)
        FETCH_AHEAD(levels + candidates[i]);
    for (uint i = 0; i < count; i++) {
        candidates[won] = candidates[i];
        won += atomic_cmpxchg(levels + candidates[i], -1, state->level) == -1;
    }
    for (uint i = 0, place = atomic_add(&state->tail, won); i < won; i++)
        queue[place + i] = candidates[i];
}

kernel void push(PARAMETERS) {
    global State *const state = (global State *)notes;
    global const uint *const visited = bitmaps + state->side * words_for(nodes), *const frontier = queue + state->head;
    const uint size = state->end - state->head, last = share_of(size, 1);
    uint candidates[BATCH], count = 0;
    for (uint place = share_of(size, 0); place < last; place++) {
        FETCH_AHEAD(starts + frontier[min(place + 2 * AHEAD, last - 1)]);
        FETCH_AHEAD(targets + starts[frontier[min(place + AHEAD, last - 1)]]);
        for (uint edge = starts[frontier[place]], end = starts[frontier[place] + 1]; edge < end; edge++) {
            candidates[count] = targets[edge], count += !bit_of(visited, targets[edge]);
            if (count == BATCH)
                claim(candidates, count, levels, queue, state), count = 0;
        }
    }
    claim(candidates, count, levels, queue, state);
}

kernel void pull(PARAMETERS) {
    global State *const state = (global State *)notes;
    const uint words = words_for(nodes), level = state->level;
    global const uint *const visited = bitmaps + state->side * words;
    global uint *const next_visited = bitmaps + !state->side * words;
    uint found = 0, unexplored = 0;
    for (uint word = share_of(words, 0), last = share_of(words, 1); word < last; word++) {
        const uint first = 32 * word, old = visited[word];
        uint fresh = 0, looks_on = 0, has_lead = 0;
        if (~old) {
            for (uint i = 0; i < 32; i++) {
                const uint lead = leads[(size_t)first + i];
                fresh |= bit_of(visited, lead & ~HAS_MORE) << i;
                looks_on |= lead >> 31 << i, has_lead |= (uint)(lead != first + i) << i;
            }
        }
        fresh &= ~old, looks_on &= ~(old | fresh);
        unexplored += popcount(has_lead & ~(old | fresh | looks_on));
        for (; looks_on; looks_on &= looks_on - 1) {
            const uint node = first + lowest_bit(looks_on), end = in_starts[node + 1];
            uint edge = in_starts[node];
            while (edge < end && !bit_of(visited, origins[edge]))
                edge++;
            fresh |= (uint)(edge < end) << node % 32;
            unexplored += edge < end ? 0 : end - in_starts[node];
        }
        next_visited[word] = old | fresh, found += popcount(fresh);
        for (; fresh; fresh &= fresh - 1)
            levels[first + lowest_bit(fresh)] = level;
    }
    atomic_add(&state->found, found), atomic_add(&state->unexplored, unexplored);
}
