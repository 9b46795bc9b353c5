//! What the two convolution benchmarks report together.

use crate::Sandbox;

const LAYER: &str = "n=1,c=32,h=28,w=28,k=64,r=3,s=3,pad=1";

#[test]
fn both_meet_in_one_plot_and_a_network_counts_every_listing() {
    let sandbox = Sandbox::new();
    sandbox.write("net.txt", &format!("--layer {LAYER},network=mine,count=3\n").repeat(2));
    let (finished, records) = sandbox.run("conv --set net.txt --batch 1 --quick --variant auto");
    let benchmarks: Vec<_> = records.iter().map(|record| (record.benchmark.as_str(), record.case.as_str())).collect();
    assert_eq!(benchmarks, [("direct-conv", LAYER), ("im2col-gemm", LAYER)]);
    let plot = sandbox.read(&format!("out/direct-conv+im2col-gemm-device{}-cases.svg", records[0].device_index));
    assert!(plot.contains("direct-conv, fastest variant") && plot.contains("workspace") && plot.contains(LAYER));

    let whole = finished.stdout.split("im2col-gemm: all 6 parts of mine take ").nth(1).expect(&finished.stdout);
    let [number, unit, ..] = whole.split(' ').collect::<Vec<_>>()[..] else { panic!("{whole}") };
    let ms = number.parse::<f64>().unwrap()
        * 1e3_f64.powi(["us", "ms", "s"].iter().position(|own| *own == unit).unwrap() as i32 - 1);
    assert!(finished.stdout.contains("direct-conv+im2col-gemm: all 6 parts of mine take "), "{}", finished.stdout);
    assert!((ms / records[1].median_ms().unwrap() - 6.0).abs() < 0.06);
    let (finished, _) = Sandbox::new().run(&format!("im2col-gemm --layer {LAYER} --quick --variant baseline"));
    assert!(["workspace", "stages of baseline: ", " + baseline "].iter().all(|text| finished.stdout.contains(text)));
}

#[test]
fn the_networks_have_their_published_work() {
    let fields = |line: &str, name: &str| -> f64 {
        let value = line.split([' ', ',']).find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
        value.unwrap_or("1").parse().unwrap()
    };
    for (set, layers, gmac) in [
        ("resnet50", 53.0, 4.087),
        ("vgg16", 13.0, 15.347),
        ("alexnet", 5.0, 0.656),
        ("mobilenetv2", 52.0, 0.2995),
        ("convnext-t", 58.0, 4.455),
    ] {
        let text = std::fs::read_to_string(format!("{}/../../data/sets/conv/{set}.txt", env!("CARGO_MANIFEST_DIR")));
        let (mut count, mut work) = (0.0, 0.0);
        for line in text.unwrap().lines().filter(|line| line.starts_with("--layer")) {
            let [c, h, k, r, stride, pad, groups, times] =
                ["c", "h", "k", "r", "stride", "pad", "groups", "count"].map(|name| fields(line, name));
            count += times;
            work += times * c / groups * k * (r * (((h + 2.0 * pad - r) / stride).floor() + 1.0)).powi(2) / 1e9;
        }
        assert!(count == layers && (work - gmac).abs() < 5e-4, "{set}: {count} layers, {work} GMAC");
    }
}

#[test]
fn the_source_and_options_can_be_printed() {
    let (finished, _) =
        Sandbox::new().run(&format!("direct-conv --layer {LAYER} --check --variant baseline --print-source"));
    for text in ["direct-conv/baseline.cl, for baseline", "-DCHANNELS=32", "local float patch[", "#define TAPS"] {
        assert!(finished.stderr.contains(text) && !finished.stdout.contains(text), "{text}");
    }
}
