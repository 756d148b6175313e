//! Each result gets its plot, in which users' text stays text.

use crate::program::Folder;

#[test]
fn each_result_gets_the_plot_that_suits_it() {
    let folder = Folder::new();
    let two = "--ignore island,sex,year,bill_depth_mm,body_mass_g";
    for (command, title) in [
        (
            "train svc penguins.csv --target species --folds 4 -o model",
            "Confusion matrix (4-fold",
        ),
        (
            "train svc penguins.csv --target sex --no-validation",
            "Confusion matrix (training rows",
        ),
        ("evaluate model penguins.csv", "Confusion matrix (test"),
        (
            &format!("train svc penguins.csv --target species {two}"),
            "Decision regions",
        ),
        (
            "train svr penguins.csv --target body_mass_g",
            "Predicted against actual",
        ),
        ("train one-class penguins.csv", "Decision values"),
        (
            "tune svc penguins.csv --target sex --grid c=1,2 --grid gamma=1,2",
            "darker is better",
        ),
        (
            "tune svc penguins.csv --target sex --grid c=1",
            "Search: accuracy",
        ),
        ("predict model penguins.csv", "Predictions"),
        ("inspect model", "Dual coefficients"),
    ] {
        folder.run(&format!("{command} --plot plot.svg"));
        let svg = folder.read("plot.svg");
        assert!(
            svg.contains(title) && svg.trim_end().ends_with("</svg>"),
            "{command}"
        );
    }
}

#[test]
fn labels_stay_text_in_plots_spreadsheets_and_terminals() {
    let folder = Folder::new();
    let rows = "1,1,<b>&\n5,2,=1+1\n9,1,-1\n14,3,\u{1b}[2J\n".repeat(3);
    folder.write("odd.csv", format!("<i>,b,y\n{rows}"));
    for columns in ["", "--ignore b"] {
        let report = folder.run(&format!(
            "train svc odd.csv --target y --c 100 --plot plot.svg --predictions out.csv {columns}"
        ));
        let svg = folder.read("plot.svg");
        assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains("<b>") && !svg.contains("<i>"));
        assert!(!svg.contains('\u{1b}') && !report.contains('\u{1b}'));
        assert!(
            folder
                .read("out.csv")
                .starts_with("prediction\n<b>&\n'=1+1\n-1\n")
        );
    }
}

#[test]
fn extreme_and_constant_values_can_be_drawn() {
    let folder = Folder::new();
    for [low, high] in [
        [1.0, 1.0],
        [1.7e9, 1.7e9 + 1e-6],
        [1e-200, 3e-200],
        [-1e150, 1e150],
    ] {
        folder.write("rows.csv", format!("a,b,y\n{low:e},0,1\n{high:e},0,2\n"));
        for task in ["svc rows.csv --target y", "svr rows.csv --target a"] {
            folder.run(&format!("train {task} --plot plot.svg --time-limit 20"));
            assert!(!folder.read("plot.svg").contains("NaN"));
        }
    }
}
