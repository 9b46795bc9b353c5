//! The colour and shape of each variant, which are the same in every plot.

use crate::view::{self, BASELINE};
use kernelmark_model::{AUTO, Kind, Record};
use plotters::style::RGBColor;
use std::collections::HashMap;

pub(super) const INK: RGBColor = RGBColor(26, 26, 26);
pub(super) const GREY: RGBColor = RGBColor(140, 140, 140);
pub(super) const FAINT: RGBColor = RGBColor(226, 226, 226);

// These are Okabe and Ito's colours and others chosen to be as far from them and each other as possible, under normal
// sight and under simulated protanopia, deuteranopia and tritanopia. Shapes, fills and labels repeat what they say.
const AUTO_COLOUR: RGBColor = RGBColor(0, 114, 178);
const PORTABLE: &[RGBColor] = &[
    RGBColor(221, 204, 102),
    RGBColor(187, 204, 153),
    RGBColor(136, 204, 187),
    RGBColor(119, 170, 85),
    RGBColor(187, 136, 187),
    RGBColor(153, 153, 255),
    RGBColor(119, 85, 119),
    RGBColor(51, 34, 119),
    RGBColor(68, 34, 85),
    RGBColor(0, 221, 255),
    RGBColor(187, 0, 255),
];
const PTX: &[RGBColor] = &[RGBColor(0, 158, 115), RGBColor(17, 85, 51), RGBColor(102, 102, 0)];
const PEERS: &[RGBColor] = &[RGBColor(213, 94, 0), RGBColor(230, 159, 0), RGBColor(136, 34, 34), RGBColor(170, 17, 0)];

/// The corners of a mark around its centre.
pub(super) type Shape = &'static [(i32, i32)];
pub(super) const SQUARE: Shape = &[(-4, -4), (4, -4), (4, 4), (-4, 4)];
pub(super) const DIAMOND: Shape = &[(0, -6), (6, 0), (0, 6), (-6, 0)];
pub(super) const UPRIGHT: Shape = &[(-1, -9), (1, -9), (1, 9), (-1, 9)];
const ROUND: Shape = &[(-2, -5), (2, -5), (5, -2), (5, 2), (2, 5), (-2, 5), (-5, 2), (-5, -2)];
const TRIANGLES: [Shape; 4] = [
    &[(0, -6), (6, 5), (-6, 5)],
    &[(0, 6), (6, -5), (-6, -5)],
    &[(-5, -6), (6, 0), (-5, 6)],
    &[(5, -6), (-6, 0), (5, 6)],
];

/// How something is drawn. Portable variants are solid, PTX ones hatched or edged in black, and peers hollow.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Style {
    pub colour: RGBColor,
    pub shape: Shape,
    pub kind: Kind,
}

impl Style {
    /// For what is not a variant.
    pub const fn ink(shape: Shape) -> Self {
        Self { colour: INK, shape, kind: Kind::Opencl }
    }
}

/// Each variant's place among the colours of its kind, from `styles.toml`.
#[derive(Clone, Default, serde::Deserialize)]
pub struct Styles(HashMap<String, usize>);

impl Styles {
    pub(super) fn of(&self, record: &Record) -> Style {
        self.named(view::original(record), record.kind)
    }

    /// A variant that is not listed gets a place from its name.
    pub(super) fn named(&self, variant: &str, kind: Kind) -> Style {
        let place = self.0.get(variant).copied().unwrap_or_else(|| variant.bytes().map(usize::from).sum());
        let (colour, shape) = match (variant, kind) {
            (BASELINE, _) => (GREY, SQUARE),
            (AUTO, _) => (AUTO_COLOUR, DIAMOND),
            (_, Kind::Opencl) => {
                (PORTABLE[place % PORTABLE.len()], [ROUND, SQUARE, TRIANGLES[0], TRIANGLES[1]][place % 4])
            }
            (_, Kind::OpenclPtx) => (PTX[place % PTX.len()], [ROUND, SQUARE, DIAMOND][place % 3]),
            (_, Kind::Peer) => (PEERS[place % PEERS.len()], TRIANGLES[place % TRIANGLES.len()]),
        };
        Style { colour, shape, kind }
    }
}
