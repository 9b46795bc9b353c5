// The instructions of NVIDIA's Hopper that tensor.cl uses, each behind a named function.
//
// The compiler targets sm_90 and refuses warpgroup instructions. The harness strips the comment mark that SM_90A puts
// before them and builds the resulting PTX for sm_90a.

#include "sgemm/operands.cl"

#define SM_90A "//sm_90a "

INLINE uint shared_address(local const void *pointer) {
    return (uint)(ulong)pointer;
}

// A barrier in shared memory that opens when one expected copy has arrived.
INLINE void arrival_init(uint arrival) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(arrival) : "memory");
    __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Has the copy engine bring `bytes` to shared memory.
INLINE void copy_async(uint to, global const void *from, uint bytes, uint arrival) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(arrival), "r"(bytes) : "memory");
    __asm__ volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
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

// Hardware barrier `id` between two warpgroups: one waits at it, and the other only signals.
INLINE void turn_wait(uint id) {
    __asm__ volatile("bar.sync %0, 256;" ::"r"(id) : "memory");
}

INLINE void turn_signal(uint id) {
    __asm__ volatile("bar.arrive %0, 256;" ::"r"(id) : "memory");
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
#define NAMES_48 NAMES_32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define NAMES_64 NAMES_48 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"

#if TILE_N == 16
#define PRODUCT "m64n16k8.f32.tf32.tf32 {" NAMES_8 "}, {%8,%9,%10,%11}, %12, %13"
#define SUMS(d) SUMS_8(d, 0)
#elif TILE_N == 32
#define PRODUCT "m64n32k8.f32.tf32.tf32 {" NAMES_16 "}, {%16,%17,%18,%19}, %20, %21"
#define SUMS(d) SUMS_16(d, 0)
#elif TILE_N == 48
#define PRODUCT "m64n48k8.f32.tf32.tf32 {" NAMES_24 "}, {%24,%25,%26,%27}, %28, %29"
#define SUMS(d) SUMS_16(d, 0), SUMS_8(d, 16)
#elif TILE_N == 64
#define PRODUCT "m64n64k8.f32.tf32.tf32 {" NAMES_32 "}, {%32,%33,%34,%35}, %36, %37"
#define SUMS(d) SUMS_32(d, 0)
#elif TILE_N == 96
#define PRODUCT "m64n96k8.f32.tf32.tf32 {" NAMES_48 "}, {%48,%49,%50,%51}, %52, %53"
#define SUMS(d) SUMS_32(d, 0), SUMS_16(d, 32)
#else
#define PRODUCT "m64n128k8.f32.tf32.tf32 {" NAMES_64 "}, {%64,%65,%66,%67}, %68, %69"
#define SUMS(d) SUMS_32(d, 0), SUMS_32(d, 32)
#endif

// Starts d = a b, or d += a b, for a warpgroup's 64 x 8 of A in registers and 8 x TILE_N of B in shared memory.
INLINE void product(float *d, const uint *a, ulong b, bool add) {
    if (add)
        __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned." PRODUCT ", 1, 1;"
                         : SUMS(d)
                         : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(1));
    else
        __asm__ volatile(SM_90A "wgmma.mma_async.sync.aligned." PRODUCT ", 1, 1;"
                         : SUMS(d)
                         : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(0));
}
