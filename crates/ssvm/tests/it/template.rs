use wideberth_ssvm::{Attributes, Fit, SequenceSvm, Template, TokenFeatures};
use wideberth_testkit::Format;

use crate::assert_fails;

fn names(template: &str, position: usize) -> Vec<String> {
    let sentence = vec![vec!["Él", "PRP"], vec!["COVID-19s", "NN"]];
    let (template, mut space) = (template.parse::<Template>().unwrap(), Attributes::default());
    let attributes = template.describe(&sentence, &mut space).unwrap();
    attributes
        .token(position)
        .map(|(name, _)| name.to_string())
        .collect()
}

#[test]
fn macros_expand_as_in_crf_plus_plus() {
    let template = "# window\nU0:%x[-2,0]/%x[0,1]!\n\n U1:%x[1, 0]%x[+3,1] \r\nU2\nB";
    assert_eq!(
        names(template, 0),
        ["U0:_B-2/PRP!", "U1:COVID-19s_B+2", "U2"]
    );
}

#[test]
fn views_count_characters() {
    let template = "U%lower[0,0] %shape[0,0] %prefix1[0,0] %suffix3[0,0]";
    assert_eq!(
        [names(template, 0), names(template, 1)].concat(),
        ["Uél Aa É Él", "Ucovid-19s A-0a C 19s"]
    );
}

#[test]
fn a_faulty_line_is_named() {
    for (text, line) in [
        ("U:%x[0]", 1),
        ("U\n\nU%y[0,0]", 3),
        ("U%x[0,-1]", 1),
        ("U\nB1:%x[0,0]", 2),
        ("U\nx", 2),
        ("#\nB", 2),
        ("U%suffix0[0,0]", 1),
    ] {
        assert_eq!(text.parse::<Template>().unwrap_err().line, line, "{text}");
    }
}

#[test]
fn only_a_b_line_gives_transitions() {
    let (x, y) = ([vec![vec!["a"], vec!["b"]]], [vec![0, 1]]);
    let fit =
        |text: &str| SequenceSvm::with_features(text.parse::<Template>().unwrap()).fit(&x, &y);
    assert!(
        fit("U%x[0,0]")
            .unwrap()
            .transitions()
            .all(|step| step.2 == 0.0)
    );
    assert!(
        fit("U%x[0,0]\nB")
            .unwrap()
            .transitions()
            .any(|step| step.2 != 0.0)
    );
    assert_fails(fit("U%x[0,1]"), "row 0: the template reads column 1");
}

#[test]
fn the_standard_template_reads_its_columns_and_survives_saving() {
    let template = Template::standard(1, [3]);
    assert_eq!(
        template
            .columns()
            .collect::<std::collections::BTreeSet<_>>(),
        [1, 3].into()
    );
    assert_eq!(Format::Json.reload::<Template>(&template), template);
}
