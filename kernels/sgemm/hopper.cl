// The instructions of NVIDIA's Hopper that the tensor kernels use, each behind a named function.
//
// The compiler targets sm_90 and refuses warpgroup instructions. The harness strips the comment mark that SM_90A puts
// before them and builds the resulting PTX for sm_90a.

#include "sgemm/warp.cl"

#define SM_90A "//sm_90a "

INLINE uint shared_address(local const void *pointer) {
    return (uint)(ulong)pointer;
}

INLINE float2 read_shared(uint address) {
    float x, y;
    __asm__ volatile("ld.shared.v2.f32 {%0,%1}, [%2];" : "=f"(x), "=f"(y) : "r"(address) : "memory");
    return (float2)(x, y);
}

// A barrier in shared memory that opens when one expected copy has arrived.
INLINE void arrival_init(uint arrival) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(arrival) : "memory");
}

// Lets the copy engine see such barriers.
INLINE void publish_arrivals(void) {
    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Has the copy engine bring `bytes` to shared memory.
INLINE void copy_async(uint to, global const void *from, uint bytes, uint arrival) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival), "r"(bytes) : "memory");
    __asm__ volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
        "l"((ulong)from), "r"(bytes), "r"(arrival)
        : "memory");
}

// Waits for a barrier's copy number `count`, from 0.
INLINE void arrival_wait(uint arrival, uint count) {
    __asm__ volatile("{\n.reg .pred done;\nagain:\nmbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                     "@!done bra again;\n}" ::"r"(arrival),
                     "r"(count & 1)
                     : "memory");
}

// Hardware barrier `id` between two warpgroups: one waits at it, and the other only signals. The short forms,
// `bar.sync` and `bar.arrive`, are aligned: they promise that the whole work-group takes the same instruction.
INLINE void turn_wait(uint id) {
    __asm__ volatile("barrier.sync %0, 256;" ::"r"(id) : "memory");
}

INLINE void turn_signal(uint id) {
    __asm__ volatile("barrier.arrive %0, 256;" ::"r"(id) : "memory");
}

// Describes a tile in shared memory to the tensor cores: lines of 128 bytes along k, swizzled in blocks of 8 lines.
INLINE ulong tile_descriptor(uint tile) {
    return (tile & 0x3ffff) >> 4 | 1ul << 16 | (1024ul >> 4) << 32 | 1ul << 62;
}

// Keeps the compiler from moving arithmetic on a register across the instructions around this point.
INLINE void pin(float *value) {
    __asm__ volatile("" : "+f"(*value)::"memory");
}

INLINE void products_begin(void) {
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;" ::: "memory");
}

INLINE void products_commit(void) {
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned;" ::: "memory");
}

INLINE void products_wait(void) {
    __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// An instruction names each of its registers, so there is a list for each width.
#define SUMS_8(d, i)                                                                                                   \
    "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]),        \
        "+f"(d[i + 7])
#define SUMS_16(d, i) SUMS_8(d, i), SUMS_8(d, i + 8)
#define SUMS_32(d, i) SUMS_16(d, i), SUMS_16(d, i + 16)
#define NAMES_8 "%0,%1,%2,%3,%4,%5,%6,%7"
#define NAMES_16 NAMES_8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define NAMES_24 NAMES_16 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define NAMES_32 NAMES_24 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define NAMES_40 NAMES_32 ",%32,%33,%34,%35,%36,%37,%38,%39"
#define NAMES_48 NAMES_40 ",%40,%41,%42,%43,%44,%45,%46,%47"
#define NAMES_64 NAMES_48 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"

#if TILE_N == 16
#define OPERANDS "{" NAMES_8 "}, {%8,%9,%10,%11}, %12, %13"
#define SUMS(d) SUMS_8(d, 0)
#elif TILE_N == 32
#define OPERANDS "{" NAMES_16 "}, {%16,%17,%18,%19}, %20, %21"
#define SUMS(d) SUMS_16(d, 0)
#elif TILE_N == 48
#define OPERANDS "{" NAMES_24 "}, {%24,%25,%26,%27}, %28, %29"
#define SUMS(d) SUMS_16(d, 0), SUMS_8(d, 16)
#elif TILE_N == 64
#define OPERANDS "{" NAMES_32 "}, {%32,%33,%34,%35}, %36, %37"
#define SUMS(d) SUMS_32(d, 0)
#elif TILE_N == 80
#define OPERANDS "{" NAMES_40 "}, {%40,%41,%42,%43}, %44, %45"
#define SUMS(d) SUMS_32(d, 0), SUMS_8(d, 32)
#elif TILE_N == 96
#define OPERANDS "{" NAMES_48 "}, {%48,%49,%50,%51}, %52, %53"
#define SUMS(d) SUMS_32(d, 0), SUMS_16(d, 32)
#else
#define OPERANDS "{" NAMES_64 "}, {%64,%65,%66,%67}, %68, %69"
#define SUMS(d) SUMS_32(d, 0), SUMS_32(d, 32)
#endif

#define QUOTE(text) #text
#define WITH_WIDTH(width) "wgmma.mma_async.sync.aligned.m64n" QUOTE(width)
#define PRODUCT(types, signs, d, a, b, add)                                                                            \
    __asm__ volatile(SM_90A WITH_WIDTH(TILE_N) types OPERANDS signs                                                    \
                     : SUMS(d)                                                                                         \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(add))

// Starts d = a b, or d += a b, for a warpgroup's 64 rows of A in registers and TILE_N columns of B in shared memory.
// It covers 32 bytes along k: 16 values of f16, or 8 of TF32.
INLINE void product(bool f16, float *d, const uint *a, ulong b, bool add) {
    if (f16 && add)
        PRODUCT("k16.f32.f16.f16 ", ", 1, 1, 0;", d, a, b, 1);
    else if (f16)
        PRODUCT("k16.f32.f16.f16 ", ", 1, 1, 0;", d, a, b, 0);
    else if (add)
        PRODUCT("k8.f32.tf32.tf32 ", ", 1, 1;", d, a, b, 1);
    else
        PRODUCT("k8.f32.tf32.tf32 ", ", 1, 1;", d, a, b, 0);
}

// The nearest two f16 values, the first in the low half.
INLINE uint pack_f16(float2 values) {
    uint bits;
    __asm__ volatile("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(values.x), "f"(values.y));
    return bits;
}

INLINE float2 unpack_f16(uint bits) {
    float first, second;
    __asm__("{\n.reg .b16 low, high;\nmov.b32 {low, high}, %2;\ncvt.f32.f16 %0, low;\ncvt.f32.f16 %1, high;\n}"
            : "=f"(first), "=f"(second)
            : "r"(bits));
    return (float2)(first, second);
}

// sums + min(1, |values| factors), on pairs of f16.
INLINE uint add_saturated(uint sums, uint values, uint factors) {
    __asm__("{\n.reg .b32 term;\nabs.f16x2 term, %1;\nmul.rn.sat.f16x2 term, term, %2;\nadd.rn.f16x2 %0, %0, term;\n}"
            : "+r"(sums)
            : "r"(values), "r"(factors));
    return sums;
}
