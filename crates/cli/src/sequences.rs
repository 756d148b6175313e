//! Reading files of labelled sequences.

use std::{path::Path, sync::Arc};

use wideberth::{
    Features, Origin, Task, Value,
    io::{self, Format, SequenceReader, Sequences},
    ssvm::{Corpus, Template},
};

use crate::{
    data::{Batches, DataFlags, Dataset},
    failure::{Failure, Result},
};

/// What a [`Dataset`] of sequences keeps besides its rows.
pub struct Source {
    pub format: Format,
    /// The columns of `--ignore`, counted from 0.
    pub ignored: Vec<usize>,
    file: String,
    lines: Vec<Vec<usize>>,
    /// The attributes of all rows, once they have been extracted, and the template that made them.
    pub extracted: Option<(Arc<Corpus>, Option<Template>)>,
}

impl Source {
    pub fn tokens(&self) -> usize {
        self.lines.iter().map(Vec::len).sum()
    }

    /// Fails at the line of the first step between two labels that has a `fault`. `None` is the
    /// start or the end of a sequence.
    pub fn check_steps(
        &self,
        data: &Dataset,
        fault: impl Fn(Option<&str>, Option<&str>) -> Option<String>,
    ) -> Result<()> {
        let sequences = data.targets.iter().flatten().filter_map(Value::labels);
        for (labels, lines) in sequences.zip(&self.lines) {
            let mut previous = None;
            let steps = labels
                .iter()
                .map(|label| Some(label.as_str()))
                .chain([None]);
            for (next, &line) in steps.zip(lines.iter().chain(lines.last())) {
                if let Some(problem) = fault(previous, next) {
                    let file = self.file.clone();
                    return Err(io::Error::Line {
                        file,
                        line,
                        problem,
                    }
                    .into());
                }
                previous = next;
            }
        }
        Ok(())
    }
}

/// Reads training data, or else data for a model of this `origin`.
pub fn read(
    flags: &DataFlags,
    path: &Path,
    origin: Option<&Origin>,
    labelled: bool,
) -> Result<Dataset> {
    let (reader, format, file) = open(flags, path, origin)?;
    let data = reader.labelled(labelled).read()?;
    let columns = match data.x {
        Sequences::Columns(_, layout) => Some(layout),
        Sequences::Attributes(_) => None,
    };
    let ignored =
        flags
            .ignored()
            .into_iter()
            .map(|name| match (column("--ignore", &name)?, columns) {
                (number, Some(layout)) if (1..=layout.columns).contains(&number) => Ok(number - 1),
                _ => Err(Failure::Usage(format!(
                    "--ignore: {file} has no column {name}"
                ))),
            });
    let ignored = ignored.collect::<Result<_>>()?;
    let origin = Origin {
        format: Some(format.name().into()),
        // The label is the first field of the formats without columns.
        target: labelled.then(|| columns.map_or(1, |layout| layout.target + 1).to_string()),
        columns,
        ..Origin::default()
    };
    let targets = labelled.then(|| data.labels.into_iter().map(Value::Labels).collect());
    let mut dataset = Dataset::new(
        Task::Tagging,
        Features::Sequences(data.x.into()),
        targets,
        origin,
    );
    dataset.source = Some(Source {
        format,
        ignored,
        file,
        lines: data.lines,
        extracted: None,
    });
    Ok(dataset)
}

/// Reads the sequences for a model, a part at a time.
pub fn batches(flags: &DataFlags, path: &Path, origin: &Origin) -> Result<Batches> {
    let batches = open(flags, path, Some(origin))?
        .0
        .labelled(false)
        .batches()?;
    Ok(Box::new(
        batches.map(|data| Ok(Features::Sequences(data?.x.into()))),
    ))
}

/// The reader, the format and the file's name.
fn open(
    flags: &DataFlags,
    path: &Path,
    origin: Option<&Origin>,
) -> Result<(SequenceReader, Format, String)> {
    let (mut input, named) = flags.open(path)?;
    let file = input.name().to_owned();
    let trained = origin.and_then(|origin| origin.format.as_deref()?.parse::<Format>().ok());
    // Unlabelled lines say little about their format, so the model's is the better guess.
    let format = match trained {
        _ if flags.format.is_some() || named.has_sequences() => named,
        Some(trained) => trained,
        None => Format::detect_sequences(&mut input)?,
    };
    if let Some(trained) = trained.filter(|&trained| trained != format) {
        return Err(crate::data::other_format(&file, format, trained.name()));
    }
    if let Some(flag) = flags
        .table_flags()
        .find(|flag| !["--target", "--ignore"].contains(flag))
    {
        return Err(Failure::Usage(format!(
            "{flag} is for tables, not for sequences"
        )));
    }
    let mut reader = SequenceReader::new(input, format);
    let layout = origin.and_then(|origin| origin.columns);
    if let Some(target) = &flags.target {
        let target = column("--target", target)?;
        if let Some(own) = layout
            .map(|layout| layout.target + 1)
            .filter(|&own| own != target)
        {
            return Err(Failure::Usage(format!(
                "--target is {target}, but the model's labels are those of column {own}"
            )));
        }
        reader = reader.target(target);
    }
    Ok((
        layout.into_iter().fold(reader, SequenceReader::layout),
        format,
        file,
    ))
}

fn column(flag: &str, text: &str) -> Result<usize> {
    let problem = |_| {
        Failure::Usage(format!(
            "for sequences, {flag} is a column's number, counted from 1"
        ))
    };
    text.parse().map_err(problem)
}
