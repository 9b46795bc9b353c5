// Reading a layer's input and finishing its output in vectors, for CPUs.

#include "common/lanes.cl"
#include "conv/layer.cl"

#define INPUT_LEN ((long)PLANE * CHANNELS * BATCH)
// Whether the tensors are too large for the last cache, so that asking for their lines ahead repays its cost.
#define FROM_MEMORY (INPUT_LEN + OUTPUT_LEN > 4 << 20)

// Whether whole vectors may be read that start anywhere from `first` to `last`, with their floats `step` apart.
INLINE bool is_readable(long first, long last, long step) {
    return first >= 0 && last + LANES * step <= INPUT_LEN;
}

// The floats that are `step` apart from `input[first]` on in the `wanted` lanes, and `others` in the rest. Unless the
// whole vector is `readable`, only the wanted lanes are touched.
INLINE Vector read_lanes(global const float *input, long first, long step, Lanes wanted, Vector others, bool readable) {
    if (!readable) {
        Vector some = others;
        const Lanes flags = wanted;
#pragma unroll 1
        for (int i = 0; i < LANES; i++)
            if (((const int *)&flags)[i])
                ((float *)&some)[i] = input[first + i * step];
        return some;
    }
    global const Unaligned *from = (global const Unaligned *)(input + first);
    Vector value = step == 2 ? EVERY_OTHER(from[0], from[1], 0, 1, LANES) : from[0];
    if (step > 2)
#pragma unroll
        for (int i = 1; i < LANES; i++)
            ((float *)&value)[i] = input[first + i * step];
    return wanted ? value : others;
}

// `activate`, for neighbouring sums of one filter.
INLINE Vector activate_lanes(global const float *bias, uint filter, Vector sums) {
    const Vector value = BIAS ? sums + bias[filter] : sums;
    const Vector capped = ACTIVATION == 3 ? (value > 6.0f ? (Vector)6.0f : value) : value;
    return ACTIVATION == 0 ? value : (value < 0.0f ? (ACTIVATION == 2 ? 0.1f * value : (Vector)0.0f) : capped);
}

// Activates and stores up to LANES of `pixels` neighbours. Their sums are vectors of filters, `step` apart, of which
// the first `filters` lanes count. `output` and `bias` are those of the first filter.
INLINE void store_transposed(const Vector *sums, int step, uint pixels, global float *output, global const float *bias,
                             uint filters) {
    Vector square[LANES];
#pragma unroll
    for (int x = 0; x < LANES; x++)
        square[x] = x < pixels ? sums[x * step] : (Vector)0.0f;
    transpose(square);
#pragma unroll
    for (int f = 0; f < LANES; f++)
        if (f < filters)
            store_some(activate_lanes(bias, f, square[f]), output + f * OUT_PLANE, pixels);
}
