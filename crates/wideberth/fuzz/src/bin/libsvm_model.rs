//! LIBSVM's model files. A model that loads must predict without a panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| wideberth_fuzz::load_and_predict(file));
