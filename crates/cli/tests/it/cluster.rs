//! Clustering from the command line.

use std::fmt::Write;

use crate::program::{Folder, assert_close, number};

const METHODS: [(&str, &str); 6] = [
    ("kmeans --k 3", "Clusters"),
    ("fuzzy-cmeans --k 3", "Clusters"),
    ("gmm --k 3 --covariance diag", "Clusters"),
    ("hierarchical --k 3 --linkage average", "Dendrogram"),
    ("dbscan --eps 2", "Clusters"),
    ("optics --eps 2", "Reachability"),
];

/// Three squares of 5 × 5 points, centred on (102, 2), (202, 2) and (302, 2), in two formats.
fn squares() -> Folder {
    let (mut table, mut sparse) = ("x,y,group\n".to_owned(), String::new());
    for row in 0..75 {
        let (group, x, y) = (row / 25, 100 * (row / 25 + 1) + row % 5, row / 5 % 5);
        writeln!(table, "{x},{y},{group}").unwrap();
        writeln!(sparse, "{group} 1:{x} 2:{y}").unwrap();
    }
    let folder = Folder::new();
    folder.write("squares.csv", table);
    folder.write("squares", sparse);
    folder
}

#[test]
fn every_method_trains_saves_predicts_and_plots() {
    let folder = squares();
    for (method, title) in METHODS {
        for (data, target) in [("squares.csv", "--target group"), ("squares", "")] {
            let report = folder.json(&format!(
                "train {method} {data} {target} -o model --predictions own.csv --plot plot.svg"
            ));
            assert_eq!(report["model"]["clusters"], 3, "{method}");
            assert!(folder.read("plot.svg").contains(title), "{method}");
            assert!(number(&report["adjusted_rand_index"]) > 0.9, "{method}");
            let test = &folder.json(&format!("evaluate model {data}"))["test"];
            assert_close(&test["normalized_mutual_information"], 1.0, 0.0);
            assert_eq!(folder.read("own.csv").lines().count(), 76);
            assert_eq!(
                folder.json("inspect model --plot plot.svg")["model"],
                report["model"]
            );
        }
    }
}

#[test]
fn centres_and_covariances_are_in_the_units_of_the_file() {
    let folder = squares();
    for data in ["squares.csv --ignore group --scale standard", "squares"] {
        let model = &folder.json(&format!("train gmm {data} --k 1"))["model"];
        assert_close(&model["centres"][0][0], 202.0, 1e-9);
        assert_close(&model["covariances"][0][1][1], 2.0, 1e-5);
    }
    assert_close(
        &folder.json("train kmeans squares --k 3")["model"]["inertia"],
        300.0,
        1e-9,
    );
}

#[test]
fn far_points_are_noise_and_soft_methods_give_shares() {
    let folder = squares();
    folder.write("new.csv", "x,y\n102,2\n150,2\n");
    for method in ["dbscan --eps 2", "optics --eps 2"] {
        folder.run(&format!(
            "train {method} squares.csv --ignore group -o model"
        ));
        assert_eq!(folder.run("predict model new.csv"), "prediction\n0\n-1\n");
    }
    folder.fails(
        1,
        "predict model new.csv --probabilities",
        "no probabilities",
    );
    folder.run("train fuzzy-cmeans squares.csv --ignore group -o model");
    assert!(
        folder
            .run("predict model new.csv --probabilities")
            .starts_with("prediction,probability_0,probability_1\n")
    );
}

#[test]
fn tune_chooses_the_number_of_clusters() {
    let folder = squares();
    for (method, score) in [
        ("kmeans", "silhouette"),
        (
            "hierarchical --metric manhattan --linkage complete",
            "silhouette",
        ),
        ("dbscan", "silhouette"),
        ("gmm --covariance tied", "bic"),
    ] {
        let report = folder.json(&format!(
            "tune {method} squares.csv --ignore group --plot plot.svg"
        ));
        assert_eq!(
            (&report["model"]["clusters"], &report["score"]),
            (&3.into(), &score.into()),
            "{method}"
        );
        assert!(folder.read("plot.svg").contains(score));
    }
}

