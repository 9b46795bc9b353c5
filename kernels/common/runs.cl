// Moving runs of 1, 2 or 4 neighbouring floats as vectors.

#include "common/inline.cl"

// The widest vector, of 1, 2 or 4 floats, that divides both counts.
#define COMMON_WIDTH(a, b) (((a) | (b)) % 4 == 0 ? 4 : ((a) | (b)) % 2 == 0 ? 2 : 1)

// Reads `width` neighbours as one vector, which must be aligned, or gives zeros.
INLINE void read_vector(float *values, global const float *from, bool present, int width) {
    float4 vector = 0.0f;
    if (present && width == 4)
        vector = *(global const float4 *)from;
    else if (present && width == 2)
        vector.lo = *(global const float2 *)from;
    else if (present)
        vector.x = *from;
#pragma unroll
    for (int i = 0; i < width; i++)
        values[i] = component(vector, i);
}

INLINE void write_vector(global float *to, const float *values, int width) {
    if (width == 4)
        *(global float4 *)to = (float4)(values[0], values[1], values[2], values[3]);
    else if (width == 2)
        *(global float2 *)to = (float2)(values[0], values[1]);
    else
        *to = values[0];
}
