// The vector of floats that kernels for CPUs are written in.
//
// LANES   the floats in it: 4, 8 or 16

#define PASTE(name, lanes) name##lanes
#define WITH_LANES(name, lanes) PASTE(name, lanes)

typedef WITH_LANES(float, LANES) Vector;
#define load_vector WITH_LANES(vload, LANES)
#define store_vector WITH_LANES(vstore, LANES)
