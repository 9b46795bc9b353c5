// NVIDIA's instructions for a warp of 32 lanes, each behind a named function.

#include "common/inline.cl"

// The value of the lane whose number differs from this one's in the bits of `mask`.
INLINE float from_lane(float value, int mask) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(value) : "r"(mask));
    return value;
}

// The value of that lane.
INLINE float of_lane(float value, int lane) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(value) : "r"(lane));
    return value;
}

// A barrier for the warp, which orders its lanes' accesses to memory.
INLINE void meet_lanes(void) {
    __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

// Whether it holds in any lane.
INLINE bool in_any_lane(bool holds) {
    uint lanes;
    __asm__ volatile("redux.sync.or.b32 %0, %1, 0xffffffff;" : "=r"(lanes) : "r"((uint)holds));
    return lanes != 0;
}

// d += a b, for 16 rows, 8 columns and 8 terms of TF32. Lane 4 g + t has rows g and g + 8 of A, column g of B, terms t
// and t + 4 of both, and columns 2 t and 2 t + 1 of its rows of d.
INLINE void warp_product(float *d, uint4 a, uint2 b) {
    __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                     "{%0,%1,%2,%3};"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// The nearest TF32 value, as the bits of a float.
INLINE uint round_to_tf32(float value) {
    uint bits;
    __asm__("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return bits;
}

// The value, or `limit` with its sign if that is smaller in size. A NaN gives the limit.
INLINE float within(float value, float limit) {
    __asm__("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(value) : "f"(limit));
    return value;
}

// Whether the others of `count` warps have all been counted in. This one then sees what they wrote, and resets the
// counter.
INLINE bool have_others_arrived(global uint *counter, uint count) {
    uint arrived;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(arrived) : "l"((ulong)counter) : "memory");
    if (in_any_lane(arrived != count - 1))
        return false;
    if (get_local_id(0) % 32 == 0)
        *counter = 0;
    return true;
}

// Counts a warp in, after all that it has written. The last of `count` gets true, sees what the others wrote, and
// leaves the counter at zero.
INLINE bool is_last_to_arrive(global uint *counter, uint count) {
    uint before = count;
    meet_lanes();
    if (get_local_id(0) % 32 == 0)
        __asm__ volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                         : "=r"(before)
                         : "l"((ulong)counter), "r"(count - 1)
                         : "memory");
    meet_lanes();
    return in_any_lane(before == count - 1);
}

// Reads what another work-group has written, past this multiprocessor's cache.
INLINE float4 read_fresh(global const float4 *from) {
    float x, y, z, w;
    __asm__ volatile("ld.relaxed.gpu.global.v4.f32 {%0,%1,%2,%3}, [%4];"
                     : "=f"(x), "=f"(y), "=f"(z), "=f"(w)
                     : "l"((ulong)from)
                     : "memory");
    return (float4)(x, y, z, w);
}

// Starts to bring the line at this address into the L2 cache.
INLINE void warm(global const void *address) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((ulong)address));
}
