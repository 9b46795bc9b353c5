//! The command line of sgemm, and the cases that it names.

use crate::families::{self, Drawn};
use crate::inputs::Inputs;
use clap::ValueEnum;
use kernelmark_gemm::{Layout, Shape};
use kernelmark_harness::{Error, Footprint, Result};

/// C = alpha op(A) op(B) + beta C.
#[derive(clap::Args)]
pub struct Args {
    /// C is M x N and the sums have K terms; one number is a cube. Repeatable
    #[arg(long, value_name = "MxNxK", value_parser = size)]
    size: Vec<[usize; 3]>,
    /// Products of the kinds that users have, drawn at random from this seed, each with its own --trans and --beta
    #[arg(long, value_name = "SEED", conflicts_with_all = ["trans", "beta"])]
    families: Option<u64>,
    /// Whether A and B are stored as they are used (N) or transposed (T)
    #[arg(long, default_value = "NN", value_parser = ["NN", "NT", "TN", "TT"], ignore_case = true)]
    trans: String,
    /// The factor of the product
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true, value_parser = scalar)]
    alpha: f32,
    /// The factor of C, which is not read if this is 0
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true, value_parser = scalar)]
    beta: f32,
    /// The order in which all three matrices are stored
    #[arg(long, value_enum, default_value = "row")]
    layout: Order,
    /// The leading dimension of A [default: no gaps]
    #[arg(long, value_name = "N", value_parser = dimension)]
    lda: Option<usize>,
    /// The leading dimension of B [default: no gaps]
    #[arg(long, value_name = "N", value_parser = dimension)]
    ldb: Option<usize>,
    /// The leading dimension of C [default: no gaps]
    #[arg(long, value_name = "N", value_parser = dimension)]
    ldc: Option<usize>,
    /// The floats before the first element of each matrix
    #[arg(long, value_name = "A,B,C", default_value = "0,0,0", value_parser = offsets)]
    offsets: [usize; 3],
    /// What the matrices hold
    #[arg(long, value_enum, default_value_t)]
    inputs: Inputs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    /// Row-major.
    #[value(alias = "row-major")]
    Row,
    /// Column-major, as in Fortran.
    #[value(aliases = ["column", "col-major", "column-major"])]
    Col,
}

/// One product.
#[derive(Clone, Copy)]
pub struct Case {
    pub(crate) shape: Shape,
    pub(crate) inputs: Inputs,
}

impl Args {
    pub(crate) fn cases(&self) -> Result<Vec<Case>> {
        let named = self.size.iter().map(|size| self.case(*size, &self.trans, self.beta));
        let drawn = |(size, trans, beta): Drawn| self.case(size, trans, beta);
        named.chain(self.families.into_iter().flat_map(families::draw).map(drawn)).collect()
    }

    fn case(&self, [m, n, k]: [usize; 3], trans: &str, beta: f32) -> Result<Case> {
        let transposed = |operand: usize| trans.as_bytes()[operand].eq_ignore_ascii_case(&b'T');
        let layout = |flag: &str, (rows, cols), transposed: bool, ld: Option<usize>, offset| {
            let dense = Layout::dense(rows, cols, (self.layout == Order::Col) != transposed);
            match ld.unwrap_or(dense.ld) {
                ld if ld >= dense.ld => Ok(Layout { ld, offset, ..dense }),
                ld => Err(Error::Input(format!("--{flag} is {ld}, but {m}x{n}x{k} needs at least {}", dense.ld))),
            }
        };
        let shape = Shape {
            a: layout("lda", (m, k), transposed(0), self.lda, self.offsets[0])?,
            b: layout("ldb", (k, n), transposed(1), self.ldb, self.offsets[1])?,
            c: layout("ldc", (m, n), false, self.ldc, self.offsets[2])?,
            alpha: self.alpha,
            beta,
        };
        Ok(Case { shape, inputs: self.inputs })
    }
}

impl Case {
    /// Whether an element's tolerance is over a thirtieth of a typical term.
    pub(crate) fn has_long_sums(&self) -> bool {
        self.shape.sizes()[2] >= 1 << 14 && self.shape.alpha != 0.0
    }

    /// Whether an operand is stored transposed.
    pub(crate) fn is_transposed(&self, operand: &Layout) -> bool {
        operand.column_major != self.shape.c.column_major
    }

