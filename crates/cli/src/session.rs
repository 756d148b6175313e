//! What every command runs within: threads, the time limit, Ctrl-C, progress and messages.

use std::{
    io::{self, IsTerminal, Write},
    num::NonZeroUsize,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use wideberth::{
    estimator::{Context, Error, Progress},
    io::exit_discarding_unfinished_files,
};

use crate::{
    failure::{Failure, Result, unwritten},
    files, memory,
    report::{Report, tell},
};

/// How often the watchdog looks up.
const TICK: Duration = Duration::from_millis(50);
/// How long past the time limit a command may take to stop by itself.
const GRACE: Duration = Duration::from_millis(400);
const BAR_STEPS: f64 = 1000.0;
const MAX_THREADS: usize = 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "General")]
pub struct SessionFlags {
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Show neither progress nor notes
    #[arg(short, long, global = true)]
    quiet: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The seed of folds and of every other random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Fail if the command takes longer than this
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, allow_hyphen_values = true)]
    time_limit: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = |seconds| Duration::try_from_secs_f64(seconds).ok();
    (text.parse().ok().and_then(duration)).ok_or("expected a number of seconds from 0 up")
}

pub struct Session {
    pub json: bool,
    pub quiet: bool,
    pub seed: u64,
    /// Draws the progress bar, and ends a fit at the time limit.
    pub context: Context,
    deadline: Option<Instant>,
    bar: ProgressBar,
    /// Whether data goes to standard output, so that the report must not.
    is_stdout_taken: bool,
}

impl Session {
    pub fn start(flags: SessionFlags) -> Result<Self> {
        let failed = |error: &dyn std::error::Error| Failure::Other(error.to_string());
        memory::keep_freed();
        let threads = flags
            .threads
            .map_or(0, |threads| threads.get().min(MAX_THREADS));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_global().map_err(|error| failed(&error))?;
        let deadline = (flags.time_limit).and_then(|limit| Instant::now().checked_add(limit));
        let mut context = deadline.into_iter().fold(Context::new(), Context::deadline);
        let mut bar = ProgressBar::hidden();
        if !flags.quiet && io::stderr().is_terminal() {
            bar = progress_bar().map_err(|error| failed(&error))?;
            let bar = bar.clone();
            context = context.on_progress(move |progress| show(&bar, progress));
        }
        watch(deadline, bar.clone()).map_err(|error| failed(&error))?;
        Ok(Self {
            json: flags.json,
            quiet: flags.quiet,
            seed: flags.seed,
            context,
            deadline,
            bar,
            is_stdout_taken: false,
        })
    }

    /// The time until the time limit, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        Some(self.deadline?.saturating_duration_since(Instant::now()))
    }

    /// Fails unless every output can be written, and is neither an input nor another output.
    pub fn check_files(&mut self, inputs: &[&Path], outputs: &[Option<&Path>]) -> Result<()> {
        let outputs: Vec<_> = outputs.iter().flatten().copied().collect();
        let streams = outputs
            .iter()
            .filter(|path| wideberth::io::is_stdout(path))
            .count();
        self.is_stdout_taken = streams > 0;
        if streams + usize::from(self.json) > 1 {
            let problem = "standard output can take only one result; name a file for the other";
            return Err(Failure::usage(problem));
        }
        files::check(inputs, &outputs)
    }

    /// Mentions something on standard error, unless the user asked for quiet.
    pub fn note(&self, message: &str) {
        if !self.quiet {
            self.bar.suspend(|| tell("note", message));
        }
    }

    /// Mentions something that makes the result doubtful.
    pub fn warn(&self, message: &str) {
        self.bar.suspend(|| tell("warning", message));
    }

    pub fn finish(self, report: &Report) -> Result<()> {
        self.bar.finish_and_clear();
        let written = match (self.json, self.is_stdout_taken) {
            (true, _) => writeln!(io::stdout(), "{}", report.to_json()),
            (false, false) => io::stdout().write_all(report.to_text().as_bytes()),
            (false, true) if self.quiet => Ok(()),
            (false, true) => io::stderr().write_all(report.to_text().as_bytes()),
        };
        written.map_err(|cause| unwritten("standard output", cause))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn progress_bar() -> Result<ProgressBar, indicatif::style::TemplateError> {
    let style = ProgressStyle::with_template("{msg:16} {bar:40} {percent:>3}%  {elapsed}")?;
    Ok(ProgressBar::new(BAR_STEPS as u64).with_style(style))
}

fn show(bar: &ProgressBar, Progress { stage, fraction }: Progress) {
    if bar.message() != stage {
        bar.set_message(stage);
    }
    bar.set_position((fraction * BAR_STEPS) as u64);
}

/// Starts the thread that ends the process on Ctrl-C, or soon after the deadline, even if the
/// command is waiting for its input.
fn watch(deadline: Option<Instant>, bar: ProgressBar) -> io::Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    thread::Builder::new().spawn(move || {
        let failure = loop {
            thread::sleep(TICK);
            if interrupted.load(Ordering::Relaxed) {
                break Failure::Other("interrupted".into());
            }
            if deadline.is_some_and(|deadline| deadline.elapsed() > GRACE) {
                break Error::TimeLimit.into();
            }
        };
        bar.finish_and_clear();
        exit_discarding_unfinished_files(failure.announce().into())
    })?;
    Ok(())
}
