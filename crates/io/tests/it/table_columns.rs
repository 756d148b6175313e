//! How columns are typed, left out, and taken as targets and weights.

use wideberth_estimator::Samples;
use wideberth_io::{Class, CsvOptions, MAX_CATEGORIES, Reason};
use wideberth_vectors::Matrix;

use crate::{assert_fails, columns, input, read_table, rows, target};

#[test]
fn a_stray_word_is_an_error_that_names_the_cell() {
    let text = rows("age,n", 50, |row| {
        if row == 39 {
            "4o,1".into()
        } else {
            format!("{row},1")
        }
    });
    let expected = "data, line 41, column \"age\": \"4o\" is not a number; fix the cell or pass --categorical age";
    assert_fails(read_table(&*text), expected);
    assert_fails(target("age").read(input(&*text)), expected);
    let options = CsvOptions {
        categorical: vec!["age".into()],
        ..CsvOptions::default()
    };
    assert!(columns(&options.read(input(text)).unwrap().x)[0].starts_with("age: 0|1|"));

    let cells: [fn(usize) -> String; _] = [
        |row| {
            if row % 4 == 0 {
                row.to_string()
            } else {
                "unknown".into()
            }
        },
        |row| {
            if row % 3 == 0 {
                format!("{row}.5*")
            } else {
                format!("{row}.5")
            }
        },
        |row| if row == 9 { "inf".into() } else { "1".into() },
        |row| format!("${}", row % 3),
        |row| format!("{row}%"),
        |row| format!("({row})"),
    ];
    for cell in cells {
        assert_fails(
            read_table(rows("x,n", 50, |row| cell(row) + ",1")),
            "is not a number",
        );
    }
}

#[test]
fn columns_that_name_rows_are_left_out() {
    let header = ",PassengerId,userid,acid,group_id,name,ticket,blank,tag ID,colour,serial";
    let text = rows(header, 100, |row| {
        let ticket = if row % 4 == 0 {
            format!("PC {row}")
        } else {
            row.to_string()
        };
        let (big, few, most) = (u64::MAX - 7 * row as u64, row % 9, row % 60);
        format!(
            "{row},{big},{row},{},{few},N{row},{ticket},NA,T{most},c{most},{row}",
            row * row
        )
    });
    for float32 in [false, true] {
        let options = CsvOptions {
            float32,
            ..CsvOptions::default()
        };
        let data = options.read(input(&*text)).unwrap();
        let left_out: Vec<_> = data
            .left_out
            .iter()
            .map(|left| (&*left.name, left.reason))
            .collect();
        let expected = [
            ("1", Reason::RowNames),
            ("PassengerId", Reason::Identifier),
            ("userid", Reason::Identifier),
            ("name", Reason::DistinctText),
            ("ticket", Reason::DistinctText),
            ("blank", Reason::Empty),
            ("tag ID", Reason::Identifier),
        ];
        assert_eq!(left_out, expected);
        assert_eq!(data.x.numbers().row_to_vec(10), [100.0, 1.0, 10.0]);
    }
    assert_fails(
        read_table("id\n1\n2\n"),
        "no column is left to learn from; left out \"id\" (an ID)",
    );
}

#[test]
fn a_number_is_one_category_however_it_is_spelled() {
    let text = "class;n\n1;0\n1.0;0\n+1,0;0\n9007199254740993;0\n";
    let options = CsvOptions {
        categorical: vec!["class".into()],
        ..CsvOptions::default()
    };
    assert_eq!(
        columns(&options.read(input(text)).unwrap().x)[0],
        "class: 1|1|1|9007199254740993"
    );
}

#[test]
fn too_many_categories_are_refused() {
    let text = rows("word", 2 * MAX_CATEGORIES + 2, |row| {
        format!("w{}", row / 2)
    });
    assert_fails(
        read_table(text),
        "\"word\" has 100001 categories, more than the limit",
    );
}

#[test]
fn rows_without_a_target_are_dropped_and_counted() {
    let text = "x,y,w,note\n1,+1,2,a\n2,,,b\n,,,\n3,007,0.5,c\n4,NA,1,d\n";
    let options = CsvOptions {
        weight: Some("w".into()),
        ignore: vec!["note".into()],
        ..target("Y")
    };
    let data = options.read(input(text)).unwrap();
    assert_eq!(columns(&data.x), ["x#: 1|3"]);
    assert_eq!(columns(&data.all_rows), ["x#: 1|2|3|4"]);
    assert_eq!(data.rows_without_target(), 2);
    assert_eq!(
        (data.target_name(), &*data.positions),
        (Some("y"), &[0, 2][..])
    );
    assert_eq!(data.targets().unwrap(), [1.0, 7.0]);
    assert!(
        data.classes()
            .unwrap()
            .iter()
            .map(Class::as_str)
            .eq(["+1", "007"])
    );
    assert_eq!(data.weights.unwrap(), [2.0, 0.5]);
    for weight in ["", "-1", "heavy"] {
        assert_fails(
            options.read(input(text.replace("0.5", weight))),
            "line 5, column \"w\"",
        );
    }
}

