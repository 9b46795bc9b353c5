// `sliced-ell` for NVIDIA GPUs from Ampere on, and a matrix somewhat larger than the L2 cache. Read again and again,
// such a matrix pushes each of its lines out before that is next needed. Here most of it is marked to leave the cache
// first, so the rest is still there for the next product, and so are x and y.
//
// KEPT   the sixteenths of the values that are not marked

#include "common/inline.cl"

INLINE uint4 load_marked(global const void *address, uint bytes) {
    ulong policy;
    uint4 words = 0;
    __asm__("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, %1;" : "=l"(policy) : "f"(KEPT / 16.0f));
    if (bytes == 16)
        __asm__("ld.global.nc.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                : "l"(address), "l"(policy));
    else if (bytes == 8)
        __asm__("ld.global.nc.L2::cache_hint.v2.u32 {%0, %1}, [%2], %3;"
                : "=r"(words.x), "=r"(words.y)
                : "l"(address), "l"(policy));
    else
        __asm__("ld.global.nc.L2::cache_hint.u32 %0, [%1], %2;" : "=r"(words.x) : "l"(address), "l"(policy));
    return words;
}

#define LOAD(address)                                                                                                  \
    ((union {                                                                                                          \
         uint4 words;                                                                                                  \
         Numbers numbers;                                                                                              \
     }){load_marked(address, sizeof(Numbers))}                                                                         \
         .numbers)

#include "spmv-csr/sliced-ell.cl"
