// The baseline with x read through an image, and so through the texture cache where there is one.
//
// The image has the bytes of x, row after row, in texels of 16.
//
// WIDTH   the texels in a row of the image

#include "spmv-csr/number.cl"

#define PER_TEXEL (16 / (uint)sizeof(Number))

constant sampler_t EXACT = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

INLINE Number number_in(uint4 texel, uint place) {
#if DOUBLE && COMPLEX
    return as_double2(texel);
#elif DOUBLE
    return as_double(place ? texel.hi : texel.lo);
#elif COMPLEX
    return as_float2(place ? texel.hi : texel.lo);
#else
    const uint2 pair = place / 2 ? texel.hi : texel.lo;
    return as_float(place % 2 ? pair.y : pair.x);
#endif
}

kernel void image(CSR, read_only image2d_t x, global Number *restrict y) {
    const uint row = get_global_id(0);
    if (row >= rows)
        return;

    Number sum = 0;
    for (uint entry = starts[row], end = starts[row + 1]; entry < end; entry++) {
        const uint column = columns[entry], texel = column / PER_TEXEL;
        const uint4 bits = read_imageui(x, EXACT, (int2)(texel % WIDTH, texel / WIDTH));
        sum += times(values[entry], number_in(bits, column % PER_TEXEL));
    }
    y[row] = sum;
}
