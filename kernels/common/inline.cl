// Marks a helper that must vanish into its caller, so that its arrays stay in registers and its flags fold away.
// Its parameters must not be `restrict`, which Oclgrind cannot run once inlined.

#define INLINE static inline __attribute__((always_inline))