#[test]
fn targets_suit_their_task_or_say_why_not() {
    let read = |text: &str| target("y").read(input(text));
    assert_fails(
        read("x,y\n1,fig\n").unwrap().targets(),
        "line 2, column \"y\": \"fig\" is not a number",
    );
    assert_eq!(
        read("x;y\n1;0,5\n").unwrap().classes().unwrap(),
        [Class::from(0.5)]
    );
    assert_fails(read("x;y\n1;1,500\n"), "ambiguous");
    assert_fails(
        read(&rows("x,y", 200, |row| format!("1,{row}.5")))
            .unwrap()
            .classes(),
        "use a regression",
    );
    assert_fails(read("x,y\n1,\n"), "the target \"y\" has no values");
    assert_fails(
        read("x,z\n1,2\n"),
        "the column \"y\" is missing; the columns are \"x\", \"z\"",
    );
    assert_fails(read_table("x\n1\n").unwrap().targets(), "pass --target");
    let options = CsvOptions {
        categorical: vec!["y".into()],
        ..target("y")
    };
    assert_eq!(
        options
            .read(input("x,y\n1,1\n1,2\n1,other\n"))
            .unwrap()
            .x
            .len(),
        3
    );
}

#[test]
fn float32_rounds_features_only() {
    let options = CsvOptions {
        float32: true,
        ..target("y")
    };
    let data = options
        .read(input("x,y,kind\n0.1,0.1,0.1\n1700000000,1,a\n1,1,b\n"))
        .unwrap();
    assert!(matches!(data.x.numbers(), Matrix::DenseF32(_)));
    assert_eq!(
        columns(&data.x),
        ["x#: 0.10000000149011612|1700000000|1", "kind: 0.1|a|b"]
    );
    assert_eq!(data.targets().unwrap()[0], 0.1);
    assert_fails(
        options.read(input("x,y\n1e39,1\n")),
        "line 2, column \"x\": 1e39 is too large",
    );
}

#[test]
fn the_row_names_of_r_and_pandas_are_no_feature() {
    for text in [
        "\"mass\" \"kind\"\n\"big fig\" 1.5 \"a\"\n\"pear\" 2 \"b\"\n\"7\" 4 \"a\"\n",
        "\"mass\"\t\"kind\"\n\"1\"\t1.5\t\"a\"\n\"2\"\t2\t\"b\"\n\"3\"\t4\t\"a\"\n",
        "\"mass\",\"kind\"\n\"1\",1.5,\"a\"\n\"2\",2,\"b\"\n\"3\",4,\"a\"\n",
        "\"\",\"mass\",\"kind\"\n\"fig\",1.5,\"a\"\n\"pear\",2,\"b\"\n\"plum\",4,\"a\"\n",
        ",mass,kind\n0,1.5,a\n1,2,b\n0,4,a\n",
    ] {
        let data = read_table(text).unwrap();
        assert_eq!(
            columns(&data.x),
            ["mass#: 1.5|2|4", "kind: a|b|a"],
            "{text}"
        );
        assert_eq!(data.left_out[0].reason, Reason::RowNames);
    }
    for (text, first) in [
        ("\"Title\"\n\"k\",\"v\"\n\"p\",1\n\"q\",2\n", "k: p|q"),
        (",x\n27,1\n21,2\n27,3\n", "1#: 27|21|27"),
        ("\"a\",\"z\"\n\"4\",0.5,\n\"2\",1.5,\n", "a#: 0.5|1.5"),
        (
            "\"a\",\"z\"\n\"p\",0.5,\n\"q\",1.5,\n\"r\",2,7\n",
            "a#: 0.5|1.5|2",
        ),
        ("\"a\",\"z\"\n\"4\",\"5\",\n\"2\",\"6\",\n", "a#: 4|2"),
    ] {
        assert_eq!(columns(&read_table(text).unwrap().x)[0], first, "{text}");
    }
    let one_column = read_table("\"x\"\n\"1\" 5\n\"2\" 7\n").unwrap();
    assert_eq!(columns(&one_column.x), ["x#: 5|7"]);
    for text in [
        "mass\tkind\nfig\t1\ta\npear\t2\tb\n",
        "\"fruit\",\"mass\"\n\"fig\",1,5\n\"fig\",2,5\n",
    ] {
        assert_fails(read_table(text), "name every column");
    }
}
