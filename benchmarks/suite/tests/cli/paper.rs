//! `kernelmark report --paper`.

use crate::Sandbox;

#[test]
fn every_figure_is_a_pdf_and_an_svg_of_the_width_and_no_file_is_replaced_unasked() {
    let sandbox = Sandbox::without_opencl();
    std::fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/answer.tex", "mine");
    let command =
        "report suite --benchmark sgemm --variant baseline,auto --rename auto=A_1 --paper --width 4in --out out";
    assert_eq!(
        (sandbox.kernelmark(command).code, sandbox.list("out").len(), &*sandbox.read("out/answer.tex")),
        (2, 1, "mine")
    );
    assert_eq!(sandbox.kernelmark(&format!("{command} --overwrite")).code, 0);
    let names = sandbox.list("out");
    let figures = Vec::from_iter(names.iter().filter_map(|name| name.strip_suffix(".svg")));
    assert!(figures.iter().any(|name| name.ends_with("ladder")) && names.iter().all(|name| !name.contains("conv")));
    for figure in figures {
        let pdf = std::fs::read(sandbox.path(&format!("out/{figure}.pdf"))).unwrap();
        assert!(["/MediaBox [0 0 288 ", "/FontFile2"].iter().all(|part| String::from_utf8_lossy(&pdf).contains(part)));
        assert!(sandbox.read(&format!("out/{figure}.svg")).starts_with("<svg width=\"288.00pt\""));
    }
    let times = names.iter().find(|name| name.ends_with("-times.tex")).unwrap();
    assert!([r"A\_1", r"\textbf{"].iter().all(|part| sandbox.read(&format!("out/{times}")).contains(part)));
    assert_eq!(sandbox.kernelmark("report suite --paper --width 85").code, 2);
}

#[test]
#[cfg(unix)]
#[ignore = "needs pdflatex"]
fn pdflatex_sets_every_table_and_figure_within_its_column_whatever_the_names() {
    let sandbox = Sandbox::without_opencl();
    let renames = [r"auto=\undefined{%", "baseline=[#&_^~]*", "sgemm=../a b.c,é行", "spmv-csr=<|>`\"--"];
    let renames = shlex::try_join(renames.iter().flat_map(|rename| ["--rename", rename])).unwrap();
    assert_eq!(sandbox.kernelmark(&format!("report suite --paper {renames} --out a/out")).code, 0);
    assert_eq!(sandbox.list("a"), ["out"]);
    let finished =
        sandbox.shell("cd a/out && pdflatex -halt-on-error -no-shell-escape kernelmark-preview.tex </dev/null");
    let is_clean = ["Overfull", "arning"].iter().all(|fault| !finished.stdout.contains(fault));
    assert!(finished.code == 0 && is_clean, "{}", finished.stdout);
}
