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

// The rest does on the device what contents.rs does on the host. Each work-group takes CHUNK words.

ulong first_word(void) {
    return (ulong)get_group_id(0) * CHUNK + get_local_id(0);
}

ulong end_of_chunk(ulong count) {
    return min(count, ((ulong)get_group_id(0) + 1) * CHUNK);
}

uint mixed(uint word, ulong place) {
    uint bits = word ^ (uint)place * 0x9e3779b1u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits ^ bits >> 16;
}

kernel void digest(global const uint *words, ulong count, global uint *total) {
    uint sum = 0;
    for (ulong at = first_word(), end = end_of_chunk(count); at < end; at += get_local_size(0))
        sum += mixed(words[at], at);
    atomic_add(total, sum);
}

kernel void spoil(global uint *words, ulong count, uint bits, uint mask, uint salt, uint choice, uint chosen,
                  uint has_gaps) {
    for (ulong at = first_word(), end = end_of_chunk(count); at < end; at += get_local_size(0))
        if (!(has_gaps && words[at] == UINT_MAX) && (mixed(~salt, at / 2) & choice) == chosen)
            words[at] = bits | (mixed(salt, at) & mask);
}
