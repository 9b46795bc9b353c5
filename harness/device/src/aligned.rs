//! Host memory for libraries that run beside OpenCL.

use bytemuck::Pod;

/// A copy that starts on a cache line, as OpenCL's buffers do. Elsewhere, each of a library's vectors would span two.
pub struct Aligned<T> {
    memory: Vec<T>,
    start: usize,
}

impl<T: Pod> Aligned<T> {
    /// One of `values`.
    pub fn new(values: &[T]) -> Self {
        const LINE: usize = 64;
        let mut memory = Vec::<T>::with_capacity(values.len() + LINE);
        let start = memory.as_ptr().align_offset(LINE).min(LINE);
        memory.resize(start, T::zeroed());
        memory.extend_from_slice(values);
        Self { memory, start }
    }
}

impl<T> std::ops::Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.memory[self.start..]
    }
}

impl<T> std::ops::DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.memory[self.start..]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_starts_on_a_cache_line() {
        let originals: Vec<Vec<u32>> = (0..20).map(|len| (0..len).collect()).collect();
        let copies: Vec<_> = originals.iter().map(|values| super::Aligned::new(values)).collect();
        for (original, copy) in originals.iter().zip(&copies) {
            assert_eq!((&**copy, copy.as_ptr().addr() % 64), (&original[..], 0));
        }
    }
}
