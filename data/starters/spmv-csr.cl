// One work-item for each row, which has the entries from starts[row] up to starts[row + 1].

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void mine(uint rows, global const uint *starts, global const uint *columns, global const Real *values,
                 global const Real *x, global Real *y) {
    const size_t row = get_global_id(0);
    if (row >= rows)
        return;
    Real sum = 0;
    for (uint entry = starts[row]; entry < starts[row + 1]; entry++)
        sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}
