// patches.cl or resident.cl for NVIDIA's GPUs. A row of patches lies within one warp, so their columns pass from
// register to register. That halves their traffic, and frees it from the barrier.
//
// RESIDENT   1 for resident.cl

#include "common/inline.cl"

INLINE float from_previous_lane(float value) {
    __asm__ volatile("shfl.sync.up.b32 %0, %0, 1, 0, -1;" : "+f"(value));
    return value;
}

INLINE float from_next_lane(float value) {
    __asm__ volatile("shfl.sync.down.b32 %0, %0, 1, 31, -1;" : "+f"(value));
    return value;
}

// Mail takes about this many cycles to arrive. To ask for it sooner costs a second round trip.
#define MAIL_CYCLES 550

INLINE void await_mail(void) {
    uint start, now;
    __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(start));
    do
        __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(now));
    while (now - start < MAIL_CYCLES);
}

#include "hotspot/patch.cl"

#if RESIDENT
#include "hotspot/resident.cl"
#else
#include "hotspot/patches.cl"
#endif
