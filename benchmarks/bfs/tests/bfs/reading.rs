//! Good and damaged files, by the levels that the reference finds in them.

use bfs::Bfs;
use kernelmark_harness::check::Expected;
use kernelmark_harness::{Entry, Outputs};

/// Edges 0 to 1, 1 to 2 and 3 to 0, with 1 as the source.
const RODINIA: &str = "4\n0 1\n1 1\n2 0\n2 1\n\n1\n\n3\n1 7\n2 7\n0 7\n";
/// `gzip -n` of "0 1\n1 2\n3 0\n".
const GZIPPED: &[u8] =
    b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x33\x50\x30\xe4\x32\x54\x30\xe2\x32\x56\x30\xe0\x02\0\x1e\x06\xe7\x9b\x0c\0\0\0";

fn levels_of(words: &[&str]) -> Result<Vec<i32>, String> {
    let words = Vec::from_iter(words.iter().map(|word| word.to_string()));
    let problem = Entry::of::<Bfs>().generate(&words, 1).map_err(|error| error.to_string())?;
    let [Expected::Exactly(bytes)] = &problem.expected(&Outputs::default())[..] else { panic!("levels are exact") };
    Ok(bytes.chunks(4).map(|level| i32::from_ne_bytes(level.try_into().unwrap())).collect())
}

fn levels(contents: impl AsRef<[u8]>, flags: &[&str]) -> Result<Vec<i32>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    levels_of(&[&[file.path().to_str().unwrap()], flags].concat())
}

#[track_caller]
fn assert_refused(outcome: Result<Vec<i32>, String>, cause: &str) {
    assert!(outcome.as_ref().is_err_and(|why| why.contains(cause)), "{outcome:?} is not `{cause}`");
}

#[test]
fn a_rodinia_file_has_its_own_source() {
    let shuffled = "4  2 1  0 1  9 0  1 1  1  3  2 7  0 7  1 7";
    for text in [RODINIA, &format!("\u{feff}# a note\n{}", RODINIA.replace('\n', " \r\n")), shuffled] {
        assert_eq!(levels(text, &[]).unwrap(), [-1, 0, 1, -1]);
        assert_eq!(levels(text, &["--source=3"]).unwrap(), [1, 2, 3, 0]);
        assert_eq!(levels(text, &["--undirected"]).unwrap(), [1, 0, 1, 2]);
    }
    assert_eq!(levels("1\n0 0\n0\n0\n", &[]).unwrap(), [0]);
}

#[test]
fn a_damaged_rodinia_file_is_refused_with_its_line() {
    for (old, new, cause) in [
        ("4\n", "0\n", "line 1: expected 1 to 2147483647 nodes"),
        ("4\n", "2000000000\n", "the first edge of node 8, but the file ends"),
        ("2 0\n", "2 -1\n", "line 4: expected the degree of node 2, found `-1`"),
        ("2 1\n", "1 1\n", "line 9: edge 1 is given to two nodes"),
        ("2 1\n", "3 1\n", "line 9: there are 3 edges, but a node above has edge 3"),
        ("\n1\n", "\n4\n", "line 7: expected a source from 0 to 3"),
        ("\n3\n", "\n4\n", "line 9: there are said to be 4 edges, but the degrees add up to 3"),
        ("2 7", "4 7", "line 11: expected the target of edge 1, from 0 to 3, found `4`"),
        ("0 7\n", "0 7\n1 7\n", "line 13: found `1` after the 3 edges"),
        ("4\n", "", "line 6: a number stands alone"),
    ] {
        assert_refused(levels(RODINIA.replace(old, new), &[]), cause);
    }
    assert_refused(levels("0 3\n3 2\n5 4\n9 1\n", &[]), "line 1: these look like the nodes of a damaged Rodinia file");
}

#[test]
fn a_rodinia_file_that_is_cut_short_or_lacks_a_line_is_no_edge_list() {
    (0..RODINIA.len() - 1).for_each(|end| assert_refused(levels(&RODINIA[..end], &[]), ""));
    let lines = Vec::from_iter(RODINIA.lines().filter(|line| !line.is_empty()));
    (0..lines.len())
        .for_each(|lost| assert_refused(levels([&lines[..lost], &lines[lost + 1..]].concat().join("\n"), &[]), "line"));
}

