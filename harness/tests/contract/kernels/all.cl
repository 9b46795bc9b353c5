// A kernel for each part of the contract. FAULT plants a fault in some.

kernel void invert(global const uchar *bytes, global uchar *inverted) {
    const size_t at = get_global_id(0);
    if (!(FAULT == 1 && bytes[at] == 0))
        inverted[at] = ~bytes[at];
    if (FAULT == 2 && at == 0)
        inverted[get_global_size(0)] = 1;
    if (FAULT == 3 && at == get_global_size(0) - 1 && inverted[at] != 7)
        ((global uchar *)bytes)[at] = 248;
}

kernel void invert_through(global const uchar *bytes, global uchar *inverted, local uchar *mirror) {
    const size_t at = get_local_id(0), last = get_local_size(0) - 1;
    mirror[last - at] = bytes[last - at];
    barrier(CLK_LOCAL_MEM_FENCE);
    inverted[at] = ~mirror[at];
}

kernel void decrement(global uchar *bytes) {
    bytes[get_global_id(0)] -= 1;
}

// Takes one step from `inverted` towards the inverse of `bytes`, and notes if it was not there yet.
kernel void approach(global const uchar *bytes, global uchar *inverted, global int *moved) {
    const size_t at = get_global_id(0);
    if (inverted[at] != (uchar)~bytes[at]) {
        inverted[at] += 1;
        *moved = 1;
    }
}
