// For windows of any size: one work-group per window sweeps between two copies of the field in global memory.
//
// `spare` has the layout of `field`.

#define FIELD global
#include "leukocyte/group.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void in_global_memory(IMGVF_PARAMETERS, global float *spare) {
    local float sums[GROUP];
    const Window window = own_window(windows);
    const int id = get_local_id(0), area = window.rows * window.cols;
    const float3 flow = (float3)(vx, vy, 1.0f / e);
    image += window.offset;
    field += window.offset;
    spare += window.offset;

    uint sweep = 0;
    float mean_change;
    do {
        global const float *old = sweep == 0 ? image : sweep % 2 ? field : spare;
        global float *next = sweep % 2 ? spare : field;
        float change = 0.0f;
        for (int index = id; index < area; index += GROUP) {
            const float value = next_pixel(old, window, index, image[index], flow);
            change += fabs(value - old[index]);
            next[index] = value;
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        mean_change = group_sum(sums, change) / area;
    } while (++sweep < limit && mean_change > cutoff);

    for (int index = id; index < area && sweep % 2 == 0; index += GROUP)
        field[index] = spare[index];
    if (id == 0)
        sweeps[get_group_id(0)] = sweep;
}
