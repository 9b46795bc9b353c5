// The search of hybrid/step.cl in one launch, for NVIDIA's GPUs, which run all its work-groups at once. They wait for
// each other after each step.

#define MAY_PEEK 1

#include "bfs/hybrid/step.cl"

// Waits until `arrivals` has come to `count`. What any group wrote before is then seen by all.
INLINE void wait_for_all(global uint *arrivals, uint count) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        uint arrived;
        __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
        do
            __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(arrived) : "l"(arrivals) : "memory");
        while ((int)(arrived - count) < 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// The last group to end leaves `arrivals` at zero.
kernel void all_steps(PARAMETERS, global uint *arrivals) {
    local Workspace own;
    const Graph graph = GRAPH;
    const uint groups = get_num_groups(0);
    uint step = 0;
    for (Plan plan = first_plan(graph); plan.kind != DONE; step++) {
        take_step(graph, plan, step, capacity, queues, bitmaps, notes, &own);
        wait_for_all(arrivals, (step + 1) * groups);
        plan = next_plan(graph, plan, tally_of(notes, step));
    }
    if (get_local_id(0) == 0 && atomic_inc(arrivals) + 1 == (step + 1) * groups)
        *arrivals = 0;
}
