//! However a table is saved, it reads the same, or the error names the ambiguity.

use rand::RngExt;
use wideberth_estimator::generator;
use wideberth_io::{CsvOptions, Decimal, Input, MAX_TABLE_COLUMNS, read_csv};

use crate::{assert_fails, columns, gzip, input, on_threads, read_table, rows, target, utf16};

const CLEAN: &str = "size,mass,tree\n1,0.5,érable\n-2,NA,oak\n3,12.25,oak\n";

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let expected = [
        "size#: 1|-2|3",
        "mass#: 0.5|NaN|12.25",
        "tree: érable|oak|oak",
    ];
    let quoted = |text: &str| {
        format!(
            "\"{}\"\n",
            text.trim_end()
                .replace(',', "\",\"")
                .replace('\n', "\"\n\"")
        )
    };
    let mut forms = vec![
        quoted(CLEAN).replace('.', ","),
        quoted(CLEAN).replace(',', " , "),
    ];
    for separator in [",", ";", "\t", "|", " ", " \t ", ", ", " ; "] {
        let text = CLEAN.replace(',', separator);
        let padding = separator.repeat(2);
        if !separator.contains(',') {
            forms.push(text.replace('.', ","));
        }
        forms.extend([
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', &format!("\n\n{padding}\n  ")),
            text.replace('\n', &format!("{separator}\n")),
            text.replacen('\n', &format!("{separator}\n"), 1),
            text.replace("NA", "N/A")
                .replace('-', "−")
                .replace('é', "e\u{301}"),
            text.replace("NA", "\"\""),
            text.replace("oak", "oak\u{a0}"),
            text.trim_end().into(),
            format!("\u{feff}{text}"),
            format!("Trees\n{text}"),
            format!("Our tall trees\n{text}"),
            format!("Trees of the park, measured in 2024\n\n{text}"),
            format!("Trees{padding}\n{padding}\n{text}"),
            format!("sep={separator}\n{text}"),
            format!("# rows: 3\n# a{padding}b\n{text}"),
            quoted(CLEAN).replace(',', separator),
            text,
        ]);
    }
    let encoded = [
        gzip(CLEAN),
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
    ];
    for form in forms.into_iter().map(Vec::from).chain(encoded) {
        let found = read_table(&*form)
            .map(|data| columns(&data.x))
            .map_err(|error| error.to_string());
        assert_eq!(
            found,
            Ok(expected.map(String::from).into()),
            "{:?}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn other_encodings_must_be_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trees.csv");
    let latin1: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    std::fs::write(&path, latin1).unwrap();
    assert_fails(
        read_csv(&path, "tree"),
        "line 2: the text is not UTF-8; pass --encoding",
    );
    let read = |name| target("tree").read(Input::open_encoded(&path, Some(name))?);
    assert_eq!(
        read("latin1").unwrap().classes().unwrap()[0].as_str(),
        "érable"
    );
    assert_fails(read("utf-8"), "not UTF-8");
    assert_fails(read("klingon"), "\"klingon\" is not an encoding");
    assert_fails(
        read_table(&utf16(CLEAN, u16::to_le_bytes)[2..]),
        "--encoding utf-16le",
    );
}

#[test]
fn quotes_are_read_as_people_write_them() {
    let data = read_table("n,text\n1,\"a,\n\"\"b\"\"\"\n2,5\" pipe\n3,\"Tiny\" Tim\n").unwrap();
    assert_eq!(columns(&data.x)[1], "text: a,\n\"b\"|5\" pipe|\"Tiny\" Tim");
    assert_fails(
        read_table("n,text\n1,a\n2,\"open\n3,b\n"),
        "line 3: a quote opens",
    );
    assert_fails(
        read_table("n,text\n1,\"open\n2,\"b\"\n"),
        "line 2: a quote opens",
    );
}

#[test]
fn headers_are_recognised() {
    for (text, first_column) in [
        ("  1  2\n  3  4\n", "1#: 1|3"),
        ("1,5;2\n3,5;4\n", "1#: 1.5|3.5"),
        ("1,5 2,5\n3,5 4,5\n", "1#: 1.5|3.5"),
        ("# x y\n1 2\n3 4\n", "1#: 1|3"),
        ("5.1,fig\n4.9,fig\n", "1#: 5.1|4.9"),
        ("1,,\n2,3,4\n5,6,7\n", "1#: 1|2|5"),
        ("7\n8\n", "1#: 7|8"),
        ("0,1,2\n5,6,7\n", "0#: 5"),
        ("x,y,2024\n5,6,7\n", "x#: 5"),
        ("home town\nSan Jose\nRome\n", "home town: San Jose|Rome"),
        ("a,b\nfig,red\n", "a: fig"),
        ("tags,n\nx;y,1\nx;z,2\n", "tags: x;y|x;z"),
    ] {
        assert_eq!(
            columns(&read_table(text).unwrap().x)[0],
            first_column,
            "{text:?}"
        );
    }
    let spectra = "kind,400,410\nfig,1,2\n";
    assert_fails(read_table(spectra), "pass --header or --no-header");
    assert_eq!(
        columns(&target("kind").read(input(spectra)).unwrap().x)[0],
        "400#: 1"
    );
    for (header, first_column) in [(true, "kind: fig"), (false, "1: kind|fig")] {
        let options = CsvOptions {
            header: Some(header),
            ..CsvOptions::default()
        };
        assert_eq!(
            columns(&options.read(input(spectra)).unwrap().x)[0],
            first_column
        );
    }
}

