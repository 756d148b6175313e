//! Model files: `key value …` lines, a line `SV`, and one line for each support vector.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::{self, Write},
    path::Path,
    str::FromStr,
};

use wideberth_vectors::{Csr, Row, Rows, Samples};

use super::{
    LibsvmKernel, LibsvmModel, LibsvmType,
    model::{Fault, check_length, require},
    rows::{Layout, SparseLines, write_entries},
};
use crate::{
    Error, Input, Result, Shortest, blocks::Part, error::quoted, input::whole_lines,
    write_atomically,
};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

const WHOLE: &str = "a whole number";
const COUNT: &str = "a whole number from 0 up";
const NUMBER: &str = "a number";

/// Reads and checks a model that LIBSVM's `svm-train` or [`write_libsvm_model`] wrote.
pub fn read_libsvm_model(path: impl AsRef<Path>) -> Result<LibsvmModel> {
    LibsvmModel::read(Input::open(path)?)
}

/// Checks a model and writes it at full precision, for LIBSVM's `svm-predict` to read.
pub fn write_libsvm_model(path: impl AsRef<Path>, model: &LibsvmModel) -> Result<()> {
    let checked = model.check();
    checked.map_err(|problem| Error::file(&path.as_ref().to_string_lossy(), problem))?;
    write_atomically(path, |out| write_model(out, model))
}

impl LibsvmModel {
    /// Reads and checks a model from any input.
    pub fn read(mut input: Input) -> Result<Self> {
        let file = input.name().to_owned();
        let header = Header::read(&mut input)?;
        let empty = Csr::new(0, vec![0], Vec::new(), Vec::new());
        let empty = empty.map_err(|error| Error::file(&file, error))?;
        let (mut model, total) = header.model(empty).map_err(|(key, problem)| {
            let line = header
                .lines
                .get(key)
                .map_or(input.line() - 1, |line| line.0);
            Error::line(&file, line, format!("{key} {problem}"))
        })?;

        let coefficients = model.class_count() - 1;
        let layout = Layout::SupportVector {
            coefficients,
            precomputed: model.kernel == LibsvmKernel::Precomputed,
        };
        let lines = SparseLines::read(&mut input, layout, usize::MAX)?;
        let fail = |problem: &str| Err(Error::line(&file, input.line(), problem));
        if lines.rows() != total {
            let found = lines.rows();
            return fail(&format!(
                "the file ends after {found} support vectors, but total_sv is {total}"
            ));
        }
        // Nothing else shows that the last support vector is complete.
        if input.ends_within_line() {
            return fail("the last line has no line end, so the file seems to be cut short");
        }
        let list = |first| (lines.leading.iter().skip(first).step_by(coefficients)).copied();
        model.coefficients = (0..coefficients).map(|k| list(k).collect()).collect();
        model.support_vectors = lines.into_matrix(&file)?;
        Ok(model)
    }
}

/// For each key, the number of its line and the text after it.
struct Header {
    lines: BTreeMap<&'static str, (usize, String)>,
}

impl Header {
    /// Reads up to and including the line `SV`.
    fn read(input: &mut Input) -> Result<Self> {
        let (file, mut lines) = (input.name().to_owned(), BTreeMap::new());
        loop {
            let first = input.line();
            let block = input.peek(whole_lines)?;
            if block.is_empty() {
                return Err(Error::line(
                    &file,
                    first,
                    "the file ends before the line SV",
                ));
            }
            let mut length = 0;
            for (number, line) in (first..).zip(block.split_inclusive(|&byte| byte == b'\n')) {
                length += line.len();
                let line = String::from_utf8_lossy(line.trim_ascii());
                let (word, rest) = line.split_once([' ', '\t']).unwrap_or((&line, ""));
                let problem = match KEYS.into_iter().find(|&key| key == word) {
                    Some(key) if lines.insert(key, (number, rest.into())).is_none() => continue,
                    Some(key) => format!("{key} is given twice"),
                    None if word.is_empty() => continue,
                    None if line == "SV" => {
                        input.skip(length);
                        return Ok(Self { lines });
                    }
                    None => format!("{} is not a key of a LIBSVM model", quoted(word)),
                };
                return Err(Error::line(&file, number, problem));
            }
            input.skip(length);
        }
    }

