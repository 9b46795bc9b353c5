//! How a variant fared, and why.

use serde::{Deserialize, Serialize};

/// How a variant fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It passed every check.
    Ok,
    /// It gave a wrong answer or wrote out of bounds.
    Wrong,
    /// It does not apply here, or is too slow.
    Skipped,
    /// It did not build, crashed, or had no input.
    #[default]
    Error,
    /// A launch was killed.
    Timeout,
}

impl Status {
    /// Whether this makes the run fail.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ok | Self::Skipped)
    }
}

/// Why a variant has no result. Logic goes by this, and people by the record's `reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It is not for this case or this device.
    Unsupported,
    /// The case does not fit in memory.
    TooLarge,
    /// A launch was predicted to pass the limit.
    TooSlow,
    /// As a candidate of `auto`, it passed only by the looser bound.
    Inaccurate,
    /// An output did not pass its check.
    Mismatch,
    /// A file or an argument could not be used.
    Input,
    /// A kernel did not compile.
    Build,
    /// A driver or a peer library failed, or fell silent.
    Driver,
    /// Its worker died.
    Crash,
    /// Its time was less than the device's peaks allow.
    ImpossibleRate,
    /// Oclgrind found a fault.
    Sanitizer,
    /// A launch was killed.
    Overrun,
}

impl Cause {
    /// The status that it gives.
    pub fn status(self) -> Status {
        match self {
            Self::Unsupported | Self::TooLarge | Self::TooSlow | Self::Inaccurate => Status::Skipped,
            Self::Mismatch => Status::Wrong,
            Self::Overrun => Status::Timeout,
            Self::Input | Self::Build | Self::Driver | Self::Crash | Self::ImpossibleRate | Self::Sanitizer => {
                Status::Error
            }
        }
    }
}
