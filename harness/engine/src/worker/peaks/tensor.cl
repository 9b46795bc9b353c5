// Products of matrices of ones on Hopper's tensor cores, as fast as they go. A group is one warpgroup.
//
// F16       whether the factors are f16, or else TF32
// PRODUCTS  the products of 64 x 64 that a group adds up

#define SM_90A "//sm_90a "
#if F16
#define ONES 0x3c003c00u
#define SHAPE "m64n64k16.f32.f16.f16"
#define FLAGS "1, 1, 1, 0"
#else
#define ONES 0x3f800000u
#define SHAPE "m64n64k8.f32.tf32.tf32"
#define FLAGS "1, 1, 1"
#endif
#define FOUR(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define ALL_SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
#define BURST 4

// Keeps the compiler from moving arithmetic on the sums across this point.
static inline __attribute__((always_inline)) void pin(float *sums) {
#pragma unroll
    for (int index = 0; index < 32; index++)
        __asm__ volatile("" : "+f"(sums[index])::"memory");
}

kernel void products(global float *totals) {
    // B is 64 swizzled lines of 128 bytes, from a multiple of 1024 on.
    local uint memory[2304];
    for (uint index = get_local_id(0); index < 2304; index += 128)
        memory[index] = ONES;
    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint address = ((uint)(ulong)memory + 1023) & 0x3fc00;
    const ulong b = address >> 4 | 1ul << 16 | 64ul << 32 | 1ul << 62;

    uint a[4];
#pragma unroll
    for (int index = 0; index < 4; index++)
        a[index] = memory[128 * index + get_local_id(0)];

    float sums[32] = {0};
#pragma unroll 1
    for (int done = 0; done < PRODUCTS; done += BURST) {
        pin(sums);
        __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int product = 0; product < BURST; product++)
            __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned." SHAPE
                                    " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                                    "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, " FLAGS ";"
                             : ALL_SUMS
                             : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
        __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
        __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
        pin(sums);
    }
    float total = 0;
#pragma unroll
    for (int index = 0; index < 32; index++)
        total += sums[index];
    totals[get_global_id(0)] = total;
}