    /// The values after `key`, if it is given. Each must be `kind`.
    fn list<T: FromStr>(&self, key: &'static str, kind: &str) -> Result<Option<Vec<T>>, Fault> {
        let parse = |word: &str| {
            let fault = |_| (key, format!("has {}, which is not {kind}", quoted(word)));
            word.parse().map_err(fault)
        };
        let values = |(_, text): &(usize, String)| text.split_whitespace().map(parse).collect();
        self.lines.get(key).map(values).transpose()
    }

    fn single<T: FromStr>(&self, key: &'static str, kind: &str) -> Result<T, Fault> {
        let mut values = (self.list(key, kind)?).ok_or((key, "is missing".into()))?;
        check_length(key, values.len(), 1)?;
        Ok(values.remove(0))
    }

    fn svm_type(&self) -> Result<LibsvmType, Fault> {
        let name: String = self.single("svm_type", "a name")?;
        let found = LibsvmType::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| ("svm_type", format!("{} is unknown", quoted(name))))
    }

    fn kernel(&self) -> Result<LibsvmKernel, Fault> {
        let number = |key| self.single(key, NUMBER);
        Ok(match &*self.single::<String>("kernel_type", "a name")? {
            "linear" => LibsvmKernel::Linear,
            "polynomial" => LibsvmKernel::Polynomial {
                degree: self.single("degree", COUNT)?,
                gamma: number("gamma")?,
                coef0: number("coef0")?,
            },
            "rbf" => LibsvmKernel::Rbf {
                gamma: number("gamma")?,
            },
            "sigmoid" => LibsvmKernel::Sigmoid {
                gamma: number("gamma")?,
                coef0: number("coef0")?,
            },
            "precomputed" => LibsvmKernel::Precomputed,
            name => return Err(("kernel_type", format!("{} is unknown", quoted(name)))),
        })
    }

    /// The model without its coefficients, and the number of support vectors that it should have.
    fn model(&self, support_vectors: Csr<'static, f64>) -> Result<(LibsvmModel, usize), Fault> {
        let model = LibsvmModel {
            svm_type: self.svm_type()?,
            kernel: self.kernel()?,
            labels: self.list("label", WHOLE)?.unwrap_or_default(),
            support_counts: self.list("nr_sv", COUNT)?.unwrap_or_default(),
            rho: self.list("rho", NUMBER)?.unwrap_or_default(),
            prob_a: self.list("probA", NUMBER)?,
            prob_b: self.list("probB", NUMBER)?,
            prob_density_marks: self.list("prob_density_marks", NUMBER)?,
            coefficients: Vec::new(),
            support_vectors,
        };
        let classes = self.single("nr_class", COUNT)?;
        if model.svm_type.is_classifier() {
            check_length("label", model.labels.len(), classes)?;
        }
        require(classes == model.class_count(), "nr_class", "must be 2")?;
        let total = self.single("total_sv", COUNT)?;
        model.check_header(total)?;
        Ok((model, total))
    }
}

fn write_model(out: &mut impl Write, model: &LibsvmModel) -> io::Result<()> {
    fn numbers(values: &[f64]) -> impl Iterator<Item = Shortest> {
        values.iter().copied().map(Shortest)
    }
    write_list(out, "svm_type", [model.svm_type.name()])?;
    write_list(out, "kernel_type", [model.kernel.name()])?;
    for (key, value) in model.kernel.parameters() {
        write_list(out, key, [Shortest(value)])?;
    }
    write_list(out, "nr_class", [model.class_count()])?;
    write_list(out, "total_sv", [model.support_vectors.len()])?;
    write_list(out, "rho", numbers(&model.rho))?;
    if model.svm_type.is_classifier() {
        write_list(out, "label", &model.labels)?;
    }
    for (key, values) in model.probability_lists() {
        values.map_or(Ok(()), |values| write_list(out, key, numbers(values)))?;
    }
    if model.svm_type.is_classifier() {
        write_list(out, "nr_sv", &model.support_counts)?;
    }
    writeln!(out, "SV")?;
    for (position, vector) in model.support_vectors.rows().enumerate() {
        for (k, list) in model.coefficients.iter().enumerate() {
            let space = if k == 0 { "" } else { " " };
            write!(out, "{space}{}", Shortest(list[position]))?;
        }
        write_entries(out, vector.entries())?;
    }
    Ok(())
}

fn write_list(
    out: &mut impl Write,
    key: &str,
    values: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    write!(out, "{key}")?;
    for value in values {
        write!(out, " {value}")?;
    }
    writeln!(out)
}
