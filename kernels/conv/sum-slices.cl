// The second half of split-K: adds the slices of each sum, always in the same order, and finishes it.
//
// OWN   the neighbouring outputs of a work-item

#include "conv/layer.cl"

kernel void sum_slices(global const float *restrict slices, global const float *restrict bias,
                       global float *restrict output) {
    const ulong first = get_global_id(0) * OWN;
    if (first >= OUTPUT_LEN)
        return;

    float sums[OWN] = {0.0f}, values[OWN];
#pragma unroll 32
    for (int slice = 0; slice < SLICES; slice++) {
        read_vector(values, slices + slice * OUTPUT_LEN + first, true, OWN);
#pragma unroll
        for (int i = 0; i < OWN; i++)
            sums[i] += values[i];
    }
    const int width = COMMON_WIDTH(OWN, OUT_PLANE);
#pragma unroll
    for (int i = 0; i < OWN; i += width)
        finish_vector(output + first + i, bias, (first + i) / OUT_PLANE % FILTERS, sums + i, width);
}
