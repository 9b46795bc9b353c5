//! SciPy's `.npz`: as SciPy writes it, and as the test does, which needs no Python.

use crate::{assert_refused, entries, read_as, run_in, zip};
use kernelmark_sparse::files;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeMap;

fn npy(kind: &str, shape: &[usize], bytes: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), bytes].concat()
}

fn ints(values: &[i64]) -> Vec<u8> {
    npy("<i8", &[values.len()], &Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())))
}

fn floats(shape: &[usize], values: &[f64]) -> Vec<u8> {
    npy(">f8", shape, &Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes())))
}

/// A later array replaces an earlier one of its name.
fn npz(format: &str, shape: &[i64], arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let common = [("format", npy("|S3", &[], format.as_bytes())), ("shape", ints(shape))];
    let all: BTreeMap<_, _> = common.iter().chain(arrays).map(|(name, npy)| (format!("{name}.npy"), npy)).collect();
    zip(&Vec::from_iter(all.iter().map(|(name, npy)| (name.as_str(), npy.to_vec()))))
}

fn csr(changes: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let arrays =
        [("indptr", ints(&[0, 1, 3])), ("indices", ints(&[1, 2, 0])), ("data", floats(&[3], &[7.0, 2.0, 5.0]))];
    npz("csr", &[2, 3], &[&arrays, changes].concat())
}

#[test]
fn blocks_diagonals_and_spare_values_go_where_scipy_puts_them() {
    let read = |bytes: Vec<u8>| entries(&read_as("m.npz", &bytes).unwrap());
    let blocks =
        [("indptr", ints(&[0, 0, 1])), ("indices", ints(&[1])), ("data", floats(&[1, 2, 2], &[1.0, 2.0, 0.0, 4.0]))];
    assert_eq!(read(npz("bsr", &[4, 4], &blocks)), [([2, 2], 1.0), ([2, 3], 2.0), ([3, 2], 0.0), ([3, 3], 4.0)]);
    let diagonals = [("offsets", ints(&[1, -1])), ("data", floats(&[2, 3], &[f64::NAN, 2.0, 0.0, 4.0, 5.0, 6.0]))];
    assert_eq!(read(npz("dia", &[2, 3], &diagonals)), [([0, 1], 2.0), ([1, 0], 4.0)]);
    assert_eq!(
        read(csr(&[("indptr", ints(&[0, 1, 2])), ("indices", ints(&[1, 2, 99]))])),
        [([0, 1], 7.0), ([1, 2], 2.0)]
    );
}

