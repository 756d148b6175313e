//! The flags of the methods with k centres: where those start, and how long they move.

use std::path::{Path, PathBuf};

use wideberth::{
    Features,
    cluster::Init,
    estimator::{Samples, Transform},
    vectors::Dense,
};

use super::choice;
use crate::{
    algorithm::{Axis, Setup},
    failure::{Failure, Result},
};

/// The most values of given centres, which are dense however sparse their file is.
const MAX_VALUES: usize = 1 << 27;

#[derive(clap::Args)]
pub struct Rounds {
    /// The number of clusters [default: 8 for kmeans, and otherwise 2]
    #[arg(long)]
    k: Option<usize>,
    /// Where the centres start: at rows that lie far apart, at any rows, or at the first k
    #[arg(long, default_value = "kmeans++")]
    init: Start,
    /// Start one centre at each row of this file, which has the data's format, columns and units
    #[arg(long, alias = "init-centers", value_name = "FILE", conflicts_with_all = ["init", "n_init"])]
    init_centres: Option<PathBuf>,
    /// The number of starts, of which the best is kept [default: 10 for kmeans, and otherwise 1]
    #[arg(long, value_name = "N")]
    pub n_init: Option<usize>,
    /// The most rounds of each start [default: 100 for gmm, and otherwise 300]
    #[arg(long, value_name = "N")]
    pub max_iter: Option<u64>,
    /// The change at which the rounds stop [default: 0.001 for gmm, and otherwise 0.0001]
    #[arg(long)]
    pub tol: Option<f64>,
}

choices!(Start for Init {
    #[value(name = "kmeans++", alias = "k-means++")]
    PlusPlus => Self::PlusPlus,
    Random => Self::Random,
    First => Self::First,
});

impl Rounds {
    /// The number of centres, and where they start.
    pub fn start(&self, usual_k: usize, setup: &Setup<'_>) -> Result<(usize, Init)> {
        let Some(path) = &self.init_centres else {
            return Ok((self.k.unwrap_or(usual_k), self.init.into()));
        };
        let centres = read_centres(path, setup)?;
        match self.k {
            Some(k) if k != centres.len() => Err(Failure::Usage(format!(
                "--k is {k}, but {} has {} centre(s); leave out --k",
                path.display(),
                centres.len()
            ))),
            _ => Ok((centres.len(), Init::Given(centres))),
        }
    }

    /// The values of k that `tune` tries.
    pub fn counts(&self, least: usize, setup: &Setup<'_>) -> Result<Axis> {
        match self.init_centres {
            Some(_) => Err(Failure::usage(
                "--init-centres settles k; drop it, or name another parameter with --grid",
            )),
            None => Ok(choice::counts(least, setup)),
        }
    }
}

/// The rows of `path`, encoded and scaled as the data is.
fn read_centres(path: &Path, setup: &Setup<'_>) -> Result<Dense<'static, f64>> {
    let fail = |problem: String| Err(Failure::Other(format!("{}: {problem}", path.display())));
    let mut flags = setup.flags.clone();
    flags.weight = None;
    let given = flags.read_for(path, setup.data.expected(), None)?.x;
    let steps = setup.prepare.steps(setup.data)?;
    let first_row = steps.transform(&setup.data.x.select(&[0]))?;
    let (k, columns) = (given.len(), first_row.matrix()?.columns());

    if let (Features::Table(table), Some(encoder)) = (&given, steps.encoder())
        && let Some(unseen) = encoder.unseen(table)?.first()
    {
        let (column, category) = (&unseen.column, &unseen.example);
        return fail(format!(
            "no row of the data has {category:?} in column {column:?}"
        ));
    }
    if let Features::Matrix(x) = &given
        && x.columns() > columns
    {
        return fail(format!(
            "index {} is past the data's highest",
            x.columns() - 1
        ));
    }
    if k.saturating_mul(columns) > MAX_VALUES {
        return fail(format!(
            "{k} centres of {columns} columns pass the limit of {MAX_VALUES} values; use --init"
        ));
    }
    let prepared = steps.transform(&given)?;
    let x = prepared.matrix()?;
    let values = (0..k * columns).map(|at| x.get(at / columns, at % columns));
    Ok(Dense::new(k, columns, values.collect())?)
}
