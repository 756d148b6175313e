//! The crates use each other only as the table in `docs/architecture.md` allows.

use std::{collections::BTreeMap, process::Command};

use serde_json::Value;

const PAGE: &str = include_str!("../../../../docs/architecture.md");

fn short(package: &Value) -> String {
    let name = package["name"].as_str().unwrap();
    name.trim_start_matches("wideberth-").into()
}

/// What each published crate needs at run time, leaving out other people's optional crates.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let is_needed = |used: &&Value| {
        used["kind"] != "dev" && (used["optional"] == false || used["path"].is_string())
    };
    let packages = metadata["packages"].as_array().unwrap().iter();
    let published = packages.filter(|package| package["publish"].is_null());
    BTreeMap::from_iter(published.map(|package| {
        let used = package["dependencies"].as_array().unwrap().iter();
        (short(package), used.filter(is_needed).map(short).collect())
    }))
}

/// Each crate of the table, with those that it may use.
fn arrows() -> BTreeMap<&'static str, Vec<&'static str>> {
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let (mut arrows, mut core) = (BTreeMap::new(), Vec::new());
    for line in PAGE.lines() {
        if let ["", layer, name, _, uses, ""] = Vec::from_iter(line.split('|').map(str::trim))[..]
            && let Some(name) = quoted(name).next()
        {
            let allowed = match uses {
                "all of the above" => arrows.keys().copied().collect(),
                "the facade" => vec!["wideberth"],
                _ => quoted(uses).chain(core.clone()).collect(),
            };
            arrows.insert(name, allowed);
            core.extend((layer == "core").then_some(name));
        }
    }
    arrows
}

#[test]
fn every_dependency_is_an_arrow_of_the_architecture() {
    let (dependencies, arrows) = (dependencies(), arrows());
    assert_eq!(
        Vec::from_iter(dependencies.keys()),
        Vec::from_iter(arrows.keys())
    );
    for (name, used) in &dependencies {
        for own in used.iter().filter(|&used| dependencies.contains_key(used)) {
            assert!(arrows[&name[..]].contains(&&own[..]), "{name} uses {own}");
        }
    }
}

#[test]
fn the_svms_alone_need_neither_nalgebra_nor_clap() {
    let (dependencies, mut pending) = (dependencies(), vec!["svm".to_owned()]);
    while let Some(name) = pending.pop() {
        assert!(
            !["nalgebra", "clap"].contains(&&name[..]),
            "svm needs {name}"
        );
        pending.extend(dependencies.get(&name).into_iter().flatten().cloned());
    }
}
