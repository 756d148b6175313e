//! The four formats of labelled sequences.

use wideberth_io::{
    ColumnLayout,
    Format::{self, Conll, Conllu, Crfsuite, Svmhmm},
    Input, Result, SequenceData, SequenceReader, Sequences,
};

use crate::{assert_fails, gzip, input, utf16};

const CONLL: &str = "He PRP B-NP\n# # O\n\nGo VB B-VP\n";
const CONLLU: &str = "# text = del mar\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n\
    1\tde\tde\tADP\tS\t_\t3\tcase\t_\t_\n2\tel\tel\tDET\tD\t_\t3\tdet\t_\t_\n\
    2.1\tes\t_\t_\t_\t_\t_\t_\t_\t_\n\n1\t10 000\t_\tNUM\t_\t_\t0\troot\t_\t_\n";
const CRFSUITE: &str = "B\tw=a\\:b\tlen:2.5\t\n:\tw=\\\\:-1\tw=c\\d\n\n\n\nO\n";
const SVMHMM: &str = "# letters\n2 qid:1 1:0.5 7:1 # a\n+1 qid:1\n\n10 qid:2 3:2\n";

fn reader(text: impl Into<Vec<u8>>, format: Format) -> SequenceReader {
    SequenceReader::new(input(text), format)
}

/// Each sequence as `label cell,cell|…`.
fn shown(data: Result<SequenceData>) -> Vec<String> {
    let data = data.unwrap();
    let token = |row: usize, position: usize| {
        let cells = match &data.x {
            Sequences::Columns(cells, _) => cells[row][position].clone(),
            Sequences::Attributes(tokens) => tokens[row]
                .token(position)
                .map(|(name, weight)| format!("{name}*{weight}"))
                .collect(),
        };
        let label = data
            .labels
            .get(row)
            .map_or("?", |labels| labels[position].as_str());
        format!("{label} {}", cells.join(","))
    };
    let sequence = |row: usize| {
        Vec::from_iter((0..data.lines[row].len()).map(|position| token(row, position))).join("|")
    };
    (0..data.lines.len()).map(sequence).collect()
}

#[test]
fn the_label_column_is_never_a_cell() {
    assert_eq!(
        shown(reader(CONLL, Conll).read()),
        ["B-NP He,PRP,|O #,#,", "B-VP Go,VB,"]
    );
    assert_eq!(
        shown(reader(CONLL, Conll).target(2).read()),
        ["PRP He,,B-NP|# #,,O", "VB Go,,B-VP"]
    );
    for column in [0, 4] {
        assert_fails(reader(CONLL, Conll).target(column).read(), "from 1 to 3");
    }
}

#[test]
fn columns_line_up_with_or_without_the_label() {
    let layout = ColumnLayout {
        columns: 3,
        target: 1,
    };
    let read = |text: &str, labelled| reader(text, Conll).layout(layout).labelled(labelled).read();
    assert_eq!(shown(read("a X b", false)), ["? a,,b"]);
    assert_eq!(shown(read("a b", false)), ["? a,,b"]);
    assert_fails(read("a b", true), "the labels are missing");
    assert_fails(read("a b c d", false), "the training file had 3");
}

#[test]
fn conllu_keeps_words_only() {
    let data = reader(CONLLU, Conllu).read();
    assert_eq!(data.as_ref().unwrap().lines, [vec![3, 4], vec![7]]);
    assert_eq!(shown(data)[1], "NUM 1,10 000,_,,_,_,0,root,_,_");
    assert_fails(
        reader(CONLLU, Conllu).target(5).read(),
        "line 7: column 5 has no label",
    );
    assert!(
        reader(CONLLU, Conllu)
            .target(5)
            .labelled(false)
            .read()
            .is_ok()
    );
}

#[test]
fn crfsuite_has_weights_and_escapes() {
    assert_eq!(
        shown(reader(CRFSUITE, Crfsuite).read()),
        ["B w=a:b*1,len*2.5|: w=\\*-1,w=c\\d*1", "O "]
    );
}

#[test]
fn spaces_belong_to_an_attribute() {
    assert_eq!(
        shown(reader("@weight:1\nA\tw= \tw=\tn:2 \t \tw= \n", Crfsuite).read()),
        ["A w= *1,w=*1,n*2,w= *1"]
    );
}

#[test]
fn cells_between_tabs_may_be_empty_or_hold_spaces() {
    for (text, expected) in [
        ("New York\t\tB\nis\tV\tO\n", "B New York,,|O is,V,"),
        ("New York\tB\t\nis\tO\t\n \tO\n", "B New York,|O is,|O ,"),
        ("He PRP\tB\nis V\tO\n", "B He,PRP,|O is,V,"),
        ("He\t\tB\nreckons\tO\n", "B He,|O reckons,"),
        ("He\tB\nis  O\n", "B He,|O is,"),
    ] {
        assert_eq!(shown(reader(text, Conll).read()), [expected]);
    }
}

