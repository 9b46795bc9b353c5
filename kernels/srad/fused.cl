// A whole step in one launch, with nothing but J in global memory and no visit to the host. Each group finds q0 from
// the sums that the launch before has left, and leaves its own for the next. A work-item still takes a pixel at a
// time, so it computes three coefficients for each: the pixel's own, and those to its south and east.
//
// GROUP   see sums.cl

typedef float Real;

#include "srad/diffusion.cl"
#include "srad/sums.cl"

typedef struct {
    float own, north, south, west, east, c;
} Pixel;

INLINE Pixel pixel_at(uint rows, uint columns, uint pitch, global const float *j, Law law, uint row, uint column) {
    const uint at = row * pitch + column;
    const float own = j[at];
    const float north = j[row > 0 ? at - pitch : at] - own, south = j[row + 1 < rows ? at + pitch : at] - own;
    const float west = j[column > 0 ? at - 1 : at] - own, east = j[column + 1 < columns ? at + 1 : at] - own;
    return (Pixel){own, north, south, west, east, coefficient(law, own, north, south, west, east)};
}

kernel void diffuse(STEP) {
    local Tally tally;
    const Law law = law_of(collect_sums(&tally, squares), share, *mean);
    float sum = 0.0f;
    for (uint at = get_global_id(0); at < rows * pitch; at += get_global_size(0)) {
        const uint row = at / pitch, column = at % pitch;
        const Pixel pixel = pixel_at(rows, columns, pitch, j, law, row, column);
        const float c_south = pixel_at(rows, columns, pitch, j, law, min(row + 1, rows - 1), column).c;
        const float c_east = pixel_at(rows, columns, pitch, j, law, row, min(column + 1, columns - 1)).c;
        const float flow = pixel.c * (pixel.north + pixel.west) + c_south * pixel.south + c_east * pixel.east;
        const float next = column < columns ? pixel.own + rate * flow : 0.0f;
        next_j[at] = next;
        sum += next * next;
    }
    leave_sum(&tally, sum, next_squares);
}
