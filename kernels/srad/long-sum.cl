// A work-item's sum of any number of vectors, right to a rounding or two.

#include "common/lanes.cl"

// It takes back at each term what the one before it lost to rounding.
typedef struct {
    Vector sum, lost;
} LongSum;

INLINE void add(LongSum *to, Vector term) {
    const Vector owed = term + to->lost, before = to->sum;
    to->sum = before + owed;
    to->lost = owed - (to->sum - before);
}

INLINE float sum_of_lanes(Vector lanes) {
#if LANES == 16
    const float4 sum = (lanes.s0123 + lanes.s4567) + (lanes.s89ab + lanes.scdef);
#elif LANES == 8
    const float4 sum = lanes.lo + lanes.hi;
#else
    const float4 sum = lanes;
#endif
    return (sum.x + sum.y) + (sum.z + sum.w);
}
