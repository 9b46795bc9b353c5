// Tiles in registers, as patch.cl describes. A launch takes as many steps as the halo allows.

#include "hotspot/patch.cl"

kernel void patches(int n, int steps, int halo, global const float4 *restrict power, global const float4 *restrict from,
                    global float4 *restrict to, WEIGHTS_PARAMETERS) {
    local Edges edges[2];
    const Place place = own_place(n, halo);
    Patch patch;
    load_patch(&patch, place, power, from, WEIGHTS, 1.0f);
    take_steps(&patch, place, steps, WEIGHTS, edges, 0);
    store_patch(&patch, place, to, 1.0f);
}
