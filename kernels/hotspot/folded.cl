// The step with its constants folded together:
//
//   next = keep cell + share (north + west + south + east) + source
//
// `keep` is rounded, which alone would move every cell the same way in each step. The source makes up for that, with
// `residue` times the cell as it was loaded.

#include "common/inline.cl"

#define WEIGHTS_PARAMETERS float keep, float share, float gain, float bias, float residue
#define WEIGHTS ((Weights){keep, share, gain, bias, residue})

typedef struct {
    float keep, share, gain, bias, residue;
} Weights;

// Both are for floats and for vectors.
#define SOURCE(weights, cell, power) ((weights).gain * (power) + ((weights).residue * (cell) + (weights).bias))
#define NEXT(weights, cell, neighbours, source) ((weights).keep * (cell) + ((weights).share * (neighbours) + (source)))