#[test]
fn any_number_of_features_is_drawn() {
    let folder = squares();
    for (data, axis) in [
        ("penguins.csv", "principal component"),
        ("squares.csv --ignore y,group", "row"),
    ] {
        folder.run(&format!("train kmeans {data} --k 3 --plot plot.svg"));
        assert!(folder.read("plot.svg").contains(axis));
    }
    folder.run("train dbscan penguins.csv -o model --plot plot.svg");
    folder.run("inspect model --plot plot.svg");
}

#[test]
fn faults_name_their_cause() {
    let folder = squares();
    folder.fails(
        1,
        "train kmeans squares.csv --ignore x,y --k 4",
        "only 3 distinct points",
    );
    folder.fails(2, "train kmeans squares --k 0", "--k must be");
    folder.fails(2, "train optics squares --eps -1", "--eps must be");
    folder.fails(
        2,
        "train hierarchical squares --metric cosine",
        "--linkage ward needs Euclidean",
    );
}

#[test]
fn rows_without_a_target_are_fitted_but_not_scored() {
    let folder = Folder::new();
    folder.write(
        "some.csv",
        "x,y,w\n100,,3\n0,1,1\n1,1,1\n104,,1\n50,-1,1\n51,-1,1\n",
    );
    let report = folder.json("train kmeans some.csv --target y --weight w --k 3");
    assert_eq!([&report["rows"], &report["rows_without_target"]], [6, 2]);
    assert_eq!(report["adjusted_rand_index"], 1.0);
    assert!(report["model"]["centres"].to_string().contains("[101.0]"));
    assert_eq!(
        folder.json("train one-class some.csv --target y")["rows"],
        6
    );
}

#[test]
fn centres_show_their_offset_and_constant_columns() {
    let folder = Folder::new();
    folder.write(
        "far.csv",
        "t,c\n1700000000,7\n1700000002,7\n1700000050,7\n1700000052,7\n",
    );
    let train = "train kmeans far.csv --k 2 --scale standard";
    assert!(folder.run(train).contains("1700000051"));
    assert_eq!(folder.json(train)["model"]["centres"][0][1], 7.0);
}

#[test]
fn results_that_mean_nothing_are_pointed_out() {
    let folder = Folder::new();
    let cell = |row: u32, column: u32| (u32::from(row == column)).to_string();
    let rows =
        (0..20).map(|row| Vec::from_iter((0..20).map(|column| cell(row, column))).join(",") + "\n");
    folder.write("corners.csv", String::from_iter(rows));
    let (_, messages) = folder.outputs(0, "train fuzzy-cmeans corners.csv --no-header");
    assert!(messages.contains("the centres coincide"), "{messages}");

    let rows = (0..50).map(|row| format!("{row},0.02\n"));
    folder.write("shares.csv", format!("x,w\n{}", String::from_iter(rows)));
    folder.fails(1, "tune gmm shares.csv --weight w", "error: the BIC counts");
    folder.fails(
        2,
        "tune hierarchical shares.csv --height 1",
        "--height leaves",
    );
    let report = folder.json("tune optics penguins.csv --scale standard --eps 1");
    assert!(
        report["best_parameters"]["xi"].is_null() && report["candidates"][0]["deviation"].is_null()
    );
}

