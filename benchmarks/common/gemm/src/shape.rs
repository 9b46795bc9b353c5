//! The sizes, scalars and memory layout of a GEMM.

/// Where a matrix lies in its buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    /// Its rows.
    pub rows: usize,
    /// Its columns.
    pub cols: usize,
    /// Whether neighbours in memory differ in the row.
    pub column_major: bool,
    /// The distance between its rows or, if it is column-major, its columns.
    pub ld: usize,
    /// The index of its first element.
    pub offset: usize,
}

impl Layout {
    /// A matrix without gaps.
    pub fn dense(rows: usize, cols: usize, column_major: bool) -> Self {
        Self { rows, cols, column_major, ld: if column_major { rows } else { cols }, offset: 0 }
    }

    /// The same memory, seen as the transposed matrix.
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, column_major: !self.column_major, ..self }
    }

    /// The number of its contiguous lines, and their length.
    pub fn lines(&self) -> (usize, usize) {
        if self.column_major { (self.cols, self.rows) } else { (self.rows, self.cols) }
    }

    /// The index of an element in the buffer.
    pub fn index(&self, row: usize, col: usize) -> usize {
        self.offset + if self.column_major { col * self.ld + row } else { row * self.ld + col }
    }

    /// The smallest buffer that holds it.
    pub fn buffer_len(&self) -> usize {
        self.index(self.rows - 1, self.cols - 1) + 1
    }

    /// Whether it consists of whole, aligned groups of four.
    pub(super) fn is_aligned(&self) -> bool {
        [self.offset, self.ld, self.lines().1].iter().all(|size| size.is_multiple_of(4))
    }
}

/// C = alpha A B + beta C. A transposed operand is one of the other major order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// A, of m x k.
    pub a: Layout,
    /// B, of k x n.
    pub b: Layout,
    /// C, of m x n.
    pub c: Layout,
    /// The factor of the product.
    pub alpha: f32,
    /// The factor of C, which is not read if this is zero.
    pub beta: f32,
}

impl Shape {
    /// The largest size or leading dimension. Kernels count in 32 bits, and tiles reach a little past the edges.
    pub const MAX_SIZE: usize = (1 << 31) - (1 << 16);

    /// `[m, n, k]`.
    pub fn sizes(&self) -> [usize; 3] {
        [self.c.rows, self.c.cols, self.a.cols]
    }

    /// The same work on the same memory, as C' = B' A'.
    pub fn transposed(self) -> Self {
        Self { a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }
}
