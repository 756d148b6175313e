use std::io::Read;

use rand::RngExt;
use wideberth_estimator::{Encoded, generator};
use wideberth_io::{
    Class, Format, Input, LibsvmData, LibsvmReader, MAX_LINE_BYTES, Result, read_libsvm,
    write_libsvm,
};
use wideberth_vectors::{Csr, Matrix, Samples};

use crate::{assert_fails, gzip, input, on_threads, rows, utf16};

fn read(bytes: impl Into<Vec<u8>>) -> Result<LibsvmData> {
    LibsvmReader::new(input(bytes)).read()
}

/// Several batches' worth of rows.
fn long_text() -> String {
    rows("# header", 250_000, |row| {
        format!("{row} {}:0.5 9:{row}\r", row % 7)
    })
}

#[test]
fn every_way_of_saving_gives_the_same_rows() {
    let clean = "1 1:0.5 3:1e-320\n-1\n2 2:-4\n";
    let expected = read(clean).unwrap();
    let entries = [vec![(1, 0.5), (3, 1e-320)], vec![], vec![(2, -4.0)]];
    assert_eq!(expected.x, Csr::from_entries(4, entries).unwrap().into());
    assert_eq!(expected.targets, [1.0, -1.0, 2.0]);
    let forms: [Vec<u8>; _] = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace(' ', "\t").into(),
        clean.replace('\n', " \n\n  ").into(),
        format!("# made today\n{}", clean.replace('\n', "# 7:7\n")).into(),
        clean.trim_end().into(),
        "+1 01:.5 3:1E-320\n-1.0\n2e0 2:-4.\n".into(),
        gzip(clean),
        [gzip(&clean[..9]), gzip(&clean[9..])].concat(),
        utf16(clean, u16::to_le_bytes),
    ];
    for form in forms {
        assert_eq!(read(form).unwrap(), expected);
    }
}

#[test]
fn faults_name_their_line() {
    for (line, problem) in [
        ("1 1:nan", "the value in \"1:nan\" is not a finite number"),
        ("1 1:1e999", "the value in"),
        ("1 1:", "the value in"),
        ("1 1:2x", "the value in"),
        ("NaN 1:1", "the label \"NaN\" is not"),
        ("1,2 1:1", "the label"),
        ("1:1 2:1", "a label is missing"),
        ("1 1:1 7", "\"7\" has no colon"),
        ("1 2:1 2:1", "index 2 is repeated"),
        ("1 3:1 2:1", "index 2 follows index 3"),
        ("1 -1:1", "the index in \"-1:1\" is not"),
        ("1 :1", "the index in"),
        ("1 2147483648:1", "the index in \"2147483648:1\" is past"),
        ("1 18446744073709551617:1", "the index in"),
        ("1 qid:x 1:1", "\"qid:x\" must"),
        ("1 1:1\0", "this is not text"),
    ] {
        assert_fails(
            read(format!("1 1:1\n\n{line}\n")),
            &format!("data, line 3: {problem}"),
        );
    }
    assert_fails(read(""), "line 1: the file ends without a row");
    assert_fails(read("# only this\n"), "without a row");
    assert_fails(read_libsvm("no/such/file"), "no/such/file: ");
    let whole = gzip(&"1 1:1\n".repeat(100));
    assert_fails(read(&whole[..whole.len() - 4]), "data: ");
}

#[test]
fn an_endless_line_is_refused() {
    let endless = Input::new("data", b"1 1:1\n".chain(std::io::repeat(b'1'))).unwrap();
    let limit = format!(
        "line 2: the line is longer than the limit of {} MiB",
        MAX_LINE_BYTES >> 20
    );
    assert_fails(LibsvmReader::new(endless).read(), &limit);
}

#[test]
fn columns_do_not_depend_on_the_contents() {
    let (with_zero, without) = (read("1 0:7 2:5").unwrap(), read("1 2:5").unwrap());
    assert_eq!((with_zero.x.get(0, 2), without.x.get(0, 2)), (5.0, 5.0));
    assert_eq!((with_zero.x.features(), without.x.features()), (3, 2));
    assert_eq!(read("1").unwrap().x.features(), 0);
    let wide = read("1 2147483647:1").unwrap();
    assert_eq!((wide.x.features(), wide.x.stored_values()), (2147483647, 1));
}

#[test]
fn queries_are_kept() {
    let data = read("1 qid:7 1:1\n2 1:1\n3 qid:8\n").unwrap();
    assert_eq!(data.queries, [Some(7), None, Some(8)]);
}

