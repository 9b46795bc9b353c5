// For CPUs: the product of sgemm/panels.cl, whose panels of the im2col matrix are packed straight from the images.
//
// There is one product for each group, which is dimension 2 of the grid. A row of its C is a filter, and a column an
// image and output pixel. The host has put the weights in panels. With IN_PLACE, which is for 1 x 1 filters without
// stride or padding, the input is the matrix, and each image has products of its own.

#include "conv/vectors.cl"

#define A_ALONG_K 0
#define TERMS (GROUP_CHANNELS * TAPS)
#define PIXELS ((uint)OUT_PLANE * (IN_PLACE ? 1 : BATCH))
// Whether the pixels of a tap are neighbours in the input even from one row to the next.
#define ROWS_JOIN (STRIDE_Y == 1 && STRIDE_X == 1 && OUT_WIDTH == WIDTH)

typedef struct {
    global const float *a, *b;
    uint lda, ldb, m, n, k, group;
    global const float *input, *bias;
    global float *output;
} Product;

#include "sgemm/panels.cl"

INLINE long first_plane(const Product *p, uint image) {
    return ((long)image * CHANNELS + p->group * GROUP_CHANNELS) * (long)PLANE;
}

// Packs the `wanted` lanes of one tap of that many channels. The first piece of a vector zeroes the other lanes.
INLINE void pack_piece(Vector *to, global const float *input, long at, uint channels, Lanes wanted, bool is_first,
                       bool readable) {
#pragma unroll 2
    for (uint c = 0; c < channels; c++, at += PLANE, to += TAPS * VECTORS)
        *to = read_lanes(input, at, STRIDE_X, wanted, is_first ? (Vector)0.0f : *to,
                         readable || is_readable(at, at, STRIDE_X));
}

// The same where vectors may pass the ends of the input.
HOT void pack_with_care(Vector *to, global const float *input, long at, uint channels, Lanes wanted, bool is_first) {
    pack_piece(to, input, at, channels, wanted, is_first, false);
}

// Packs one vector of each row. It is put together from pieces, in each of which the pixels are evenly spaced.
INLINE void pack_vector(const Product *p, Vector *to, uint col0, Pass pass) {
    global const float *input = p->input;
    for (int lane = 0, count; lane < min((uint)LANES, PIXELS - col0); lane += count) {
        const int image = (col0 + lane) / (uint)OUT_PLANE, pixel = (col0 + lane) % (uint)OUT_PLANE;
        count = min(LANES - lane, ROWS_JOIN ? (int)OUT_PLANE - pixel : OUT_WIDTH - pixel % OUT_WIDTH);
        const Lanes in_piece = (lane_numbers() >= lane) & (lane_numbers() < lane + count);
        const Lanes pixels = in_piece & (pixel - lane + lane_numbers());
        const Lanes ys = pixels / OUT_WIDTH * STRIDE_Y - PAD_Y, xs = pixels % OUT_WIDTH * STRIDE_X - PAD_X;
        const long origin = first_plane(p, image) + ((long)(pixel / OUT_WIDTH) * STRIDE_Y - PAD_Y) * WIDTH +
                            (long)(pixel % OUT_WIDTH - lane) * STRIDE_X - PAD_X;
        for (uint first = 0; first < min((uint)TAPS, pass.depth); first++) {
            const uint channel = (pass.k0 + first) / TAPS, tap = (pass.k0 + first) % TAPS;
            const int dy = tap / TAPS_X * DILATION_Y, dx = tap % TAPS_X * DILATION_X;
            const Lanes wanted = in_piece & (ys >= -dy) & (ys < HEIGHT - dy) & (xs >= -dx) & (xs < WIDTH - dx);
            const long at = origin + channel * (long)PLANE + (long)dy * WIDTH + dx;
            Vector *row = to + first * VECTORS;
            const uint rows = CEIL_DIV(pass.depth - first, TAPS);
            if (!is_readable(at, at + (rows - 1) * (long)PLANE, STRIDE_X))
                pack_with_care(row, input, at, rows, wanted, lane == 0);
            else if (lane == 0)
                pack_piece(row, input, at, rows, wanted, true, true);
            else
                pack_piece(row, input, at, rows, wanted, false, true);
        }
    }
}

HOT void pack_panel(const Product *p, Vector *panel, uint col0, Pass pass, uint vectors) {
    if (TAPS == 1 && ROWS_JOIN && !PADDED && run_from(p, col0) >= vectors * LANES) {
        global const float *from = p->input + first_plane(p, col0 / (uint)PLANE) + pass.k0 * PLANE + col0 % (uint)PLANE;
        for (uint i = 0; i < pass.depth; i++, panel += VECTORS, from += PLANE)
#pragma unroll
            for (int v = 0; v < VECTORS; v++)
                if (v < vectors)
                    panel[v] = ((global const Unaligned *)from)[v];
    } else {
        for (uint v = 0; v < vectors; v++)
            pack_vector(p, panel + v, col0 + v * LANES, pass);
    }
}

INLINE global float *c_at(const Product *p, uint row, uint col) {
    return output_at(p->output, col / (uint)OUT_PLANE, p->group * GROUP_FILTERS, col % (uint)OUT_PLANE) +
           row * OUT_PLANE;
}

INLINE uint run_from(const Product *p, uint col) {
    return (uint)OUT_PLANE - col % (uint)OUT_PLANE;
}

INLINE bool reads_c(Pass pass) {
    return TERMS > BLOCK_K && pass.k0 > 0;
}

INLINE Vector updated(const Product *p, Pass pass, uint row, Vector sum, Vector old) {
    const Vector total = reads_c(pass) ? old + sum : sum;
    return TERMS <= BLOCK_K || pass.is_last ? activate_lanes(p->bias, p->group * GROUP_FILTERS + row, total) : total;
}

kernel void packed(global const float *restrict input, global const float *restrict weights,
                   global const float *restrict bias, global float *restrict output) {
    const uint group = get_group_id(2) % GROUPS, image = get_group_id(2) / GROUPS;
    weights += (ulong)group * CEIL_DIV(GROUP_FILTERS, ROWS) * ROWS * TERMS;
    global const float *matrix = input + get_group_id(2) * GROUP_CHANNELS * PLANE;
    output = output_at(output, image, 0, 0);
    const Product product = {weights, matrix, TERMS, PLANE, GROUP_FILTERS, PIXELS, TERMS, group, input, bias, output};
    multiply_share(&product);
}
