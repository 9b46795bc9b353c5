// One pixel of one IMGVF sweep (Ray and Acton, IEEE TMI 23(12), 2004), and the parameters that every kernel takes.
//
// All windows lie row-major in one buffer. `windows` holds (offset, rows, columns) for each. A sweep computes every
// pixel from the previous sweep alone, repeating the edge pixels outwards. A window stops after the first sweep whose
// mean change is at most `cutoff`, or at `limit` sweeps, and reports its count.
//
// Value              the type of a pixel: float, or a vector of them
// HARD_STEP          1 if the soft step may be taken as a hard one, which needs no atan
// FLOW_X, FLOW_Y     vx and vy again, as constants, for the hard step

#include "common/inline.cl"

#define IMGVF_PARAMETERS                                                                                               \
    global const float *restrict image, global const uint *restrict windows, global float *field,                      \
        global uint *restrict sweeps, float vx, float vy, float e, uint limit, float cutoff

#define MU 0.5f
#define LAMBDA (8.0f * MU + 1.0f)
// Rodinia's value of pi, which is part of what is reproduced.
#define RODINIA_PI 3.14159f
// Pi over that, less 1. Taking it as 0 would cost more than 1e-5 over the sweeps of a sharp edge map.
#define OVERSHOOT 8.4466e-7f

typedef struct {
    uint offset;
    int rows, cols;
} Window;

INLINE Window own_window(global const uint *windows) {
    const uint3 window = vload3(get_group_id(0), windows);
    return (Window){window.x, window.y, window.z};
}

// Twice what flows in from the neighbour at (down, across), which differs from this pixel by d. `flow` is (vx, vy, 1 /
// e).
INLINE Value inflow(Value d, int down, int across, float3 flow) {
#if HARD_STEP
    const float along = across * FLOW_X + down * FLOW_Y, limit = 1.0f + OVERSHOOT;
    return along == 0.0f ? d : d + (along > 0.0f ? limit : -limit) * fabs(d);
#else
    return (1.0f + atan((across * flow.x + down * flow.y) * d * flow.z) * (2.0f / RODINIA_PI)) * d;
#endif
}

// The next value of the pixel in the middle of three rows of three.
INLINE Value next_value(const Value *above, const Value *middle, const Value *below, Value image, float3 flow) {
    const Value w = middle[1];
    const Value straight = inflow(above[1] - w, -1, 0, flow) + inflow(below[1] - w, 1, 0, flow) +
                           (inflow(middle[0] - w, 0, -1, flow) + inflow(middle[2] - w, 0, 1, flow));
    const Value diagonal = inflow(above[2] - w, -1, 1, flow) + inflow(below[2] - w, 1, 1, flow) +
                           (inflow(above[0] - w, -1, -1, flow) + inflow(below[0] - w, 1, -1, flow));
    const Value diffused = w + (0.5f * MU / LAMBDA) * (straight + diagonal);
    return diffused - (1.0f / LAMBDA) * image * (diffused - image);
}
