//! `report.html`, and what Chromium makes of it.

use crate::Sandbox;
use crate::report::with_hostile_run;
use kernelmark_harness::record::{Cause, Record};
use serde_json::{Value, json};

/// A PNG of one pixel.
const PIXEL: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\0\0\0\nIDATx\x9cc\x60\0\0\0\x02\0\x01\x48\xaf\xa4\x71\0\0\0\0IEND\xaeB\x60\x82";

/// Gives the run in `suite` a picture, and a link to one outside its folder.
fn add_pictures(sandbox: &Sandbox) {
    sandbox.store_changed("suite", "suite", |run| {
        run.records[0].files = ["made/own.png", "made/link.png"].map(Into::into).into()
    });
    std::fs::create_dir(sandbox.path("suite/made")).unwrap();
    ["suite/made/own.png", "outside.png"].iter().for_each(|name| std::fs::write(sandbox.path(name), PIXEL).unwrap());
    std::os::unix::fs::symlink(sandbox.path("outside.png"), sandbox.path("suite/made/link.png")).unwrap();
}

#[test]
fn a_runs_own_pictures_go_with_its_page_and_links_stay_at_home() {
    let sandbox = Sandbox::without_opencl();
    add_pictures(&sandbox);
    for (out, has_links) in [("away", false), ("suite", true)] {
        sandbox.kernelmark(&format!("report suite --out {out} --overwrite"));
        let page = sandbox.read(&format!("{out}/report.html"));
        assert_eq!(
            (page.matches("src=\"data:image/png;base64,iVBOR").count(), page.contains("href=\"made")),
            (1, has_links)
        );
    }
}

/// What `page.js` of this folder finds in the page, in frames of two widths and with no way to reach a host.
fn probed(sandbox: &Sandbox) -> Vec<Value> {
    let frames = [360, 1400].map(|width| format!("<iframe src='both/report.html' width='{width}'></iframe>")).concat();
    sandbox.write("frames.html", &format!("{frames}<script>{}</script>", include_str!("page.js")));
    let finished = sandbox.shell(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile \
         --allow-file-access-from-files $([ \"$(id -u)\" = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/frames.html\"",
    );
    let title = finished.stdout.split("<title>").nth(1).expect(&finished.stderr).split("</title>").next().unwrap();
    serde_json::from_str(title).expect(title)
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_sorts_and_filters_the_page_wide_and_narrow_with_no_network() {
    let sandbox = with_hostile_run();
    sandbox.store_changed("suite", "long", |run| {
        run.devices[0].name = "W".repeat(300);
        // Enough for more rows than are shown at first.
        let skipped = run.records[0].clone().ended(Cause::Unsupported, "why");
        run.records.extend((0..500).map(|case| Record {
            benchmark: "spmv-csr-more".into(),
            case: case.to_string(),
            ..skipped.clone()
        }));
    });
    add_pictures(&sandbox);
    sandbox.kernelmark("report suite hostile long --out both");
    let records = ["suite", "hostile", "long"].map(|name| sandbox.stored(name).records).concat();
    let of_spmv = || records.iter().filter(|record| record.benchmark.starts_with("spmv-csr"));
    let mut times = Vec::from_iter(of_spmv().filter_map(|record| record.median_ms()));
    times.sort_by(f64::total_cmp);
    let expected = json!({
        "overflow": 0, "clipped": 0, "loaded": 0, "scripts": 1, "pictures": [1], "drawn": true,
        "first": 500, "all": records.len(), "searched": of_spmv().count(),
        "rising": times, "falling": Vec::from_iter(times.iter().rev()),
        "picked": of_spmv().filter(|record| record.variant == "auto").count(), "none": 0,
    });
    assert_eq!(probed(&sandbox), [expected.clone(), expected]);
}