#[test]
fn given_centres_are_in_the_columns_and_units_of_the_data() {
    let folder = squares();
    folder.write("starts.csv", "y,x\n0,290\n0,110\n0,190\n");
    folder.write("starts", "0 1:290\n0 1:110\n0 1:190\n");
    for method in ["kmeans", "fuzzy-cmeans", "gmm"] {
        for data in [
            "squares.csv --target group --init-centres starts.csv",
            "squares.csv --target group --init-centres starts.csv --scale minmax",
            "squares --init-centres starts",
            "squares --init-centres starts --scale minmax",
        ] {
            let model = &folder.json(&format!("train {method} {data}"))["model"];
            // Scaled fuzzy clusters overlap, which draws their centres together.
            let is_blurred = method == "fuzzy-cmeans" && data.contains("--scale");
            for (cluster, x) in [302.0, 102.0, 202.0].into_iter().enumerate() {
                assert_close(
                    &model["centres"][cluster][0],
                    x,
                    if is_blurred { 49.0 } else { 0.01 },
                );
            }
        }
    }
}

#[test]
fn given_centres_must_suit_the_data() {
    let folder = squares();
    folder.write("starts.csv", "x,y,group\n1,2,0\n3,4,7\n");
    folder.write("narrow.csv", "x\n1\n");
    folder.write("wide", "0 3:1\n");
    let given = "kmeans squares.csv --init-centres starts.csv";
    for (status, arguments, message) in [
        (2, format!("train {given} --k 3"), "has 2 centre(s)"),
        (2, format!("train {given} -o starts.csv"), "overwrite"),
        (2, format!("tune {given}"), "settles k"),
        (
            1,
            format!("train {given} --categorical group"),
            "has \"7\" in column \"group\"",
        ),
        (
            1,
            "train gmm squares.csv --init-centres narrow.csv".into(),
            "narrow.csv: the column \"y\"",
        ),
        (
            1,
            "train kmeans squares --init-centres wide".into(),
            "wide: index 3 is past",
        ),
    ] {
        folder.fails(status, &arguments, message);
    }
}

#[test]
fn a_mixture_gives_densities_and_new_rows() {
    let folder = Folder::new();
    folder.write("pair.csv", "x\n9\n11\n");
    folder.run("train gmm pair.csv --k 1 --reg-covar 0 -o model");
    let expected = -0.5 - std::f64::consts::TAU.ln() / 2.0;
    let densities = &folder.json("predict model pair.csv --log-likelihood")["log_likelihood"];
    assert_close(&densities[1][0], expected, 1e-12);
    assert_close(
        &folder.json("evaluate model pair.csv")["test"]["log_likelihood"],
        expected,
        1e-12,
    );

    let folder = squares();
    for data in ["squares.csv --ignore group --scale standard", "squares"] {
        folder.run(&format!("train gmm {data} --k 1 -o model"));
        folder.run("sample model --rows 4000 -o drawn.csv");
        let again = &folder.json("train gmm drawn.csv --ignore component --k 1")["model"];
        assert_close(&again["centres"][0][0], 202.0, 5.0);
        assert_close(&again["covariances"][0][1][1], 2.0, 0.2);
    }
    folder.run("train kmeans squares --k 3 -o model");
    folder.fails(1, "sample model", "this is kmeans");
    folder.fails(
        1,
        "predict model squares --log-likelihood",
        "--log-likelihood: only",
    );
}

#[test]
fn evaluate_gives_the_silhouette() {
    let folder = Folder::new();
    folder.write("line.csv", "x\n0\n0\n4\n6\n");
    folder.run("train kmeans line.csv -k 2 --scale standard -o model");
    let expected = (1.0 + 1.0 + 2.0 / 4.0 + 4.0 / 6.0) / 4.0;
    assert_close(
        &folder.json("evaluate model line.csv")["test"]["silhouette"],
        expected,
        1e-6,
    );
}

#[test]
fn a_column_that_decides_the_distances_alone_is_named() {
    let folder = Folder::new();
    let is_noted = |flags: &str| {
        let (_, messages) = folder.outputs(0, &format!("train {flags} penguins.csv"));
        messages.contains("\"body_mass_g\" has 100% of the variance")
    };
    assert!(is_noted("kmeans") && is_noted("dbscan"));
    assert!(!is_noted("gmm") && !is_noted("kmeans --scale standard"));
}
