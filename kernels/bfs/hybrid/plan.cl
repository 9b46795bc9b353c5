// The kinds of step, and how each is chosen from the counts of the one before. All work-items come to the same choice.
//
//   START --> PUSH <--> GATHER      PUSH     top-down: the queue's edges give levels to their targets
//              |          ^         MARK     makes the bitmap of visited nodes from the levels
//              v          |         PULL     bottom-up: each unvisited node looks for a visited one among its origins
//             MARK ----> PULL       GATHER   makes the queue from the levels
//
// ALPHA   how many times cheaper it is to pull an edge than to push it; with 0, nothing is pulled
// DEPTH   the most levels that several groups push in one step
// SOLO    the most edges of a level that one group pushes alone
// FEW     fewer edges than these are pushed in the time that a step takes anyway
// SHARE   the fewest edges that are worth a group

#include "common/inline.cl"

// The level of a node that has not been reached, which is -1 as an int.
#define UNSEEN UINT_MAX
// The most edges in an entry of the queue. A node with more is a hub, and is cut into pieces.
#define PIECE 256
// The most levels that a group pushes alone in one step, which keeps a launch short.
#define SOLO_DEPTH 1024
// About the most edges that a group pushes before the frontier is shared out again.
#define STINT 16384
// How many levels of few nodes are pulled before it pays to make a queue.
#define PATIENCE 3

enum { DONE, START, PUSH, MARK, PULL, GATHER };

typedef struct {
    uint nodes, edges, source;
    global const uint *starts, *targets;
    // The edges reversed, and the lead of each node.
    global const uint *in_starts, *origins, *leads;
    global uint *levels;
} Graph;

typedef struct {
    uint kind;
    // That of the frontier.
    uint level;
    // The size of the queue that a push reads, and how many levels it may go on for.
    uint pieces, edges, depth;
    // At least the edges that a pull would have to look at.
    uint unexplored;
    // The pulls in a row that have found few nodes.
    uint lean_pulls;
} Plan;

// What a step counts, from zeros.
typedef union {
    // The queue that it made. `shallowest` is inverted, and is the least level in the queue; `deepest` the largest
    // given.
    struct {
        uint pieces, edges, shallowest, deepest;
    } queue;
    // The nodes that a pull found, and the edges into the others.
    struct {
        uint found, unexplored;
    } pull;
    uint4 words;
} Tally;

// The logarithm of the work-items that each of `count` things can have in a group.
INLINE uint team_bits_for(uint count) {
    return 31 - clz(max(GROUP / max(count, 1u), 1u));
}

// If a step's frontier gets more edges than these, it is pulled, and its queue is not needed.
INLINE uint most_pushed(Graph graph, Plan plan) {
    if (!ALPHA || plan.kind == GATHER)
        return UINT_MAX;
    return FEW + (plan.unexplored + graph.nodes / 2) / max(ALPHA, 1);
}

INLINE Plan after_pull(Graph graph, Plan plan, Tally tally) {
    const uint found = tally.pull.found, unexplored = tally.pull.unexplored;
    const bool is_lean = (float)found * graph.edges * ALPHA < (float)graph.nodes * (unexplored + graph.nodes / 8);
    const bool is_cheap = unexplored < FEW * ALPHA + graph.nodes / 4;
    plan.level++, plan.unexplored = unexplored, plan.lean_pulls += is_lean;
    plan.kind = !found || !unexplored ? DONE : !is_lean || (is_cheap && plan.lean_pulls <= PATIENCE) ? PULL : GATHER;
    return plan;
}

// Groups go on for more levels by themselves the longer the frontier has kept its size.
INLINE uint next_depth(Plan plan, uint pieces, uint edges) {
    const uint groups = get_num_groups(0);
    if (edges <= SOLO / 2 || groups == 1)
        return SOLO_DEPTH;
    if (plan.kind != PUSH || plan.depth == SOLO_DEPTH || pieces > groups * (ROOM / 4))
        return 1;
    const uint depth = edges <= plan.edges + plan.edges / 2 ? 2 * plan.depth : plan.depth / 2;
    return max(1u, min(depth, min((uint)DEPTH, STINT * groups / edges)));
}

INLINE Plan after_queueing(Graph graph, Plan plan, Tally tally) {
    const uint pieces = tally.queue.pieces, edges = tally.queue.edges, level = ~tally.queue.shallowest;
    // If a group had to stop early, the levels past its own are only upper bounds. MARK and GATHER take them back.
    const bool is_ragged = tally.queue.deepest > level;
    const uint kind = level == UNSEEN ? DONE : edges > most_pushed(graph, plan) ? MARK : is_ragged ? GATHER : PUSH;
    const uint unexplored = sub_sat(plan.unexplored, plan.kind == GATHER ? 0 : edges);
    return (Plan){kind, level, pieces, edges, next_depth(plan, pieces, edges), unexplored, 0};
}

INLINE Plan first_plan(Graph graph) {
    return (Plan){START, 0, 0, 0, 0, graph.edges, 0};
}

INLINE Plan next_plan(Graph graph, Plan plan, Tally tally) {
    if (plan.kind == MARK)
        plan.kind = PULL;
    else if (plan.kind == PULL)
        plan = after_pull(graph, plan, tally);
    else if (plan.kind != DONE)
        plan = after_queueing(graph, plan, tally);
    return plan;
}
