// The harness's own kernels.

kernel void fill(global uint *words, ulong count, uint word) {
    if (get_global_id(0) < count)
        words[get_global_id(0)] = word;
}

// Takes a time in proportion to `steps`. The sum never reaches -1, but the compiler cannot know that.
kernel void spin(uint steps) {
    volatile local float sink;
    float sum = steps;
    for (uint step = 0; step < steps; step++)
        sum = fma(sum, 0.999f, 1.0f);
    if (sum == -1.0f)
        sink = sum;
}

// Reads and writes every word. A plain fill would not do: it may bypass the caches.
kernel void touch(global uint *words) {
    words[get_global_id(0)] += (uint)get_global_id(0) * 2654435761u;
}
