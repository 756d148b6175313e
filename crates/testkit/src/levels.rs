use std::{env, process::Command};

use wideberth_vectors::simd::{LEVEL_VARIABLE, level_name, level_names};

/// Runs this binary's tests whose names contain `filter` again at each of the processor's other
/// instruction levels. Call it from one test; `""` selects them all.
///
/// It does nothing where `WIDEBERTH_SIMD` is already set, as it is in those runs.
///
/// # Panics
/// If a test fails at some level, or `filter` selects none.
pub fn at_every_simd_level(filter: &str) {
    if env::var_os(LEVEL_VARIABLE).is_some() {
        return;
    }
    let tests = env::current_exe().expect("the path of the test binary");
    for level in level_names() {
        if level == level_name() {
            continue;
        }
        let run = Command::new(&tests)
            .arg(filter)
            .env(LEVEL_VARIABLE, level)
            .output()
            .expect("starting the test binary");
        let report = String::from_utf8_lossy(&run.stdout);
        assert!(
            run.status.success() && !report.contains("running 0 tests"),
            "with {LEVEL_VARIABLE}={level}:\n{report}{}",
            String::from_utf8_lossy(&run.stderr)
        );
    }
}
