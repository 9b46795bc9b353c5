// Appending items to the streams of `simd-ell`, or only counting what they take.

#include "spmv-csr/simd-ell/format.cl"

// What the parts of an item take, in eighths of a gather.
#define GATHER_COST 8
#define RUN_COST 5
#define TARGET_COST 8

// The fewest entries of a run. Zeros fill its other lanes.
#define RUN_LEAST (WIDTH / 2 + 1)

typedef struct {
    uint cols;
    global const uint *starts, *columns;
    global const Number *values;
} Matrix;

// `at` is where the next item goes, and `end` where the last one ends. While `shares` is 0, nothing is written.
typedef struct {
    uint2 at, end;
    uint shares;
    global Number *values;
    global uint *words;
    global uint2 *bounds;
} Stream;

// The parts of an item in the streams.
typedef struct {
    global Number *run_values, *gather_values;
    global uint *runs, *gathers, *target;
    bool wide;
} Item;

INLINE uint length_of(const Matrix *matrix, uint row) {
    return matrix->starts[row + 1] - matrix->starts[row];
}

INLINE bool is_wide(uint lowest, uint highest) {
    return highest - lowest > USHRT_MAX;
}

// The work before a place, by which the items are cut into equal shares.
INLINE ulong work(uint2 at) {
    return 8 * (ulong)at.x + at.y;
}

// Makes room for an item, and says whether it is to be filled in. It then has its head, and zeros elsewhere.
static bool append(Stream *stream, uint row, Shape shape, Item *item) {
    const uint2 at = stream->at;
    const uint before_target = HEAD_WORDS + shape.runs + shape.gathers * gather_words(shape.wide);
    const uint2 size = (uint2)(shape.runs + shape.gathers, before_target + target_words(shape.target));
    stream->at += size;
    if (!stream->shares)
        return false;
    const ulong all = work(stream->end), reached = work(stream->at) * stream->shares;
    for (uint share = work(at) * stream->shares / all + 1; share * all <= reached; share++)
        stream->bounds[share] = stream->at;

    global Number *values = stream->values + (size_t)at.x * WIDTH;
    global uint *words = stream->words + at.y;
    for (uint i = 0; i < size.x * WIDTH; i++)
        values[i] = 0;
    for (uint i = HEAD_WORDS; i < size.y; i++)
        words[i] = 0;
    words[0] = row;
    words[1] = packed(shape);
    item->run_values = values;
    item->gather_values = values + shape.runs * WIDTH;
    item->runs = words + HEAD_WORDS;
    item->gathers = item->runs + shape.runs;
    item->target = words + before_target;
    item->wide = shape.wide;
    return true;
}

// Puts an entry in a lane of a gather, no column of which is below `lowest`.
INLINE void put_gathered(const Matrix *matrix, uint entry, const Item *item, uint step, uint lane, uint lowest) {
    global uint *words = item->gathers + step * gather_words(item->wide);
    item->gather_values[step * WIDTH + lane] = matrix->values[entry];
    if (item->wide) {
        words[lane] = matrix->columns[entry];
    } else {
        words[0] = lowest;
        set_offset(words + 1, lane, matrix->columns[entry] - lowest);
    }
}
