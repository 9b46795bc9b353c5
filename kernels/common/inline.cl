// Marks a helper that must vanish into its caller, so that its arrays stay in registers and its flags fold away.
// Its parameters must not be `restrict`, which Oclgrind cannot run once inlined.

#define INLINE static inline __attribute__((always_inline))

// Component `index` of a vector. It costs nothing in an unrolled loop.
INLINE float component(float4 v, int index) {
    return index == 0 ? v.x : index == 1 ? v.y : index == 2 ? v.z : v.w;
}
