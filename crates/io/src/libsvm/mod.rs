//! LIBSVM's data and model files.

mod data;
mod model;
mod model_file;
mod rows;

pub use data::{LibsvmData, LibsvmReader, read_libsvm, write_libsvm};
pub use model::{LibsvmKernel, LibsvmModel, LibsvmType};
pub use model_file::{read_libsvm_model, write_libsvm_model};
pub(crate) use rows::{is_recognised, parse_sample};
