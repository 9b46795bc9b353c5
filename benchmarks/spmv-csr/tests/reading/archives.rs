//! Compressed files and archives.

use crate::{BANNER, assert_refused, gzip, read_as, zip};
use std::io::Write;

type Members<'a> = [(&'a str, Vec<u8>)];

fn matrix(value: usize) -> Vec<u8> {
    format!("{BANNER}1 1 1\n1 1 {value}\n").into()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(bytes).and_then(|()| bzip2.finish()).unwrap()
}

fn tar(members: &Members) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, bytes) in members {
        let mut header = tar::Header::new_old();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

/// An archive of each kind, with its ending.
fn archives(members: &Members) -> [(&'static str, Vec<u8>); 5] {
    let tar = tar(members);
    [("tar.gz", gzip(&tar)), ("TGZ", tar.clone()), ("tar.bz2", bzip2(&tar)), ("zip", zip(members)), ("tar", tar)]
}

/// Members that each hold their number.
fn numbered(paths: &str) -> Vec<(&str, Vec<u8>)> {
    let contents = |number, path: &str| match path.rsplit('.').next() {
        Some("gz") => gzip(&matrix(number)),
        Some("bz2") => bzip2(&matrix(number)),
        Some("tsv" | "rb") => b"AAAC-1\n".into(),
        _ => matrix(number),
    };
    paths.split_whitespace().enumerate().map(|(number, path)| (path, contents(number, path))).collect()
}

#[test]
fn an_archive_gives_the_matrix_of_its_name_or_its_only_one() {
    for (name, paths, chosen) in [
        ("m (1)", "d/m_b.mtx d/m.mtx d/other.mtx", 1.0),
        ("m_b", "m/m.mtx m/m_b.mtx", 1.0),
        ("renamed", "m/m_b.mtx m/notes.tsv m/m.mtx m/m_x.mtx", 2.0),
        ("counts", "out/barcodes.tsv out/._matrix.mtx.gz out/matrix.mtx.gz out/features.tsv", 2.0),
        ("m", "__MACOSX/._m.mtx a.mtx.bz2", 1.0),
        ("m", "labels.tsv stiffness.txt", 1.0),
    ] {
        for (ending, bytes) in archives(&numbered(paths)) {
            assert_eq!(read_as(&format!("{name}.{ending}"), &bytes).unwrap().values(), [chosen], "{paths} in {ending}");
        }
    }
}

#[test]
fn an_archive_without_one_clear_matrix_is_refused_with_its_files() {
    for (paths, cause) in [
        ("raw/matrix.mtx a.tsv filtered/matrix.mtx", "2 matrices: raw/matrix.mtx, filtered/matrix.mtx; unpack"),
        ("a/a.mtx a/a_b.mtx a/another.mtx", "3 matrices"),
        ("mesh.mtx mesh_fine.mtx", "2 matrices"),
        ("0 1 2 3 4 5 6 7 8 9", "6, 7, and 2 more"),
        ("a/m.mtx b/m.mtx", "more than one m.mtx"),
        ("a.tsv b.tsv", "no matrix; it holds a.tsv, b.tsv"),
        ("m/m.rb", "m/m.rb looks like a Harwell-Boeing or Rutherford-Boeing file"),
    ] {
        for (ending, bytes) in archives(&numbered(paths)) {
            assert_refused(&format!("m.{ending}"), &bytes, cause);
        }
    }
}

#[test]
fn a_fault_in_a_member_names_that_and_the_line() {
    for (ending, bytes) in archives(&[("d/a.mtx", format!("{BANNER}1 1 1\n1 2 3\n").into())]) {
        assert_refused(&format!("m.{ending}"), &bytes, "d/a.mtx: line 3: column 2 exceeds 1");
    }
}

#[test]
fn damage_is_found_wherever_it_is() {
    let members = [("m.mtx", matrix(25))];
    let value = |bytes: &[u8]| bytes.windows(7).position(|line| line == b"1 1 25\n").unwrap() + 5;
    for (name, mut bytes) in
        [("m.tar.gz", gzip(&tar(&members))), ("m.zip", zip(&members)), ("m.mtx", gzip(&matrix(25)))]
    {
        let at = value(&bytes);
        bytes[at] = b'7';
        assert_refused(name, &bytes, "checksum");
    }
    let whole = tar(&members);
    assert_refused("m.tar", &whole[..value(&whole)], "cut short");
    assert_refused("m.zip", &zip(&members)[..60], "the zip archive is damaged");
}

#[test]
fn a_download_that_broke_off_is_refused_at_its_last_line() {
    let text = format!("{BANNER}1 1 9000\n{}", "1 1 1\n".repeat(9000));
    let streams = [&text[..text.len() - 600], &text[text.len() - 600..]].map(str::as_bytes);
    for pack in [gzip, bzip2] {
        let [first, second] = streams.map(pack);
        assert_eq!(read_as("m.mtx", &[&first[..], &second].concat()).unwrap().values(), [9000.0]);
        assert_refused("m.mtx", &[&first, &second[..12]].concat(), "line 8902: the file is cut short");
    }
}
