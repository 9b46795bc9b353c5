//! Layers of the kinds that networks have, drawn from a seed.

use super::Layer;
use kernelmark_bench::Draw;

/// A batch is cut down until the layer has at most this many products, and this many values in its input and output.
const MOST_PRODUCTS: usize = 16 << 30;
const MOST_VALUES: usize = 48 << 20;

/// A family's name, its number of cases, and how one is drawn at a batch of 1.
type Family = (&'static str, usize, fn(&mut Draw) -> Layer);

const FAMILIES: [Family; 11] = [
    // Expansion, depthwise and projection.
    ("mobilenet", 6, |draw| {
        let [side, narrow] = draw.one_of(&[[112, 16], [56, 24], [28, 40], [28, 32], [14, 80], [14, 112], [7, 160]]);
        let (wide, taps, stride) = (narrow * draw.one_of(&[4, 6]), draw.one_of(&[3, 3, 5]), draw.one_of(&[1, 1, 2]));
        let depthwise = Layer { groups: wide, stride: [stride; 2], ..square(wide, side, wide, taps) };
        draw.in_turn(&[square(narrow, side, wide, 1), centred(depthwise), square(wide, side, narrow, 1)])
    }),
    ("convnext", 3, |draw| {
        let stage = draw.one_of(&[0, 1, 2, 3]);
        let (side, width) = (56 >> stage, draw.one_of(&[96, 128, 192]) << stage);
        let depthwise = centred(Layer { groups: width, ..square(width, side, width, 7) });
        draw.in_turn(&[depthwise, square(width, side, 4 * width, 1)])
    }),
    ("resnext", 3, |draw| {
        let (stage, stride) = (draw.one_of(&[0, 1, 2, 3]), draw.one_of(&[1, 1, 2]));
        let width = draw.one_of(&[128, 256]) << stage;
        centred(Layer { groups: 32, stride: [stride; 2], ..square(width, (56 >> stage) * stride, width, 3) })
    }),
    ("u-net", 3, |draw| {
        let level = draw.one_of(&[0, 1, 2, 3]);
        let (filters, side) = (draw.one_of(&[32, 64]) << level, draw.one_of(&[256, 320, 388]) >> level);
        let layer = square(filters * draw.one_of(&[1, 2, 4]) / 2, side, filters, 3);
        draw.one_of(&[layer, centred(layer)])
    }),
    ("diffusion", 3, |draw| {
        let [side, filters] = draw.one_of(&[[64, 320], [32, 640], [16, 1280], [8, 1280], [64, 512]]);
        centred(square(filters * draw.one_of(&[1, 1, 2]), side, filters, 3))
    }),
    ("inception", 2, |draw| {
        let layer = square(draw.one_of(&[128, 160, 192]), 17, draw.one_of(&[128, 160, 192]), 7);
        centred(Layer { taps: draw.in_turn(&[[1, 7], [7, 1]]), ..layer })
    }),
    ("patch embedding", 2, |draw| {
        let [side, patch] = draw.one_of(&[[224, 16], [224, 16], [384, 16], [224, 14], [224, 32]]);
        Layer { stride: [patch; 2], ..square(3, side, draw.one_of(&[192, 384, 768, 1024]), patch) }
    }),
    ("dilated", 2, |draw| {
        let layer = square(draw.one_of(&[128, 256, 512]), draw.one_of(&[33, 49, 65]), draw.one_of(&[128, 256]), 3);
        centred(Layer { dilation: [draw.one_of(&[2, 4, 6, 12]); 2], ..layer })
    }),
    ("5 x 5", 2, |draw| {
        let (channels, filters) = (draw.one_of(&[16, 32, 48, 64, 96]), draw.one_of(&[32, 64, 128, 192]));
        centred(square(channels, draw.one_of(&[14, 27, 35, 56]), filters, 5))
    }),
    // The last layer of a network that makes an image.
    ("9 x 9", 2, |draw| centred(square(draw.one_of(&[32, 64]), draw.one_of(&[96, 128, 256]), 3, 9))),
    ("one-dimensional", 3, |draw| {
        let (channels, filters) = (draw.one_of(&[64, 80, 128, 256, 512]), draw.one_of(&[64, 128, 256, 512]));
        let (size, taps) = ([1, draw.size(500..=16000)], [1, draw.one_of(&[3, 5, 7, 11])]);
        centred(Layer { size, taps, stride: [1, draw.one_of(&[1, 1, 2])], ..square(channels, 1, filters, 1) })
    }),
];

fn square(channels: usize, side: usize, filters: usize, taps: usize) -> Layer {
    let (size, taps, ones, zeros) = ([side; 2], [taps; 2], [1; 2], [0; 2]);
    Layer {
        batch: 1,
        channels,
        size,
        filters,
        taps,
        stride: ones,
        pad: zeros,
        pad_end: zeros,
        dilation: ones,
        groups: 1,
    }
}

/// With half a filter of padding on each side.
fn centred(layer: Layer) -> Layer {
    let pad = [0, 1].map(|axis| layer.reach(axis, 1) / 2);
    Layer { pad, pad_end: pad, ..layer }
}

/// The layers of every family, with batches from 1 to 64.
pub(super) fn draw(seed: u64) -> impl Iterator<Item = Layer> {
    let batched = |layer: Layer, wanted: usize| {
        let values = layer.shapes()[0].iter().product::<usize>() + layer.output_len();
        let most = (MOST_PRODUCTS / (layer.output_len() * layer.terms())).min(MOST_VALUES / values);
        Layer { batch: 1 << wanted.min(most).max(1).ilog2(), ..layer }
    };
    let family = move |(name, count, case): Family| {
        Draw::family(seed, name, count, |draw| batched(case(draw), draw.spread(1..=120)))
    };
    FAMILIES.into_iter().flat_map(family)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_seed_gives_layers_that_can_be_spelled() {
        for layer in (0..200).flat_map(super::draw) {
            assert!(layer.to_string().parse() == Ok(layer) && layer.batch <= 64, "{layer}");
        }
    }
}
