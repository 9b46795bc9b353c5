//! Published claims beside what was measured.

use super::Kind;
use serde::{Deserialize, Serialize};

/// The claims of one source about one piece of hardware, as judged on one device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Study {
    /// What was published.
    pub title: String,
    /// Where.
    pub source: String,
    /// What it ran on.
    pub hardware: String,
    /// What a reader must know to weigh the verdicts.
    pub note: String,
    /// The name of the device that measured.
    pub device: String,
    /// One for each published figure.
    pub claims: Vec<Claim>,
}

/// One published figure.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Claim {
    /// The arguments of the case.
    pub problem: String,
    /// The source's name for the kernel.
    pub name: String,
    /// The variant that stands for it here; empty if none does.
    pub variant: String,
    /// What that is written in.
    pub kind: Kind,
    /// The unit of both figures, such as `GFLOP/s` or `x cublas`.
    pub unit: String,
    /// The source's figure.
    pub published: f64,
    /// This device's.
    pub measured: Option<f64>,
    /// What the rule makes of the two.
    pub verdict: Agreement,
    /// The rule that applied, or why none did.
    pub reason: String,
}

/// The verdict on a claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    /// Within the rule's factor.
    #[serde(rename = "reproduced")]
    Reproduced,
    /// Outside it, in either direction.
    #[serde(rename = "differs")]
    Differs,
    /// No rule applies.
    #[default]
    #[serde(rename = "not comparable")]
    NotComparable,
}
