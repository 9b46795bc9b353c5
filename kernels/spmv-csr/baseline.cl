// The baseline, after SHOC's scalar kernel: one work-item for each row.
//
// Neighbouring work-items read entries a whole row apart.

#include "spmv-csr/real.cl"

kernel void baseline(SPMV_PARAMETERS) {
    const uint row = get_global_id(0);
    if (row >= rows)
        return;

    Real sum = 0;
    for (uint entry = starts[row], end = starts[row + 1]; entry < end; entry++)
        sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}
