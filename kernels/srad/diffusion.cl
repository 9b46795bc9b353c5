// The arithmetic of a step, for all kernels but the baseline's.
//
// What flows out of a pixel flows into its neighbour, so the mean of J never changes. The kernels therefore hold
// J - mean, and the variance is the mean of its squares: one sum a step, in which nothing cancels.
//
// With S and D for the sums of the four differences and of their squares, the coefficient needs one division:
//
//   q = (8 D - S^2) / (4 J + S)^2        W = q0 (1 + q0) / 8 (4 J + S)^2
//   c = q0 (1 + q0) / (q0^2 + q) = W / (q0 / (1 + q0) W + D - S^2 / 8)
//
// Real       float, or a vector of floats
// LEAST_Q0   what stands in for a smaller q0, so that a flat picture divides nothing by zero

#include "common/inline.cl"

// The parameters of a kernel that takes one step, on the layout of ends.cl. `rate` is lambda / 4. Every other launch is
// `backwards`, so that it can begin with what is still in the cache.
#define STEP                                                                                                           \
    uint rows, uint columns, uint pitch, float share, float rate, uint backwards, global const float *restrict mean,   \
        global const float *restrict j, global const float *restrict squares, global float *restrict next_j,           \
        global float *restrict next_squares

// What is the same for all pixels in a step: the terms of W's root, and W's factor in the divisor.
typedef struct {
    float per_sum, per_own, constant_term, per_weight;
} Law;

// `squares` is the sum of (J - mean)^2, and `share` is one over the number of pixels.
INLINE Law law_of(float squares, float share, float mean) {
    const float q0 = max(squares * (share / (mean * mean)), LEAST_Q0), root = native_sqrt(0.125f * q0 * (1.0f + q0));
    return (Law){root, 4.0f * root, 4.0f * root * mean, native_divide(q0, 1.0f + q0)};
}

// The differences are neighbour minus pixel.
INLINE Real coefficient(Law law, Real own, Real north, Real south, Real west, Real east) {
    const Real sum = (north + south) + (west + east);
    const Real squares = north * north + south * south + west * west + east * east;
    const Real root = law.per_own * own + law.constant_term + law.per_sum * sum, weight = root * root;
    // Oclgrind clamps a vector wrongly between scalars.
    return clamp(native_divide(weight, squares - 0.125f * sum * sum + law.per_weight * weight), (Real)0.0f, (Real)1.0f);
}
