//! Everything that can go wrong, sorted by what the harness does about it.

use crate::Cause;
use std::path::{Path, PathBuf};

/// The result of anything that the harness or a benchmark does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message fit to show to the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments or an input file are at fault.
    #[error("{0}")]
    Input(String),
    /// This variant cannot run this case on this device. Not a failure.
    #[error("{0}")]
    Unsupported(String),
    /// A launch is predicted to take too long, so it is not made. Not a failure.
    #[error("too slow: {0}")]
    TooSlow(String),
    /// An output did not pass its check.
    #[error(transparent)]
    Wrong(Mismatch),
    /// A driver or a peer library failed.
    #[error("{0}")]
    Driver(String),
    /// A kernel did not compile.
    #[error("{file} did not build with options `{options}`:\n{log}")]
    Build {
        /// The kernel's path below the kernel folder.
        file: String,
        /// The build options.
        options: String,
        /// The compiler's log.
        log: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
}

/// Why an output is wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(pub String);

impl Error {
    /// What it is, as the cause of a variant's having no result.
    pub fn cause(&self) -> Cause {
        match self {
            Self::Input(_) | Self::File { .. } => Cause::Input,
            Self::Unsupported(_) => Cause::Unsupported,
            Self::TooSlow(_) => Cause::TooSlow,
            Self::Wrong(_) => Cause::Mismatch,
            Self::Driver(_) => Cause::Driver,
            Self::Build { .. } => Cause::Build,
        }
    }

    /// For `map_err`: attaches the path to an error of reading or writing.
    pub fn at(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.as_ref().to_owned(), source }
    }
}

/// Skips the current variant, with the given reason, unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Error::Unsupported(format!($($reason)+)));
        }
    };
}

/// Prints a line on standard error. Unlike `eprintln!`, it lets the run go on if nothing reads that.
#[macro_export]
macro_rules! note {
    ($($text:tt)+) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($text)+) + "\n").as_bytes());
    }};
}