#[test]
fn a_refusal_names_the_array_and_the_cause() {
    for (name, array, cause) in [
        ("indices", ints(&[1, 3, 0]), "indices.npy: the index 3 is outside 0..2"),
        ("indices", ints(&[1, -1, 0]), "the index -1 is outside"),
        ("indices", ints(&[1, 1 << 32, 0]), "indices.npy: an element is out of range"),
        ("indices", floats(&[3], &[0.0, 1.5, 2.0]), "no integer"),
        ("indices", ints(&[1, 2]), "its shape is [2], where the other arrays need [3]"),
        ("indptr", ints(&[0, 3, 2]), "indptr.npy: it must rise from 0 to at most 3"),
        ("indptr", ints(&[1, 2, 3]), "must rise from 0"),
        ("indptr", ints(&[0, 2, 4]), "must rise from 0"),
        ("shape", ints(&[2_000_000_000, 3]), "the other arrays need [2000000001]"),
        ("shape", ints(&[2, 1 << 31]), "over the limit"),
        ("shape", ints(&[0, 3]), "nothing to multiply"),
        ("shape", ints(&[3]), "a matrix has 2 dimensions, and this array has 1"),
        ("data", floats(&[2_000_000_000], &[1.0]), "data.npy: its shape [2000000000] does not agree with its"),
        ("data", floats(&[1 << 61, 8], &[]), "does not agree"),
        ("data", floats(&[3], &[1.0, f64::INFINITY, 1.0]), "the value at [1, 2] is not a finite number"),
        ("data", floats(&[3, 1], &[1.0; 3]), "does not suit a csr matrix"),
        ("data", npy("<f16", &[3], &[0; 48]), "astype(float)"),
        ("data", npy("|O", &[3], &[0; 24]), "its type is '|O'"),
        ("data", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".into(), "its header is damaged"),
        ("format", npy("|S3", &[], b"lil"), "the format \"lil\" is not"),
        ("format", npy("|S3", &[], b"coo"), "row.npy is missing"),
    ] {
        assert_refused("m.npz", &csr(&[(name, array)]), cause);
    }
    assert_refused("m.npz", &zip(&[("arr_0.npy", ints(&[1]))]), "NumPy's and not a sparse matrix");
}

/// More values than one thread takes, in rows of which some are empty.
#[test]
fn a_large_matrix_keeps_its_rows() {
    let positions: Vec<_> = (0..900).flat_map(|row| (0..row % 3 * 100).map(move |col| [row, col])).collect();
    let starts = (0..=900).map(|row| positions.partition_point(|position| position[0] < row) as i64);
    let values = Vec::from_iter((0..positions.len()).map(|index| index as f64));
    let indices = Vec::from_iter(positions.iter().map(|position| position[1] as i64));
    let arrays = [
        ("indptr", ints(&Vec::from_iter(starts))),
        ("indices", ints(&indices)),
        ("data", floats(&[values.len()], &values)),
    ];
    let matrix = read_as("m.npz", &npz("csr", &[900, 200], &arrays)).unwrap();
    assert!(entries(&matrix) == Vec::from_iter(positions.into_iter().zip(values)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn unsorted_and_repeated_entries_give_one_matrix_in_any_format(
        mut listed in prop::collection::vec(([0..5_i64, 0..7], -9..9), 0..30),
    ) {
        let mut sums = BTreeMap::new();
        listed.iter().for_each(|(at, value)| *sums.entry(at.map(|index| index as usize)).or_insert(0.0) += f64::from(*value));
        for (format, major) in [("coo", None), ("csr", Some(0)), ("csc", Some(1))] {
            listed.sort_by_key(|(at, _)| major.map(|axis: usize| at[axis]));
            let axes = [0, 1].map(|axis| Vec::from_iter(listed.iter().map(|(at, _)| at[axis])));
            let data = ("data", floats(&[listed.len()], &Vec::from_iter(listed.iter().map(|(_, value)| f64::from(*value)))));
            let spellings = match major {
                Some(axis) => {
                    let starts = (0..=[5, 7][axis]).map(|line| axes[axis].partition_point(|own| *own < line) as i64);
                    vec![vec![data, ("indptr", ints(&Vec::from_iter(starts))), ("indices", ints(&axes[1 - axis]))]]
                }
                None => {
                    let coords = Vec::from_iter(axes.concat().into_iter().map(|index| index as u8));
                    vec![
                        vec![data.clone(), ("row", ints(&axes[0])), ("col", ints(&axes[1]))],
                        vec![data, ("coords", npy("|u1", &[2, listed.len()], &coords))],
                    ]
                }
            };
            for arrays in spellings {
                let matrix = read_as("m.npz", &npz(format, &[5, 7], &arrays)).unwrap();
                prop_assert_eq!(entries(&matrix), Vec::from_iter(sums.clone()));
            }
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_read_as_it_was(at: prop::sample::Index, flipped in 1..=255_u8, is_cut: bool) {
        let (whole, mut bytes) = (read_as("m.npz", &csr(&[])).unwrap(), csr(&[]));
        let at = at.index(bytes.len());
        if is_cut { bytes.truncate(at) } else { bytes[at] ^= flipped }
        prop_assert!(read_as("m.npz", &bytes).ok().is_none_or(|matrix| matrix == whole));
    }
}

#[test]
#[ignore = "needs SciPy"]
fn scipy_files_of_every_format_and_type_give_its_product() {
    const SCRIPT: &str = r#"
import numpy as np, scipy.sparse as sp
random = np.random.default_rng(1)
for number, kind in enumerate("? i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split()):
    dense = random.integers(0, 9, (6, 8)) * (random.random((6, 8)) < 0.4) * (1 + 2j if "c" in kind else 1)
    a = (sp.csr_array if number % 3 else sp.csr_matrix)(dense.astype(kind))
    if number % 2:
        a.indices, a.indptr = a.indices.astype("i8"), a.indptr.astype("i8")
    turned = a.tobsr((3, 2))
    turned.data = np.asfortranarray(turned.data)
    for form, b in enumerate([a, a.tocsc(), a.tocoo(), a.todia(), a.tobsr((2, 4)), turned]):
        sp.save_npz(f"{number}-{form}.npz", b, compressed=bool((number + form) % 2))
        (b.toarray() @ 10.0 ** np.arange(8)).view("f8").tofile(f"{number}-{form}.y")
"#;
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), "python3", SCRIPT);
    for name in (0..13).flat_map(|number| (0..6).map(move |form| format!("{number}-{form}"))) {
        let matrix = files::read(&folder.path().join(format!("{name}.npz"))).unwrap();
        let x = (0..8).flat_map(|col| [10_u32.pow(col).into(), 0.0].into_iter().take(matrix.parts()));
        let expected = std::fs::read(folder.path().join(format!("{name}.y"))).unwrap();
        assert_eq!(matrix.multiply(&Vec::from_iter(x)).0, bytemuck::pod_collect_to_vec::<_, f64>(&expected), "{name}");
    }
}
