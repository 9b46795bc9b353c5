// One work-item for each output. The input is N x C x H x W, the weights K x C x R x S, and the output N x K x P x Q.

kernel void mine(global const float *input, global const float *weights, global const float *bias,
                 global float *output) {
    const size_t pixel = get_global_id(0), filter = get_global_id(1), image = get_global_id(2);
    if (pixel >= P * Q)
        return;
    const int top = (int)(pixel / Q) * STRIDE_H - PAD_H, left = (int)(pixel % Q) * STRIDE_W - PAD_W;
    float sum = 0.0f;
    for (int c = 0; c < C; c++)
        for (int y = max(top, 0); y < min(top + R, H); y++)
            for (int x = max(left, 0); x < min(left + S, W); x++)
                sum +=
                    input[((image * C + c) * H + y) * W + x] * weights[((filter * C + c) * R + y - top) * S + x - left];
    output[(image * K + filter) * P * Q + pixel] = sum + bias[filter];
}