    /// The same with about that share of the work, and no gaps. Rows go first, which leaves each element's sum and its
    /// strides as they were.
    pub(crate) fn smaller(&self, share: f64) -> Self {
        let mut sizes = self.shape.sizes();
        for _ in 0..share.recip().log2().round() as u32 {
            let largest = (0..3).max_by_key(|&axis| sizes[axis]).unwrap_or(0);
            let axis = if sizes[0] >= 256.max(sizes[largest] / 8) { 0 } else { largest };
            sizes[axis] = sizes[axis].div_ceil(2);
        }
        let ([m, n, k], Shape { a, b, c, .. }) = (sizes, self.shape);
        let [a, b, c] =
            [(m, k, a), (k, n, b), (m, n, c)].map(|(rows, cols, x)| Layout::dense(rows, cols, x.column_major));
        Self { shape: Shape { a, b, c, ..self.shape }, ..*self }
    }

    /// The same with sums that are exact. Scalars of 0 and 1 stay, since kernels take other paths for them.
    pub(crate) fn exact(&self) -> Self {
        let [alpha, beta] = [self.shape.alpha, self.shape.beta].map(|x| if x == 0.0 || x == 1.0 { x } else { 2.0 });
        Self { shape: Shape { alpha, beta, ..self.shape }, inputs: Inputs::Telling }
    }

    /// The size, and each flag that is not at its default.
    fn flags(&self) -> Vec<(&'static str, String)> {
        let (Shape { a, b, c, alpha, beta }, [m, n, k]) = (self.shape, self.shape.sizes());
        let trans: String = [a, b].iter().map(|operand| if self.is_transposed(operand) { 'T' } else { 'N' }).collect();
        let inputs = self.inputs.to_possible_value().map(|value| value.get_name().to_owned());
        let flags = [
            ("size", true, format!("{m}x{n}x{k}")),
            ("trans", trans != "NN", trans),
            ("layout", c.column_major, "col".into()),
            ("alpha", alpha != 1.0, alpha.to_string()),
            ("beta", beta != 0.0, beta.to_string()),
            ("lda", a.ld != a.lines().1, a.ld.to_string()),
            ("ldb", b.ld != b.lines().1, b.ld.to_string()),
            ("ldc", c.ld != c.lines().1, c.ld.to_string()),
            ("offsets", a.offset + b.offset + c.offset > 0, format!("{},{},{}", a.offset, b.offset, c.offset)),
            ("inputs", self.inputs != Inputs::default(), inputs.unwrap_or_default()),
        ];
        flags.into_iter().filter(|(_, given, _)| *given).map(|(flag, _, value)| (flag, value)).collect()
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let word = |(flag, value)| match flag {
            "size" | "trans" | "layout" | "inputs" => value,
            _ => format!("{flag}={value}"),
        };
        self.flags().into_iter().map(word).collect::<Vec<_>>().join(",")
    }

    fn arguments(&self) -> Vec<String> {
        self.flags().into_iter().map(|(flag, value)| format!("--{flag}={value}")).collect()
    }

    fn footprint(&self) -> Footprint {
        let [a, b, c] = [self.shape.a, self.shape.b, self.shape.c].map(|layout| 4.0 * layout.buffer_len() as f64);
        // The reference has two doubles for each element of C, and a check holds up to three copies of the output.
        let reference = 16.0 * self.shape.c.rows as f64 * self.shape.c.cols as f64;
        let problems = if self.has_long_sums() { 2.0 } else { 1.0 };
        Footprint { buffers: vec![a, b, c], host: problems * (a + b + 3.0 * c + reference) }
    }
}

fn whole_number(text: &str) -> Result<usize, String> {
    let (text, limit) = (text.trim(), Shape::MAX_SIZE);
    match text.parse() {
        Ok(number) if number <= limit => Ok(number),
        _ if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(format!("{text} is too large; the limit is {limit}"))
        }
        _ => Err(format!("`{text}` is not a whole number")),
    }
}

fn dimension(text: &str) -> Result<usize, String> {
    Some(whole_number(text)?).filter(|size| *size > 0).ok_or_else(|| "a size cannot be zero".into())
}

fn size(text: &str) -> Result<[usize; 3], String> {
    match text.split(['x', 'X', '×']).map(dimension).collect::<Result<Vec<_>, _>>()?[..] {
        [side] => Ok([side; 3]),
        [m, n, k] => Ok([m, n, k]),
        _ => Err("expected MxNxK, or one number for a cube".into()),
    }
}

fn offsets(text: &str) -> Result<[usize; 3], String> {
    let offsets = text.split(',').map(whole_number).collect::<Result<Vec<_>, _>>()?;
    offsets.try_into().map_err(|_| "expected three offsets, as A,B,C".into())
}

fn scalar(text: &str) -> Result<f32, &'static str> {
    let usable = |value: &f32| *value == 0.0 || (1e-20..=1e20).contains(&value.abs());
    text.trim().parse().ok().filter(usable).ok_or("expected 0, or a number of magnitude 1e-20 to 1e20")
}
