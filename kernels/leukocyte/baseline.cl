// The baseline, after the design of Rodinia's kernel: one work-group per window, one copy of the field in local memory,
// the image read from global memory in every sweep, and `atan`.
//
// The field is swept in chunks of GROUP pixels. A new value is held back for one chunk, until no neighbour needs the
// old one, which requires rows shorter than GROUP. Unlike in Rodinia, a barrier separates a chunk's reads from its
// writes, and a pixel's row comes from integer division.
//
// AREA   the pixels of the largest window

#define FIELD local
#include "leukocyte/group.cl"

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void baseline(IMGVF_PARAMETERS) {
    local float w[AREA], sums[GROUP];
    const Window window = own_window(windows);
    const int id = get_local_id(0), area = window.rows * window.cols, chunks = (area + GROUP - 1) / GROUP;
    const float3 flow = (float3)(vx, vy, 1.0f / e);
    image += window.offset;
    for (int index = id; index < area; index += GROUP)
        w[index] = image[index];
    barrier(CLK_LOCAL_MEM_FENCE);

    uint sweep = 0;
    float mean_change;
    do {
        float change = 0.0f, held = 0.0f;
        for (int chunk = 0; chunk < chunks; chunk++) {
            const int index = chunk * GROUP + id;
            float value = 0.0f;
            if (index < area) {
                value = next_pixel(w, window, index, image[index], flow);
                change += fabs(value - w[index]);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (chunk > 0)
                w[index - GROUP] = held;
            if (chunk == chunks - 1 && index < area)
                w[index] = value;
            held = value;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        mean_change = group_sum(sums, change) / area;
    } while (++sweep < limit && mean_change > cutoff);

    for (int index = id; index < area; index += GROUP)
        field[window.offset + index] = w[index];
    if (id == 0)
        sweeps[get_group_id(0)] = sweep;
}
