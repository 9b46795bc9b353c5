// A search in steps that the device chooses for itself: top-down from a queue while the frontier is small, many levels
// at a time, and bottom-up from a bitmap while it is large. plan.cl has the choice, and more parameters.
//
// Each step reads the queue or bitmap and the tally of the step before it, and clears the tally of the next.
//
// GROUP    the work-items in a group, a power of two
// ROOM     the nodes of a list in local memory: a multiple of 8, at least GROUP * ITEMS and under 4096
// ITEMS    the edges that a work-item pushes at once
// PROBES   the edges that it pulls at once

#include "bfs/hybrid/pull.cl"
#include "bfs/hybrid/push.cl"

typedef union {
    Lists lists;
    Tile tile;
} Workspace;

// What a step leaves for the next, in a cache line of its own.
typedef struct {
    Plan plan;
    uint padding[21];
    Tally tally;
} Report;

#define PARAMETERS                                                                                                     \
    uint nodes, uint edges, uint source, global const uint *restrict starts, global const uint *restrict targets,      \
        global const uint *restrict in_starts, global const uint *restrict origins, global const uint *restrict leads, \
        global int *levels, uint capacity, global uint *queues, global uint *bitmaps, global uint *notes
#define GRAPH                                                                                                          \
    { nodes, edges, source, starts, targets, in_starts, origins, leads, (global uint *)levels }

// The first word of `notes` is the host's, and three reports take turns after it.
INLINE global Report *report_of(global uint *notes, uint step) {
    return (global Report *)notes + 1 + step % 3;
}

INLINE Tally tally_of(global uint *notes, uint step) {
    Tally tally;
    tally.words = report_of(notes, step)->tally.words;
    return tally;
}

INLINE void take_step(Graph graph, Plan plan, uint step, uint capacity, global uint *queues, global uint *bitmaps,
                      global uint *notes, local Workspace *own) {
    global uint2 *const entries = (global uint2 *)queues;
    const size_t now = step % 2, last = !now;
    global Tally *const tally = &report_of(notes, step)->tally;
    const Queue queue = {entries + now * capacity, capacity, most_pushed(graph, plan), tally};
    if (get_global_id(0) == 0)
        report_of(notes, step + 1)->tally.words = 0;

    if (plan.kind == START)
        start(graph, queue);
    else if (plan.kind == PUSH)
        push(graph, plan, entries + last * capacity, queue, &own->lists);
    else if (plan.kind == GATHER)
        gather(graph, plan, queue, &own->lists);
    else if (ALPHA && plan.kind == MARK)
        mark(graph, plan, (global uchar *)(bitmaps + now * words_for(graph.nodes)));
    else if (ALPHA && plan.kind == PULL)
        pull(graph, plan, bitmaps + last * words_for(graph.nodes), bitmaps + now * words_for(graph.nodes), tally,
             &own->tile);
}