#[test]
fn classes_compare_by_value() {
    let classes = read("+1\n1\n1.0\n0.7\n0.2\n-0\n0\n10\n")
        .unwrap()
        .classes()
        .unwrap();
    let distinct = Encoded::new(&classes).classes;
    let json = serde_json::to_string(&distinct).unwrap();
    assert_eq!(json, r#"["0","0.2","0.7","1","10"]"#);
    assert_eq!(serde_json::from_str::<Vec<Class>>(&json).unwrap(), distinct);
    assert_ne!(
        Class::from("9007199254740993"),
        Class::from("9007199254740992")
    );
    let measurements = read(rows("", 200, |row| format!("{row}.5"))).unwrap();
    assert_fails(measurements.classes(), "use a regression");
}

#[test]
fn float32_rounds_values_and_refuses_overflow() {
    let read = |text: &str| LibsvmReader::new(input(text)).float32(true).read();
    let data = read("0.1 1:0.1").unwrap();
    assert!(matches!(data.x, Matrix::SparseF32(_)));
    assert_eq!((data.targets[0], data.x.get(0, 1)), (0.1, 0.1_f32.into()));
    assert_fails(read("1 1:1e39"), "too large for f32");
}

#[test]
fn decimals_are_correctly_rounded() {
    let mut random = generator(1);
    let mut digits = |most| -> String {
        (0..random.random_range(1..=most))
            .map(|_| random.random_range('0'..='9'))
            .collect()
    };
    let numbers: Vec<_> = (0..30_000)
        .map(|row| match row % 4 {
            0 => digits(20),
            1 => format!("-{}.{}", digits(9), digits(9)),
            2 => format!("{}.{}", digits(3), digits(20)),
            _ => format!("{}.{}e-{}", digits(3), digits(4), digits(2)),
        })
        .collect();
    let data = read(rows("", numbers.len(), |row| {
        format!("0 1:{}", numbers[row])
    }))
    .unwrap();
    for (row, number) in numbers.iter().enumerate() {
        assert_eq!(
            data.x.get(row, 1).to_bits(),
            number.parse::<f64>().unwrap().to_bits()
        );
    }
}

#[test]
fn written_files_read_back_to_the_same_bits() {
    let mut random = generator(2);
    let values = std::iter::repeat_with(|| f64::from_bits(random.random()));
    let values: Vec<_> = values
        .filter(|value| value.is_finite())
        .take(2000)
        .collect();
    let x = Csr::from_entries(6, values.iter().map(|&value| [(0, value), (5, 0.0)])).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for name in ["plain", "packed.gz"] {
        let path = folder.path().join(name);
        write_libsvm(&path, &x, &values).unwrap();
        let data = read_libsvm(&path).unwrap();
        assert_eq!((&data.x, &data.targets), (&x.clone().into(), &values));
        assert_eq!(std::fs::read(path).unwrap()[0] == 0x1f, name == "packed.gz");
    }
    let path = folder.path().join("dense");
    write_libsvm(&path, &[[0.0, 1.5, 0.0, 2.0]], &[-1.0]).unwrap();
    assert_fails(
        write_libsvm(&path, &[[f64::NAN]], &[1.0]),
        "not a finite number",
    );
    assert_fails(write_libsvm(&path, &[[1.0]], &[]), "0 labels");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "-1 1:1.5 3:2\n");
}

#[test]
fn threads_and_batches_give_the_same_rows() {
    let text = long_text();
    let whole = on_threads(1, || read(&*text)).unwrap();
    assert!(
        whole
            .targets
            .iter()
            .copied()
            .eq((0..250_000).map(f64::from))
    );
    assert!(on_threads(4, || read(&*text)).unwrap() == whole);
    let (mut start, mut count) = (0, 0);
    for batch in LibsvmReader::new(input(text)).batches() {
        let batch = batch.unwrap();
        let rows: Vec<_> = (start..start + batch.x.len()).collect();
        assert!(batch.x == whole.x.select(&rows));
        (start, count) = (start + rows.len(), count + 1);
    }
    assert_eq!((start, count), (250_000, 2));
}

#[test]
fn the_first_of_many_faults_is_reported() {
    let text = long_text() + &"1 oops\n".repeat(200_000);
    assert_fails(on_threads(4, || read(&*text)), "line 250002: ");
    let mut batches = LibsvmReader::new(input(text)).batches();
    assert_fails(batches.find(Result::is_err).unwrap(), "line 250002: ");
    assert!(batches.next().is_none());
}

#[test]
fn formats_are_told_apart() {
    let detect = |name: &str, bytes: Vec<u8>| {
        Format::detect(&mut Input::new(name, std::io::Cursor::new(bytes)).unwrap()).unwrap()
    };
    for (name, text, format) in [
        ("a9a", "# note\n-1\n+1 3:1\n", Format::Libsvm),
        ("ranks.txt", "3 qid:1 1:1\n", Format::Libsvm),
        ("broken", "1 1:1\n1 oops\n", Format::Libsvm),
        ("labels.svm", "1\n", Format::Libsvm),
        ("TIMES.CSV.gz", "1 12:30\n", Format::Csv),
        ("times", "day time\n1 12:30\n", Format::Csv),
        ("points.data", "1 2\n3 4\n", Format::Csv),
    ] {
        assert_eq!(detect(name, text.into()), format, "{name}");
        assert_eq!(detect(name, gzip(text)), format, "{name}");
        assert_eq!(format.to_string().parse(), Ok(format));
    }
    let mut stream = input("1 1:1\n");
    Format::detect(&mut stream).unwrap();
    assert_eq!(LibsvmReader::new(stream).read().unwrap().targets, [1.0]);
}
