// What `pipeline` needs of NVIDIA's assembly language.

#include "common/inline.cl"

#define WARP 32

// sum + factor times one byte of `word`.
INLINE uint add_byte(uint sum, uint word, int byte, uint factor) {
    __asm__("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(word), "r"(factor << 8 * byte));
    return sum;
}

INLINE int from_lane_above(int value) {
    __asm__ volatile("shfl.sync.up.b32 %0, %0, 1, 0, -1;" : "+r"(value));
    return value;
}

INLINE uint from_first_lane(uint value) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
    return value;
}

INLINE void sync_warp(void) {
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

// A barrier of two warps. `number` is not 0, which is the whole group's.
INLINE void meet(uint number) {
    __asm__ volatile("barrier.sync.aligned %0, 64;" ::"r"(number) : "memory");
}

// Orders accesses for the whole device.
INLINE void fence(void) {
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
}

// The counter's value. It grows by one, and is 0 again after `count` calls.
INLINE uint take_ticket(global uint *counter, uint count) {
    uint ticket;
    __asm__ volatile("atom.global.inc.u32 %0, [%1], %2;" : "=r"(ticket) : "l"(counter), "r"(count - 1) : "memory");
    return ticket;
}

// Stores that other groups will see.
INLINE void post(global int *to, int value) {
    __asm__ volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

INLINE void post_quad_if(bool so, global int *to, const int quad[4]) {
    __asm__ volatile(
        "{ .reg .pred so; setp.ne.u32 so, %0, 0; @so st.relaxed.gpu.global.v4.u32 [%1], {%2, %3, %4, %5}; }" ::"r"(
            (uint)so),
        "l"(to), "r"(quad[0]), "r"(quad[1]), "r"(quad[2]), "r"(quad[3]));
}

// Waits until another group has posted at least `least`, and gives what it is.
INLINE int await(global const int *from, int least, uint pause_ns) {
    for (;;) {
        int value;
        __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
        if (value >= least)
            return value;
        if (pause_ns)
            __asm__ volatile("nanosleep.u32 %0;" ::"r"(pause_ns));
    }
}
