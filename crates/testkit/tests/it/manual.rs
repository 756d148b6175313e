//! No page's Rust code escapes the compiler.

use std::{fs, path::Path};

#[test]
fn every_page_with_rust_code_is_a_doctest() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let listed = fs::read_to_string(root.join("examples/manual.rs")).unwrap();
    for page in fs::read_dir(root.join("docs")).unwrap().flatten() {
        let name = format!("docs/{}", page.file_name().display());
        let has_code = fs::read_to_string(page.path()).is_ok_and(|text| text.contains("```rust"));
        assert!(
            !has_code || listed.contains(&name),
            "list {name} in examples/manual.rs"
        );
    }
}
