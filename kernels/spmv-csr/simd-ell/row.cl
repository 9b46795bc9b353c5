// Items whose lanes take turns along one row. Wherever its entries are close enough, they make a run.

#include "spmv-csr/simd-ell/stream.cl"

// The shape for these entries of a row, which are also put in `item` if there is one.
static Shape walk_row(const Matrix *matrix, uint entry, uint end, const Item *item) {
    global const uint *columns = matrix->columns;
    uint runs = 0, gathered = 0, lowest = 0, wide = false;
    while (entry < end) {
        const uint column = columns[entry], beyond = column + WIDTH;
        if (entry + RUN_LEAST <= end && columns[entry + RUN_LEAST - 1] < beyond && beyond <= matrix->cols) {
            for (; entry < end && columns[entry] < beyond; entry++)
                if (item)
                    item->run_values[runs * WIDTH + columns[entry] - column] = matrix->values[entry];
            if (item)
                item->runs[runs] = column;
            runs++;
        } else {
            lowest = gathered % WIDTH ? lowest : column;
            wide |= is_wide(lowest, column);
            if (item)
                put_gathered(matrix, entry, item, gathered / WIDTH, gathered % WIDTH, lowest);
            gathered++, entry++;
        }
    }
    return (Shape){runs, (gathered + WIDTH - 1) / WIDTH, wide, ONE_ROW};
}

// In pieces of at most `most` entries. A row that has several has two slots for each multiple of `most` in its range of
// entries, which is enough.
static void pack_row(const Matrix *matrix, Stream *stream, uint row, uint most) {
    const uint start = matrix->starts[row], end = matrix->starts[row + 1];
    const uint pieces = max(1u, (end - start + most - 1) / most);
    for (uint piece = 0; piece < pieces; piece++) {
        const uint from = start + piece * most, to = min(end, from + most);
        Shape shape = walk_row(matrix, from, to, 0);
        shape.target = pieces > 1 ? PIECE : ONE_ROW;
        Item item;
        if (!append(stream, row, shape, &item))
            continue;
        walk_row(matrix, from, to, &item);
        if (pieces > 1)
            item.target[0] = start / most * 2, item.target[1] = piece, item.target[2] = pieces;
    }
}
