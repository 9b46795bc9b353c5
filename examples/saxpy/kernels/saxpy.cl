// y = 2 x + y, with one work-item for each element.

kernel void saxpy(uint length, global const float *restrict x, global float *restrict y) {
    const size_t index = get_global_id(0);
    if (index < length)
        y[index] += 2.0f * x[index];
}
