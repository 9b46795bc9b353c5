//! The arrays in an `.npz`. Memory grows with what is really there, never by a header's word.

use crate::files::Fault;
use crate::files::source::Zip;
use crate::files::stream::{plainly, start_of};
use kernelmark_bench::npy;
use ndarray::{ArrayD, ShapeBuilder};
use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar};
use num_complex::{Complex32, Complex64};
use std::io::{self, BufReader, Read};

/// What an array's header says, once that is known to agree with the archive.
pub(super) struct Array {
    member: String,
    header: NpyHeader,
    /// Where its elements begin.
    offset: u64,
    pub kind: TypeChar,
    bytes: u64,
    pub shape: Vec<usize>,
}

impl Array {
    pub fn find(zip: &mut Zip, name: &str) -> Result<Self, Fault> {
        let member = format!("{name}.npy");
        let index = zip.index_for_name(&member).ok_or_else(|| Fault::Whole(format!("{member} is missing")))?;
        let file = zip.by_index(index)?;
        Self::new(&member, file.size(), file).map_err(|error| Fault::from(error).within(&member))
    }

    fn new(member: &str, size: u64, file: impl Read) -> io::Result<Self> {
        let start = start_of(file)?;
        // From version 2, a header may claim 4 GB for itself.
        if start.get(6).is_some_and(|version| *version > 1) && start.get(10..12) != Some(&[0, 0]) {
            return Err(io::Error::other("its header is damaged"));
        }
        let mut rest = &start[..];
        let header = NpyHeader::from_reader(&mut rest).map_err(|_| io::Error::other("its header is damaged"))?;
        let offset = (start.len() - rest.len()) as u64;
        let (kind, bytes) = match header.dtype() {
            DType::Plain(plain) if !plain.uses_pickled_array() => (plain.type_char(), plain.num_bytes().unwrap_or(0)),
            other => return Err(io::Error::other(format!("its type is {}", other.descr()))),
        };
        let shape: Vec<_> = header.shape().iter().map(|length| *length as usize).collect();
        let declared = header.shape().iter().try_fold(bytes as u64, |bytes, length| bytes.checked_mul(*length));
        if declared.is_none() || declared != size.checked_sub(offset) {
            return Err(io::Error::other(format!("its shape {shape:?} does not agree with its {size} bytes")));
        }
        Ok(Self { member: member.into(), header, offset, kind, bytes: bytes as u64, shape })
    }

    pub fn len(&self) -> usize {
        self.header.len() as usize
    }

    pub fn fault(&self, cause: String) -> Fault {
        Fault::Whole(cause).within(&self.member)
    }

    pub fn expect_shape(self, shape: &[usize]) -> Result<Self, Fault> {
        match self.shape == shape {
            true => Ok(self),
            false => Err(self.fault(format!("its shape is {:?}, where the other arrays need {shape:?}", self.shape))),
        }
    }

    /// The checksum follows the last element.
    fn read<T>(&self, zip: &mut Zip, read: impl FnOnce(NpyFile<&mut dyn Read>) -> io::Result<T>) -> Result<T, Fault> {
        let mut file = BufReader::new(zip.by_name(&self.member)?);
        let attempt = || {
            io::copy(&mut (&mut file).take(self.offset), &mut io::sink())?;
            let elements = read(NpyFile::with_header(self.header.clone(), &mut file))?;
            io::copy(&mut file, &mut io::sink()).map(|_| elements)
        };
        attempt().map_err(|error| Fault::from(plainly(error)).within(&self.member))
    }

    /// A short string of bytes or of ASCII in UTF-32.
    pub fn word(&self, zip: &mut Zip) -> Result<String, Fault> {
        let bytes = self.read(zip, |file| start_of(file.into_inner()))?;
        Ok(bytes.into_iter().filter(|byte| *byte != 0).take(20).map(char::from).collect())
    }

    /// Elements come in C's order, as do those of the other methods.
    pub fn integers<T: num_traits::NumCast + Copy>(&self, zip: &mut Zip) -> Result<Vec<T>, Fault> {
        if !matches!(self.kind, TypeChar::Int | TypeChar::Uint) {
            return Err(self.fault(format!("its type is {}, which is no integer", self.header.dtype().descr())));
        }
        self.read(zip, |file| npy::elements(file).map(in_order))
    }

    /// The parts of each value.
    pub fn numbers(&self, zip: &mut Zip) -> Result<Vec<f64>, Fault> {
        fn complex<S: npyz::Deserialize>(
            file: NpyFile<impl Read>,
            widen: fn(S) -> Complex64,
        ) -> io::Result<Vec<Complex64>> {
            file.data().map_err(io::Error::other)?.map(|value| value.map(widen)).collect()
        }
        let shape = self.shape.clone().set_f(self.header.order() == Order::Fortran);
        let values = match (self.kind, self.bytes) {
            (TypeChar::Complex, 8) => {
                self.read(zip, |file| complex(file, |z: Complex32| Complex64::new(z.re.into(), z.im.into())))?
            }
            (TypeChar::Complex, 16) => self.read(zip, |file| complex(file, |z: Complex64| z))?,
            (TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float, ..=8) => {
                return self.read(zip, |file| npy::elements(file).map(in_order));
            }
            _ => {
                let kind = self.header.dtype().descr();
                return Err(
                    self.fault(format!("its type is {kind}; save the matrix's astype(float) or astype(complex)"))
                );
            }
        };
        Ok(bytemuck::cast_vec(in_order(ArrayD::from_shape_vec(shape, values).map_err(io::Error::other)?)))
    }
}

fn in_order<T: Copy>(array: ArrayD<T>) -> Vec<T> {
    if array.is_standard_layout() { array.into_raw_vec_and_offset().0 } else { array.iter().copied().collect() }
}
