// The vector of floats that kernels for CPUs are written in.
//
// LANES   the floats in it: 4, 8 or 16; or 1, for such a kernel on a GPU

#define PASTE(name, lanes) name##lanes
#define WITH_LANES(name, lanes) PASTE(name, lanes)

#if LANES == 1
typedef float Vector;
#define load_vector(index, from) (from)[index]
#define store_vector(value, index, to) ((to)[index] = (value))
#else
typedef WITH_LANES(float, LANES) Vector;
#define load_vector WITH_LANES(vload, LANES)
#define store_vector WITH_LANES(vstore, LANES)
#endif
