// One step of one cell, as the heat equation is written.

#include "common/inline.cl"

typedef struct {
    // The step in time over a cell's heat capacity.
    float gain;
    // The conductances to a neighbour and to the air.
    float across, upward;
    // The air's temperature.
    float ambient;
} Chip;

// `vertical` and `horizontal` are each the sum of two neighbours.
INLINE float next_cell(float cell, float vertical, float horizontal, float power, Chip chip) {
    return cell + chip.gain * (power + (vertical - 2.0f * cell) * chip.across +
                               (horizontal - 2.0f * cell) * chip.across + (chip.ambient - cell) * chip.upward);
}
