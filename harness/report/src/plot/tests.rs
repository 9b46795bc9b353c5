//! Every kind of plot, laid out by the renderer that makes the PNGs.

use super::*;
use crate::Report;
use kernelmark_model::fixtures::{peaks, run_of, sampled, sustained};
use kernelmark_model::text::distinct;
use kernelmark_model::{Accuracy, Arithmetic, Attachment, Cache, Cause, Claim, Kind, Preview, Run, Stage, Study, Work};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};

/// Two benchmarks on two devices, with everything that has a plot. Every name ends in `name`. An even seed makes a sweep.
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
    let (mut records, word) = (Vec::new(), if seed.is_multiple_of(2) { "case=" } else { "case" });
    let works = Vec::from_iter((0..cases).map(|_| Work { flops: 1e3 * spread(9.0), bytes: 1e3 * spread(6.0) }));
    for (benchmark, case) in
        ["one", "two"].into_iter().flat_map(|benchmark| (0..cases).map(move |case| (benchmark, case)))
    {
        for (variant, kind) in variants {
            let ms = 1e-3 * spread(5.0);
            let mut record =
                sampled(&format!("{word}{}.{name}", case + 1), variant, (0..5).map(|_| ms * spread(0.4)).collect());
            let stages = (0..4).map(|stage| Stage { name: format!("{stage}{name}"), ms: ms * spread(3.0) });
            record.timing.as_mut().unwrap().stages = stages.collect();
            (record.benchmark, record.kind, record.work) = (format!("{benchmark}{name}"), kind, works[case]);
            (record.iterations, record.costs.prepare_ms) = (Some(100), 1e-3 * spread(6.0));
            record.arithmetic = (kind == Kind::OpenclPtx).then_some(Arithmetic::SplitTf32);
            record.accuracy = Some(Accuracy { max_error: 0.0, norm_error: 1e-16 * spread(11.0) });
            record.sustained = Some(sustained(ms, 700.0));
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

fn plots_of(runs: &[Run], medium: Medium) -> Vec<Plot> {
    plots(&Report::merged(runs), &Styles::default(), medium).unwrap()
}

/// The text that leaves the picture or touches other text.
fn collisions(plot: &Plot) -> Vec<String> {
    fn texts(group: &usvg::Group, found: &mut Vec<(String, usvg::Rect)>) {
        for node in group.children() {
            match node {
                usvg::Node::Group(group) => texts(group, found),
                // The box around slanted text is mostly empty.
                usvg::Node::Text(text) if text.abs_transform().has_skew() && text.abs_transform().sx.abs() > 0.01 => {}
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
    fn no_text_is_clipped_or_overlaps(cases in prop::sample::select(&[1, 2, 3, 9]), name in "|[a-zW=,é ]{1,30}|[MW_]{150}", seed: u64) {
        let runs = runs(cases, &name, seed);
        for plot in [Medium::Screen, Medium::Paper(180.0), Medium::Paper(240.0)].iter().flat_map(|medium| plots_of(&runs, *medium)) {
            prop_assert_eq!(collisions(&plot), [""; 0], "in {}", plot.name);
        }
    }
}

#[test]
fn a_hundred_cases_go_on_several_pages() {
    let plots = plots_of(&runs(100, "", 1), Medium::Screen);
    let overviews: Vec<_> = plots.iter().filter(|plot| plot.name.starts_with("one-device0-cases")).collect();
    assert_eq!(overviews.iter().map(|plot| plot.svg.matches("\ncase").count()).collect::<Vec<_>>(), [40, 40, 20]);
    for plot in &plots {
        assert_eq!(collisions(plot), [""; 0], "in {}", plot.name);
    }
}

#[test]
fn beyond_that_only_the_overviews_grow_in_number() {
    let others = |cases| {
        let plots = plots_of(&runs(cases, "", 1), Medium::Screen);
        plots.iter().filter(|plot| ![Section::Cases, Section::Rivals].contains(&plot.section)).count()
    };
    assert_eq!(others(130), others(260));
}

fn find(plots: &[Plot], section: Section) -> &Plot {
    plots.iter().find(|plot| plot.section == section).unwrap()
}

#[test]
fn a_sweep_has_its_sizes_on_the_axis_roofs_are_labelled_and_changes_of_winner_marked() {
    let mut runs = runs(3, "", 2);
    for record in runs[0].records.iter_mut().filter(|record| record.timing.is_some()) {
        let (prepare_ms, ms) = if record.variant == "own" { (77.0, 1.0) } else { (0.0, 2.0) };
        (record.costs.prepare_ms, record.timing) = (prepare_ms, sampled("", "", vec![ms]).timing);
    }
    let plots = plots_of(&runs, Medium::Screen);
    for (section, texts) in [
        (
            Section::Sizes,
            &["\n1\n", "\n2\n", "\n3\n", "\ncase (log scale)\n", "\nown\n", "preparation + 100 launches"][..],
        ),
        (Section::Roofline, &["\nf32 60.0", "\nsplit-tf32 150", "memory 4.00 TB/s"]),
        (Section::Iterations, &["\n77\n", "own from 77"]),
    ] {
        texts.iter().for_each(|text| assert!(find(&plots, section).svg.contains(text), "{text} in {section:?}"));
    }
}

#[test]
fn marks_that_coincide_are_moved_apart() {
    let mut picture = picture::Picture::new(Medium::Screen, "", "");
    let marks = ["baseline", "x", "y"].map(|name| ((100, 30), Styles::default().named(name, Kind::Opencl)));
    picture.marks_apart(&marks.map(|(at, own)| (at, style::Style { shape: style::SQUARE, ..own })), (1, 0), 2);
    let svg = picture.svg().unwrap();
    assert!(["96,26 104,26", "104,26 112,26", "88,26 96,26"].iter().all(|side| svg.contains(side)), "{svg}");
}

#[test]
fn a_figure_for_a_paper_has_its_width_no_title_and_text_of_seven_points() {
    for plot in plots_of(&runs(3, "", 2), Medium::Paper(240.0)) {
        assert!(
            plot.svg.starts_with("<svg width=\"240.00pt\"") && plot.svg.contains("viewBox=\"0 0 384 "),
            "{}",
            plot.name
        );
        let sizes =
            plot.svg.split("font-size=\"").skip(1).map(|rest| rest.split('"').next().unwrap().parse::<f64>().unwrap());
        assert!(sizes.map(|pixels| pixels * 240.0 / 384.0).all(|points| (7.0..8.0).contains(&points)), "{}", plot.name);
        assert!(!plot.svg.contains(&format!("\n{}\n", plot.caption[0])), "{} has a title", plot.name);
    }
}

#[test]
fn every_kind_is_drawn_and_any_name_stays_text_and_in_its_folder() {
    let plots = plots_of(&runs(9, "/../<b>&\u{1b}", 1), Medium::Screen);
    let kinds = distinct(plots.iter().map(|plot| std::mem::discriminant(&plot.section)));
    assert_eq!(kinds.len(), 14);
    for plot in &plots {
        assert!(plot.svg.contains("&lt;b&gt;&amp;") && !plot.svg.contains("<b>"), "{}", plot.svg);
        assert!(!plot.name.contains('/') && could_be_named(&plot.name), "{}", plot.name);
    }
    let mut plot = plots.into_iter().next().unwrap();
    let whole = plot.png().unwrap();
    plot.svg = plot.svg.replace("sans-serif", "none");
    assert_ne!(whole, plot.png().unwrap(), "the embedded font is not used");
}

#[test]
fn work_without_floating_point_is_shown_in_its_own_unit() {
    let record = |(size, variant): (u64, &str)| {
        let record = sampled(&size.to_string(), variant, vec![2.0; 5]);
        let (work, counted) = (Work { flops: 0.0, bytes: 1e6 }, Some(("edges".into(), size * 1_000_000)));
        Record { work, counted, sustained: Some(sustained(2.0, 700.0)), ..record }
    };
    let runs = [run_of([(8, "baseline"), (8, "auto"), (64, "baseline"), (64, "auto")].map(record).into())];
    let all = plots(&Report::merged(&runs), &Styles::default(), Medium::Screen).unwrap();
    for section in [Section::Ladder, Section::Sizes, Section::Cases, Section::Energy] {
        assert!(all.iter().any(|plot| plot.section == section && plot.svg.contains("Gedges/s")), "{section:?}");
    }
    assert!(all.iter().all(|plot| !plot.svg.contains("FLOP")));
    let table = crate::case::sheet(&runs[0].records[2..]).markdown();
    assert!(table.contains("Gedges/s") && table.contains("| 32.0 |") && !table.contains("FLOP"), "{table}");
}
