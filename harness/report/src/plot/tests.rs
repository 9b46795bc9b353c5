//! Every kind of plot, laid out by the renderer that makes the PNGs.

use super::*;
use kernelmark_model::fixtures::{peaks, run_of, sampled};
use kernelmark_model::text::distinct;
use kernelmark_model::{Accuracy, Arithmetic, Attachment, Cache, Cause, Claim, Preview, Run, Stage, Study, Work};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};

/// Two benchmarks on two devices, with everything that has a plot. Every name ends in `name`.
fn runs(cases: usize, name: &str, seed: u64) -> Vec<Run> {
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
    let mut spread = |decades: f64| 10_f64.powf(rng.random_range(0.0..decades));
    let (own, failing) = (format!("own{name}"), format!("failing{name}"));
    let variants = [
        ("baseline", Kind::Opencl),
        (&own, Kind::Opencl),
        (&failing, Kind::Opencl),
        ("auto", Kind::OpenclPtx),
        ("blas", Kind::Peer),
    ];
    let preview = Preview {
        caption: name.into(),
        map: vec!["90".into()],
        histogram_title: name.into(),
        histogram: vec![("1024".into(), 123_456); 20],
    };
    let mut records = Vec::new();
    for (benchmark, case) in
        ["one", "two"].into_iter().flat_map(|benchmark| (0..cases).map(move |case| (benchmark, case)))
    {
        let work = Work { flops: 1e3 * spread(9.0), bytes: 1e3 * spread(6.0) };
        for (variant, kind) in variants {
            let ms = 1e-3 * spread(5.0);
            let mut record =
                sampled(&format!("case{case}.{name}"), variant, (0..5).map(|_| ms * spread(0.4)).collect());
            let stages = (0..4).map(|stage| Stage { name: format!("{stage}{name}"), ms: ms * spread(3.0) });
            record.timing.as_mut().unwrap().stages = stages.collect();
            (record.benchmark, record.kind, record.work) = (format!("{benchmark}{name}"), kind, work);
            record.arithmetic = (kind == Kind::OpenclPtx).then_some(Arithmetic::SplitTf32);
            record.accuracy = Some(Accuracy { max_error: 0.0, norm_error: 1e-16 * spread(11.0) });
            record.roof = peaks().roof(&record, Cache::Warm);
            record.attachments.extend((case == 0).then(|| ("input".into(), Attachment::Preview(preview.clone()))));
            records.push(if variant == failing { record.ended(Cause::Mismatch, name) } else { record });
        }
    }
    let claim = Claim {
        name: name.into(),
        variant: own.clone(),
        published: 1.0,
        measured: Some(spread(4.0)),
        ..Claim::default()
    };
    let published = vec![Study { title: name.into(), claims: vec![claim; 3], ..Study::default() }];
    let first = Run { peaks: vec![peaks()], published, ..run_of(records) };
    let mut second = run_of(first.records[..variants.len()].to_vec());
    second.devices[0].name = format!("other{name}");
    vec![first, second]
}

fn plots_of(runs: &[Run]) -> Vec<Plot> {
    plots(&Report::merged(runs), &Styles::default()).unwrap()
}

/// The text that leaves the picture or touches other text.
fn collisions(plot: &Plot) -> Vec<String> {
    fn texts(group: &usvg::Group, found: &mut Vec<(String, usvg::Rect)>) {
        for node in group.children() {
            match node {
                usvg::Node::Group(group) => texts(group, found),
                usvg::Node::Text(text) => found.push((text.chunks()[0].text().into(), text.abs_bounding_box())),
                _ => {}
            }
        }
    }
    let (tree, mut all) = (plot.tree().unwrap(), Vec::new());
    texts(tree.root(), &mut all);
    assert!(all.len() > 3, "{} has no text", plot.name);
    let is_outside = |a: &usvg::Rect| {
        a.left() < 0.0 || a.top() < 0.0 || a.right() > tree.size().width() || a.bottom() > tree.size().height()
    };
    let touches = |at: usize| all[..at].iter().any(|(_, other)| other.intersect(&all[at].1).is_some());
    (0..all.len()).filter(|at| is_outside(&all[*at].1) || touches(*at)).map(|at| all[at].0.clone()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

    #[test]
    fn no_text_is_clipped_or_overlaps(cases in 1..4_usize, name in "|[a-zW=,é ]{1,30}|[MW_]{150}", seed: u64) {
        for plot in plots_of(&runs(cases, &name, seed)) {
            prop_assert_eq!(collisions(&plot), [""; 0], "in {}", plot.name);
        }
    }
}

#[test]
fn a_hundred_cases_go_on_several_pages() {
    let plots = plots_of(&runs(100, "", 1));
    let overviews: Vec<_> = plots.iter().filter(|plot| plot.name.starts_with("one-device0-cases")).collect();
    assert_eq!(overviews.iter().map(|plot| plot.svg.matches("\ncase").count()).collect::<Vec<_>>(), [40, 40, 20]);
    for plot in plots.iter().filter(|plot| !matches!(plot.section, Section::Variants(..))) {
        assert_eq!(collisions(plot), [""; 0], "in {}", plot.name);
    }
}

#[test]
fn every_kind_is_drawn_and_any_name_stays_text_and_in_its_folder() {
    let plots = plots_of(&runs(2, "/../<b>&\u{1b}", 1));
    let kinds = distinct(plots.iter().map(|plot| std::mem::discriminant(&plot.section)));
    assert_eq!(kinds.len(), 10);
    for plot in &plots {
        assert!(plot.svg.contains("&lt;b&gt;&amp;") && !plot.svg.contains("<b>"), "{}", plot.svg);
        assert!(!plot.name.contains('/') && could_be_named(&plot.name), "{}", plot.name);
    }
    let blank = Plot { name: String::new(), section: Section::Ladder, svg: plots[0].svg.replace("sans-serif", "none") };
    assert_ne!(plots[0].png().unwrap(), blank.png().unwrap(), "the embedded font is not used");
}
