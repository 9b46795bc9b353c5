// The harness's own kernels.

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

// The rest does on the device what contents.rs does on the host. Each work-group takes CHUNK words, and
// the first work-item also takes the bytes after the last whole word, as a word that ends in zeros.

ulong first_word(void) {
    return (ulong)get_group_id(0) * CHUNK + get_local_id(0);
}

ulong end_of_chunk(ulong bytes) {
    return min(bytes / 4, ((ulong)get_group_id(0) + 1) * CHUNK);
}

uint mixed(uint word, ulong place) {
    uint bits = word ^ (uint)place * 0x9e3779b1u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return bits ^ bits >> 16;
}

bool has_tail(ulong bytes) {
    return get_global_id(0) == 0 && bytes % 4 != 0;
}

uint load_tail(global const uint *words, ulong bytes) {
    global const uchar *tail = (global const uchar *)(words + bytes / 4);
    return as_uint((uchar4)(tail[0], bytes % 4 > 1 ? tail[1] : 0, bytes % 4 > 2 ? tail[2] : 0, 0));
}

void store_tail(global uint *words, ulong bytes, uint word) {
    global uchar *tail = (global uchar *)(words + bytes / 4);
    const uchar4 parts = as_uchar4(word);
    tail[0] = parts.x;
    if (bytes % 4 > 1)
        tail[1] = parts.y;
    if (bytes % 4 > 2)
        tail[2] = parts.z;
}

kernel void fill(global uint *words, ulong bytes, uint word) {
    for (ulong at = first_word(), end = end_of_chunk(bytes); at < end; at += get_local_size(0))
        words[at] = word;
    if (has_tail(bytes))
        store_tail(words, bytes, word);
}

kernel void digest(global const uint *words, ulong bytes, global uint *total) {
    uint sum = has_tail(bytes) ? mixed(load_tail(words, bytes), bytes / 4) : 0;
    for (ulong at = first_word(), end = end_of_chunk(bytes); at < end; at += get_local_size(0))
        sum += mixed(words[at], at);
    atomic_add(total, sum);
}

kernel void spoil(global uint *words, ulong bytes, uint bits, uint mask, uint salt, uint choice, uint chosen,
                  uint has_gaps) {
    for (ulong at = first_word(), end = end_of_chunk(bytes); at < end; at += get_local_size(0))
        if (!(has_gaps && words[at] == UINT_MAX) && (mixed(~salt, at / 2) & choice) == chosen)
            words[at] = bits | (mixed(salt, at) & mask);
    if (has_tail(bytes) && (mixed(~salt, bytes / 8) & choice) == chosen)
        store_tail(words, bytes, bits | (mixed(salt, bytes / 4) & mask));
}
