//! Why a command ends early, and with which status.

use std::io::{self, ErrorKind};

use wideberth::{estimator, vectors};

use crate::report::tell;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// A file cannot be read or written.
    File(wideberth::io::Error),
    /// Anything else went wrong.
    Other(String),
    /// The reader of the output has gone, as `head` does once it has enough.
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub fn into_message(self) -> String {
        match self {
            Self::Usage(message) | Self::Other(message) => message,
            Self::File(error) => error.to_string(),
            Self::ClosedPipe => "the output was closed".into(),
        }
    }

    /// Tells the user, and returns the exit status.
    pub fn announce(self) -> u8 {
        let status = match self {
            Self::ClosedPipe => return 0,
            Self::Usage(_) => 2,
            _ => 1,
        };
        tell("error", &self.into_message());
        status
    }
}

impl From<estimator::Error> for Failure {
    fn from(error: estimator::Error) -> Self {
        match error {
            estimator::Error::Parameter { name, problem } => {
                Self::Usage(format!("--{} {problem}", name.replace('_', "-")))
            }
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<vectors::Error> for Failure {
    fn from(error: vectors::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<wideberth::io::Error> for Failure {
    fn from(error: wideberth::io::Error) -> Self {
        match error {
            wideberth::io::Error::Io { cause, .. } if cause.kind() == ErrorKind::BrokenPipe => {
                Self::ClosedPipe
            }
            other => Self::File(other),
        }
    }
}

/// The failure to write to `file`.
pub fn unwritten(file: &str, cause: io::Error) -> Failure {
    let file = file.into();
    wideberth::io::Error::Io { file, cause }.into()
}
