//! Feature templates. One that parses must expand, and read back from its own text.

#![no_main]

use wideberth::ssvm::{Attributes, Template, TokenFeatures};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(template) = text.parse::<Template>() {
        let sentence = vec![vec!["Él", "PRP"], vec!["İß-19s", ""]];
        let _ = template.describe(&sentence, &mut Attributes::default());
        assert_eq!(String::from(template.clone()).parse(), Ok(template));
    }
});
