// One work-item for each element of C, which is m x n. A is m x k, and B is k x n.

kernel void mine(int m, int n, int k, global const float *a, global const float *b, global float *c) {
    const size_t col = get_global_id(0), row = get_global_id(1);
    if (row >= m || col >= n)
        return;
    float sum = 0.0f;
    for (size_t i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + col];
    c[row * n + col] = sum;
}