#[test]
fn tags_are_equal_only_if_spelled_alike() {
    let data = reader("a 1\nb 01\nc 1.1\nd 1.10\ne 10\nf 9\ng 1\n", Conll).read();
    let distinct = std::collections::BTreeSet::from_iter(data.unwrap().labels.concat());
    assert!(
        distinct
            .iter()
            .map(|tag| tag.as_str())
            .eq(["1", "1.1", "9", "10", "01", "1.10"])
    );
}

#[test]
fn the_format_follows_from_where_the_labels_are() {
    let detect = |name: &str, text: &str| {
        Format::detect_sequences(&mut Input::new(
            name,
            std::io::Cursor::new(text.to_owned()),
        )?)
    };
    for (name, text, format) in [
        ("a.txt", "B-NP\tWthe\tPDT\nI-NP\tWpound\tPNN\n", Crfsuite),
        ("a.txt", "N\tcapital\tshort\nN\tlong\nV\ted\n", Crfsuite),
        ("a.txt", "the\tDT\npound\tNN\n", Conll),
        ("a.txt", "O\tO\nO\tB-X\n", Conll),
        ("a.txt", "A qid:1 1:1\n", Svmhmm),
        ("a.conll", CONLLU, Conllu),
        ("a.conll", CONLL, Conll),
    ] {
        assert_eq!(detect(name, text).unwrap(), format, "{text}");
    }
    let words = String::from_iter((0..40).map(|n| format!("T{}\tword{n}\n", n % 3)));
    assert_fails(detect("a.txt", &words), "pass --format");
}

#[test]
fn svmhmm_is_split_by_its_queries() {
    assert_eq!(
        shown(reader(SVMHMM, Svmhmm).read()),
        ["2 1*0.5,7*1|1 ", "10 3*2"]
    );
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    for (text, format) in [
        (CONLL, Conll),
        (CONLLU, Conllu),
        (CRFSUITE, Crfsuite),
        (SVMHMM, Svmhmm),
    ] {
        let variants = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            format!("\n{}\n\n", text.replace('\n', " \n")).into_bytes(),
            text.trim_end().into(),
            gzip(text),
            utf16(text, u16::to_le_bytes),
        ];
        for variant in variants {
            let mut input = input(variant);
            assert_eq!(Format::detect_sequences(&mut input).unwrap(), format);
            assert_eq!(
                shown(SequenceReader::new(input, format).read()),
                shown(reader(text, format).read())
            );
        }
    }
}

#[test]
fn a_faulty_line_is_named() {
    let cases = [
        (
            "a\nb X\nc Y\n",
            Conll,
            "line 1: \"a\" has 1 columns, but must have 2",
        ),
        ("a X\n\nb c Y\nd Z\n", Conll, "line 3: "),
        ("\n\n", Conll, "ends without a row"),
        ("a\nb\n", Conll, "there is one column"),
        ("1 de de ADP\n", Conllu, "line 1: "),
        ("x\ta\t_\tX\t_\t_\t_\t_\t_\t_\n", Conllu, "line 1: the id"),
        ("A\tx\n\tx\n", Crfsuite, "line 2: the label"),
        ("A\tx\nA\tx:nan\n", Crfsuite, "line 2: the weight"),
        ("A\turl=http://a\n", Crfsuite, "line 1: the weight"),
        ("A\tx\n\t\t\nB\tx\n", Crfsuite, "line 2: the label"),
        (
            "@weight:1\nA\n\n@weight:2\nB\n",
            Crfsuite,
            "line 4: a sequence cannot",
        ),
        (
            "1 qid:1\n1 qid:2\n1 qid:1\n",
            Svmhmm,
            "line 3: qid:1 comes back",
        ),
        ("a\tb\tX\nc\td\tX\nNew York\tX\ne\t\tX\n", Conll, "line 3: "),
        ("A x y\n", Crfsuite, "line 1: the label and the attributes"),
        ("1 qid:1 1:1\n1 1:1\n", Svmhmm, "line 2: qid"),
        ("1 qid:1\n1.5 qid:1\n", Svmhmm, "line 2: the tag"),
        ("1 qid:1\n\nB qid:1\n", Svmhmm, "line 3: the label"),
        ("1 qid:1 2:1 1:1\n", Svmhmm, "line 1: index 1 follows"),
        ("a,b\n", Format::Csv, "has no sequences"),
    ];
    for (text, format, expected) in cases {
        assert_fails(reader(text, format).read(), expected);
    }
    assert_fails(
        reader(&b"a X\n\xe9 Y\n"[..], Conll).read(),
        "line 2: the text is not UTF-8",
    );
}

#[test]
fn batches_end_between_sequences() {
    let text: String = (0..70_000)
        .map(|line| format!("{} qid:{} 1:1\n", line % 3, line / 7))
        .collect();
    let batches: Vec<_> = reader(text.clone(), Svmhmm)
        .batches()
        .unwrap()
        .map(shown)
        .collect();
    assert_eq!(batches.len(), 2);
    assert_eq!(batches.concat(), shown(reader(text.clone(), Svmhmm).read()));
    assert_fails(reader(text + "x\n", Svmhmm).read(), "line 70001: ");
}
