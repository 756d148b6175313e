//! Data files in and out: LIBSVM data and models, tables, and labelled sequences.
//!
//! Every reader takes an [`Input`], which is a file, standard input or any other stream, plain or
//! gzipped. Every writer goes through an [`OutputFile`], which replaces its target atomically.
//!
//! ```
//! use wideberth_io::{Input, LibsvmReader};
//!
//! let input = Input::new("example", &b"+1 1:0.5 3:2\n-1 2:1\n"[..])?;
//! let data = LibsvmReader::new(input).read()?;
//! assert_eq!(data.x.get(0, 3), 2.0);
//! assert_eq!(data.classes()?[0].to_string(), "1");
//! # Ok::<(), wideberth_io::Error>(())
//! ```

mod blocks;
mod class;
mod error;
mod format;
mod input;
mod libsvm;
mod number;
mod output;
mod sequence;
mod table;

pub use class::Class;
pub use error::{Error, Result};
pub use format::Format;
pub use input::{Input, MAX_LINE_BYTES, decompressed};
pub use libsvm::{
    LibsvmData, LibsvmKernel, LibsvmModel, LibsvmReader, LibsvmType, read_libsvm,
    read_libsvm_model, write_libsvm, write_libsvm_model,
};
pub use number::Shortest;
pub use output::{OutputFile, exit_discarding_unfinished_files, is_stdout, write_atomically};
pub use sequence::{ColumnLayout, SequenceData, SequenceReader, Sequences, read_sequences};
pub use table::{
    CsvOptions, CsvWriter, Decimal, LeftOut, MAX_CATEGORIES, MAX_TABLE_COLUMNS, Reason, TableData,
    read_csv,
};
