// The search of hybrid/step.cl on any device: a launch for each step. The host queues many, and then reads whether the
// latest had anything to do.

#define MAY_PEEK 0

#include "bfs/hybrid/step.cl"

kernel void one_step(PARAMETERS, uint step) {
    local Workspace own;
    const Graph graph = GRAPH;
    const Plan plan =
        step ? next_plan(graph, report_of(notes, step - 1)->plan, tally_of(notes, step - 1)) : first_plan(graph);
    if (get_global_id(0) == 0)
        report_of(notes, step)->plan = plan, notes[0] = plan.kind != DONE;
    take_step(graph, plan, step, capacity, queues, bitmaps, notes, &own);
}
