// For GPUs and rows of like length: one work-item for each row, with the entries rearranged so that neighbouring
// work-items read neighbours.
//
// The host cuts the matrix into slices of SLICE rows, pads each row to the longest of its slice, and stores a slice
// column by column from starts[slice]. Padding has the value zero and a valid column.
//
// NEAR     1 if every column is within a short of its row; `columns` then holds two such distances in each word, for
//          entries 2 i and 2 i + 1 of a row, from pair_starts[slice]
// UNROLL   the entries, or pairs of them, whose loads are in flight together

#include "spmv-csr/real.cl"

kernel void sliced_ell(SPMV_PARAMETERS, global const uint *restrict pair_starts) {
    const uint row = get_global_id(0), slice = row / SLICE;
    if (row >= rows)
        return;
    const uint width = (starts[slice + 1] - starts[slice]) / SLICE;
    values += starts[slice] + row % SLICE;
    columns += (NEAR ? pair_starts : starts)[slice] + row % SLICE;

    Real sum = 0;
    if (NEAR) {
#pragma unroll UNROLL
        for (uint pair = 0; pair < width / 2; pair++) {
            const short2 distances = as_short2(columns[pair * SLICE]);
            sum += values[2 * pair * SLICE] * x[row + distances.x];
            sum += values[(2 * pair + 1) * SLICE] * x[row + distances.y];
        }
        if (width % 2)
            sum += values[(width - 1) * SLICE] * x[row + as_short2(columns[width / 2 * SLICE]).x];
    } else {
#pragma unroll UNROLL
        for (uint entry = 0; entry < width; entry++)
            sum += values[entry * SLICE] * x[columns[entry * SLICE]];
    }
    y[row] = sum;
}
