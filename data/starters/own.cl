// The reference: as simple as can be, so that it is plainly right.
kernel void plain(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}

// The kernel that is timed, in which a work-item takes PER neighbours.
kernel void mine(float a, global const float *x, global float *y) {
    for (size_t i = get_global_id(0) * PER; i < (get_global_id(0) + 1) * PER; i++)
        y[i] += a * x[i];
}