#[test]
fn edge_lists_as_programs_save_them() {
    for text in [
        "0 1\n1 2\n3 0",
        "# Directed graph: x.txt\n# FromNodeId\tToNodeId\n0\t1\r\n1\t2\r\n3\t0\r\n",
        "% asym posweighted\n% 3 4 4\n0 1 0,5 1700000000\n1 2 2 1700000001\n3 0 1 1700000002\n",
        "0 1 {}\n1 2 {'weight': 3, 'kind': 'a b'}\n3 0 {}\n",
        "0.000e+00 1.000e+00\n1.000e+00 2.000e+00\n3.000e+00 0.000e+00\n",
        "\u{feff}id_1,id_2\r0,1\r1,2\r3,0\r,\r",
        "Links of 2024;;\n\n\"Von\";\"Nach\";\"Gewicht\"\n\"0\";\"1\";0,5\n1;2;\n3;0;\"a;b\"\n",
        "id,neighbor,weight\n0,1,5\n1,2,7\n3,0,1\n",
        "time,ToNodeId,from_id\n5,1,0\n6,2,1\n7,0,3\n",
        "# time,source,target\n5,0,1\n6,1,2\n7,3,0\n",
        "# id dst src\n\n0 1 0\n1 2 1\n2 0 3\n",
        "# from users to items\n0 1 5 9\n1 2 5 9\n3 0 5 9\n",
        "# mind the source target order\n0 1\n#2 3\n#NOTE\n1 2 #Really?\n3 0\n",
        "from to weight\n0 1 #N/A\n1 2 5\n3 0 #DIV/0!\n",
        ",u,v\n0,0,1\n1,1,2\n2,3,0\n",
        "\"from\" \"to\"\n\"1\" 0 1\n\"2\" 1 2\n\"3\" 3 0\n",
        "Label, Target, Source\na, 1, 0\nb, 2, 1\nc, 0, 3\n",
        "%%MatrixMarket matrix coordinate real general\n4 4 3\n1 2 0\n2 3 1\n4 1 1\n",
    ] {
        assert_eq!(levels(text, &[]), Ok(vec![0, 1, 2, -1]), "{text}");
    }
    assert_eq!(levels(GZIPPED, &[]).unwrap(), [0, 1, 2, -1]);
}

#[test]
fn a_file_may_say_that_its_edges_go_both_ways() {
    let market = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n";
    for text in ["% sym unweighted\n1 0\n2 1\n", "%sym\r\n1 0\n2 1\n", "# Undirected graph: x.txt\n1 0\n2 1\n", market]
    {
        assert_eq!(levels(text, &[]).unwrap(), [0, 1, 2]);
    }
    assert_eq!(levels("0 0\n1 0\n2 1\n", &[]).unwrap(), [1, 0, -1]);
}

#[test]
fn sparse_numbers_are_counted_in_their_order() {
    let text = "18446744073709551615 70\n70 4000000000\n5 70\n";
    assert_eq!(levels(text, &["--source=18446744073709551615"]).unwrap(), [-1, 1, 2, 0]);
    assert_refused(levels(text, &["--source=6"]), "--source 6 is in no edge");
}

#[test]
fn damaged_and_ambiguous_files_are_refused() {
    for (text, cause) in [
        ("", "it has no edges"),
        ("# a note\nsource,target\n", "it has no edges"),
        ("0 1\n1 -2\n", "line 2: expected a node as a whole number from 0, found `-2`"),
        ("0,1\n\n1.5,2\n", "line 3: expected a node as a whole number from 0, found `1.5`"),
        ("x 1\n1 2\n", "line 1: expected a node"),
        ("0,1\n#N/A,2\n", "line 2: expected a node as a whole number from 0, found `#N/A`"),
        ("from;to\n#NV;#NV\n1;2\n", "line 2: expected a node as a whole number from 0, found `#NV`"),
        ("0\t1\n#¡REF!\t2\n", "line 2: expected a node as a whole number from 0, found `#¡REF!`"),
        ("\"#NAME?\",1,a\n1,2,b\n", "line 1: expected a node as a whole number from 0, found `#NAME?`"),
        ("0,1\n\"1,003\",2\n", "line 2: expected a node as a whole number from 0, found `1,003`"),
        ("0,1\n1,003,2\n", "line 2: this line has 3 fields"),
        ("0,1\n1,\n", "line 2: expected an origin and a target"),
        ("0 1\n1 23 0\n", "line 2: this line has 3 fields"),
        ("source,target\nAda,Bo\nBo,Cy\n", "line 3: nodes must be whole numbers"),
        ("0 1 1\n1 0 0\n1 0 0\n", "line 1: this looks like a full adjacency matrix"),
        ("4 4 3\n1 2 1\n2 3 1\n3 4 1\n", "line 1: this could be an edge, or the counts"),
        ("4 3\n0 1\n1 2\n3 0\n", "line 1: this could be an edge, or the counts"),
        ("# from to\n4 3\n0 1\n1 2\n3 0\n", "line 2: this could be an edge, or the counts"),
        ("% bip unweighted\n1 1\n", "bipartite"),
        ("c roads\np sp 2 1\na 1 2 5\n", "a DIMACS graph"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "2 x 3 is not square"),
    ] {
        assert_refused(levels(text, &[]), cause);
    }
    assert_refused(levels(&GZIPPED[..20], &[]), "cut short");
    assert_refused(levels("0 1\n", &["--source=2"]), "--source 2 is not among the nodes, 0 to 1");
}

#[test]
fn generators_have_their_shapes() {
    assert_eq!(levels_of(&["mesh:2x3"]).unwrap(), [0, 1, 2, 1, 2, 3]);
    assert_eq!(levels_of(&["star:4"]).unwrap(), [0, 2, 2, 1]);
    assert_eq!(levels_of(&["roads:9x9"]).unwrap()[..9], [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    assert!(levels_of(&["rodinia:5000"]).unwrap().iter().all(|level| (0..9).contains(level)));
    let kronecker = levels_of(&["kronecker:12"]).unwrap();
    assert!((3000..3600).contains(&kronecker.iter().filter(|level| **level >= 0).count()) && kronecker.len() == 4096);
    for (word, cause) in
        [("mesh:0x3", "mesh:ROWSxCOLUMNS"), ("kronecker:99", "too large"), ("wide:2x3x1", "not square")]
    {
        assert_refused(levels_of(&[word]), cause);
    }
}