#[test]
fn doubtful_marks_are_settled_by_the_table_or_refused() {
    let first = |text: &str, decimal| {
        let options = CsvOptions {
            decimal,
            ..CsvOptions::default()
        };
        options
            .read(input(text))
            .map(|data| columns(&data.x).remove(0))
    };
    assert_eq!(
        first("a;b\n1,234;1\n0,5;2\n", None).unwrap(),
        "a#: 1.234|0.5"
    );
    assert_eq!(first("a;b\n1,234;0,5\n", None).unwrap(), "a#: 1.234");
    assert_eq!(first("a;b\n1.234;1\n", None).unwrap(), "a#: 1.234");
    for (text, decimal, settled) in [
        ("a,b\n\"1,234\",1\n", Decimal::Point, "a#: 1234"),
        ("a;b\n1,234;1\n", Decimal::Comma, "a#: 1.234"),
        ("a;b\n1.000;0,5\n", Decimal::Comma, "a#: 1000"),
        ("a\tb\n1,234.5\t1\n", Decimal::Point, "a#: 1234.5"),
        ("a;b\n-1 234 567,5;1\n", Decimal::Comma, "a#: -1234567.5"),
        ("a\n1,5\n2,25\n", Decimal::Comma, "a#: 1.5|2.25"),
    ] {
        assert_fails(first(text, None), "--decimal comma");
        assert_fails(first(text, None), "line 2");
        assert_eq!(first(text, Some(decimal)).unwrap(), settled);
    }
    assert_fails(
        first("a;b\n1;1\n1,5;1\n", Some(Decimal::Point)),
        "line 3, column \"a\"",
    );
}

#[test]
fn malformed_tables_name_the_line() {
    let too_wide = format!("a{}\n", ",a".repeat(MAX_TABLE_COLUMNS));
    for (text, expected) in [
        ("", "line 1: the file ends without a row"),
        ("a,b\n", "line 2: the file ends without a row"),
        (
            "a,b,c\n1,2,3\n4,5\n6,7,8\n",
            "line 3: the header names 3 columns, but this row has only 2",
        ),
        (
            "a,b\n1,5,2\n3,5,4\n",
            "line 2: the header names 2 columns, but this row has more",
        ),
        ("a,b,c\n1,2\n3,4\n", "line 2: the header names 3 columns"),
        ("1 2 3\n4 5\n6 7\n", "line 1: the table has 2 columns"),
        ("a,b\nkg,cm\n1,2\n3,4\n", "line 2, column \"a\": \"kg\""),
        (
            "a,b\nx,1\ny,2\nTotal,3\n",
            "line 4: this row holds the totals",
        ),
        (
            "a b\n4o fig\n1 fig\n2 fig\n",
            "line 2, column \"a\": \"4o\"",
        ),
        ("a,a\n1,2\n", "columns 1 and 2 are both named \"a\""),
        (&too_wide, "line 1: there are more columns than the limit"),
    ] {
        assert_fails(read_table(text), expected);
    }
}

#[test]
fn blocks_and_threads_leave_no_trace() {
    const ROWS: usize = 60_000;
    // The text column looks numeric at first, the last is empty at first, and cells span lines.
    let code = |row: usize| {
        if row < ROWS / 3 {
            "7"
        } else {
            ["x\ny", "5\" pipe", "a;b"][row % 3]
        }
    };
    let late = |row: usize| if row + 1 == ROWS { "end" } else { "" };
    let text = rows("n;code;late", ROWS, |row| match code(row) {
        cell if cell.contains(['\n', ';']) => format!("{row},5; \"{cell}\";{}\r", late(row)),
        cell => format!("{row},5;{cell};{}\r", late(row)),
    });
    let joined = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..ROWS).map(cell)).join("|");
    let expected = [
        format!("n#: {}", joined(&|row| format!("{row}.5"))),
        format!("code: {}", joined(&|row| code(row).into())),
        format!("late: {}end", "∅|".repeat(ROWS - 1)),
    ];
    for shift in 0..20 {
        let shifted = "\n".repeat(shift) + &text;
        let data = on_threads(1 + shift % 4, || read_table(shifted)).unwrap();
        assert!(columns(&data.x) == expected, "shifted by {shift}");
    }
    let line = text.lines().count() + 1;
    assert_fails(
        read_table(text + "oops;a;b\n"),
        &format!("line {line}, column \"n\""),
    );
}

#[test]
fn arbitrary_text_gives_a_table_or_an_error_with_the_file() {
    let pieces = [
        ",", ",", ";", "\t", " ", "\n", "\n", "\n", "\r", "\"", "1", "1", "234", ".", "-", "a",
        "id", "NA", "é", "#", "\u{a0}", "1e99",
    ];
    let mut random = generator(3);
    for round in 0..20_000 {
        let text: String = (0..round % 24)
            .map(|_| pieces[random.random_range(0..pieces.len())])
            .collect();
        let options = CsvOptions {
            header: [None, Some(true), Some(false)][random.random_range(0..3)],
            decimal: [None, Some(Decimal::Comma)][random.random_range(0..2)],
            float32: random.random(),
            ..CsvOptions::default()
        };
        match options.read(input(&*text)) {
            Ok(data) => {
                let again = options.read_matching(input(&*text), data.x.schema());
                assert_eq!(
                    again.map(|again| columns(&again.x)).ok(),
                    Some(columns(&data.x)),
                    "{text:?} {options:?}"
                );
            }
            Err(error) => assert!(error.to_string().starts_with("data"), "{error}"),
        }
    }
}
