//! Tests of the whole compiler against the interpreter. docs/kernel-tests.md is the manual.

mod arguments;
mod case;
mod check;
mod damage;
mod isolate;
mod job;
mod native;
mod number;
mod on_device;
mod opencl;
mod random;
mod results;
mod stages;
mod threads;

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use weft_cpu::Isa;

use crate::case::Case;
use crate::check::Selection;
use crate::job::Job;

#[derive(Parser)]
enum Command {
    /// Run the tests in these files and folders
    Run {
        paths: Vec<PathBuf>,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        jobs: Jobs,
    },
    /// Run one test in this process, naming each form as it goes; `-` is standard input
    One {
        path: PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    /// Run random kernels, and shrink those that fail
    Random {
        /// Such as 0..1000
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        /// Shrink each failing kernel and keep it in this folder
        #[arg(long)]
        keep: Option<PathBuf>,
        /// Only the even seeds, whose results are the same on every implementation
        #[arg(long)]
        portable: bool,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        jobs: Jobs,
    },
    /// Print a random kernel
    Generate { seed: u64 },
    /// Give a parser damaged forms of the tests in these files and folders
    Mutate {
        /// source, spirv or binary
        parser: weft_fuzz::Parser,
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        paths: Vec<PathBuf>,
        /// Keep each failing input in this folder
        #[arg(long)]
        keep: Option<PathBuf>,
        #[command(flatten)]
        jobs: Jobs,
    },
    /// Fill a folder with a fuzzer's first inputs, made from the tests in these files and folders
    Examples { parser: weft_fuzz::Parser, folder: PathBuf, paths: Vec<PathBuf> },
    /// Take a fuzzer's inputs in these files and folders as far as machine code
    Replay {
        parser: weft_fuzz::Parser,
        paths: Vec<PathBuf>,
        #[command(flatten)]
        jobs: Jobs,
    },
    #[command(hide = true)]
    Serve,
}

#[derive(clap::Args)]
struct Jobs {
    /// How many tests to run at once [default: one for each core]
    #[arg(long, short)]
    jobs: Option<usize>,
}

impl Jobs {
    /// Runs `test` on every item. It gives a report of each failure.
    fn run<T: Send>(
        &self,
        items: impl Iterator<Item = T> + Send,
        test: impl Fn(T) -> Result<Option<String>> + Sync,
    ) -> Result<()> {
        let (items, run, failed) = (Mutex::new(items), AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            for item in std::iter::from_fn(|| items.lock().expect("no thread panics").next()) {
                run.fetch_add(1, Ordering::Relaxed);
                if let Some(report) = test(item).unwrap_or_else(|error| Some(format!("{error:#}"))) {
                    failed.fetch_add(1, Ordering::Relaxed);
                    println!("FAILED {report}\n");
                }
            }
        };
        let jobs = self.jobs.unwrap_or(thread::available_parallelism()?.get());
        thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
        let (run, failed) = (run.into_inner(), failed.into_inner());
        ensure!(failed == 0 && run > 0, "{failed} of {run} failed");
        println!("{run} passed");
        Ok(())
    }
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write a range, such as 0..1000")?;
    Ok(start.parse()?..end.parse()?)
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let entries = paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name());
    let all = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    Ok(all.into_iter().filter(|path| path.is_file()).collect())
}

fn sources(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(files(paths)?.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "cl")).collect())
}

fn read(path: &PathBuf) -> Result<String> {
    let mut text = String::new();
    let read = if path == "-" {
        std::io::stdin().read_to_string(&mut text)
    } else {
        fs::File::open(path)?.read_to_string(&mut text)
    };
    read.with_context(|| format!("in {}", path.display()))?;
    Ok(text)
}

fn check_file(path: &PathBuf, selection: &Selection) -> Result<Option<String>> {
    let source = read(path)?;
    let case = Case::parse(&source).with_context(|| path.display().to_string())?;
    ensure!(case.open || !case.expected.is_empty() || !case.printed.is_empty(), "{} expects nothing", path.display());
    let failure = isolate::run(&Job::Test { source, selection: selection.clone() })?;
    Ok(failure.map(|failure| format!("{}: {failure}", path.display())))
}

