//! The program, run as a user runs it.

mod classifiers;
mod cluster;
mod compare;
mod failures;
mod libsvm;
mod plots;
mod program;
mod regression;
#[cfg(target_os = "linux")]
mod saving;
mod ssvm;
mod svm;
mod workflow;
