// The format of `tiles`.
//
// The matrix is cut into bands of about as many entries, and a band's steps are shared out among one or more tiles.
// Slot i is the band's row i, and the row that it does not finish has one too. A row too long for one slot has extra
// ones after those, which take its entries in turn.
//
// A step is (first entry, entries, base, entries whose column is below the base). An entry's key is its slot, with its
// column less the base in the upper half. For one below the base, `depths` says how often 2^16 was added to that.

#define FOLD 64u

typedef struct {
    uint first_step, end_step;
    // The rows that it finishes, and their place in the output.
    uint rows, target;
    // Its extra slots, and the start and the length of the list of their rows.
    uint extras, list, listed;
    // The tiles before it whose carries it takes, and whether it leaves one.
    uint earlier, is_open;
} Tile;

// A row's extra slots, which count from the first of all.
typedef struct __attribute__((aligned(8))) {
    ushort row, first, end, unused;
} Extras;