fn check_random(seed: u64, selection: &Selection, keep: Option<&PathBuf>) -> Result<Option<String>> {
    let mut kernel = random::generate(seed);
    let isas: Vec<Isa> = Isa::available().collect();
    let (isa, rest) = selection.only.split_once('/').unwrap_or((&selection.only, ""));
    let isa = if matches!(isa, "" | "*") { isas[seed as usize % isas.len()].to_string() } else { isa.into() };
    let check = |source: String, selection| isolate::run(&Job::Test { source, selection });
    let first = Selection { only: format!("{isa}/{rest}"), ..selection.clone() };
    let Some(mut failure) = check(kernel.to_string(), first)? else { return Ok(None) };
    let Some(folder) = keep else { return Ok(Some(format!("seed {seed}: {failure}"))) };
    // Every attempt at a kernel that hangs would take the whole time limit.
    if !failure.hung {
        let again = Selection { only: format!("{}/none", failure.form), all: true, budget: None, ..selection.clone() };
        kernel.shrink(&mut |source| match check(source.into(), again.clone()) {
            Ok(Some(next)) if next.is_like(&failure) => {
                failure = next;
                true
            }
            _ => false,
        });
    }
    let path = folder.join(format!("{seed}.cl"));
    fs::write(&path, kernel.to_string())?;
    Ok(Some(format!("{}: {failure}", path.display())))
}

fn examples(parser: weft_fuzz::Parser, paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    let tests = sources(paths)?.iter().map(read).collect::<Result<Vec<_>>>()?;
    let examples: Vec<_> = tests.iter().flat_map(|test| parser.examples(test)).collect();
    ensure!(!examples.is_empty(), "there is no test to make an input from");
    Ok(examples)
}

fn check_mutant(
    parser: weft_fuzz::Parser,
    corpus: &[Vec<u8>],
    seed: u64,
    keep: Option<&PathBuf>,
) -> Result<Option<String>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let [original, donor] = [(); 2].map(|()| &corpus[rng.usize(..corpus.len())]);
    let input = parser.mutate(&mut rng, original, donor);
    let job = Job::Input { parser, input: input.clone(), to_machine_code: false };
    let Some(failure) = isolate::run(&job)? else { return Ok(None) };
    keep.map(|folder| fs::write(folder.join(format!("{parser}-{seed}")), input)).transpose()?;
    Ok(Some(format!("seed {seed}: {failure}")))
}

fn check_input(parser: weft_fuzz::Parser, path: &PathBuf) -> Result<Option<String>> {
    let failure = isolate::run(&Job::Input { parser, input: fs::read(path)?, to_machine_code: true })?;
    Ok(failure.map(|failure| format!("{}: {failure}", path.display())))
}

fn main() -> ExitCode {
    obey(Command::parse()).inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn obey(command: Command) -> Result<()> {
    match command {
        Command::Run { paths, selection, jobs } => {
            jobs.run(sources(&paths)?.iter(), |path| check_file(path, &selection))?
        }
        Command::One { path, selection } => Job::Test { source: read(&path)?, selection }.run(&mut None)?,
        Command::Random { seeds, keep, portable, selection, jobs } => {
            let seeds = seeds.filter(|&seed| !portable || random::is_portable(seed));
            jobs.run(seeds, |seed| check_random(seed, &selection, keep.as_ref()))?
        }
        Command::Generate { seed } => print!("{}", random::generate(seed)),
        Command::Mutate { parser, seeds, paths, keep, jobs } => {
            let corpus = examples(parser, &paths)?;
            jobs.run(seeds, |seed| check_mutant(parser, &corpus, seed, keep.as_ref()))?
        }
        Command::Examples { parser, folder, paths } => {
            fs::create_dir_all(&folder)?;
            for (number, example) in examples(parser, &paths)?.iter().enumerate() {
                fs::write(folder.join(format!("example-{number}")), example)?;
            }
        }
        Command::Replay { parser, paths, jobs } => jobs.run(files(&paths)?.iter(), |path| check_input(parser, path))?,
        Command::Serve => isolate::serve()?,
    }
    Ok(())
}
