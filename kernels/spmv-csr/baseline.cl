// The baseline, after SHOC's scalar kernel: one work-item for each row.
//
// Neighbouring work-items read entries a whole row apart.

#include "spmv-csr/number.cl"

kernel void baseline(CSR, VECTORS) {
    const uint row = get_global_id(0);
    if (row >= rows)
        return;

    Number sum = 0;
    for (uint entry = starts[row], end = starts[row + 1]; entry < end; entry++)
        sum += times(values[entry], x[columns[entry]]);
    y[row] = sum;
}
