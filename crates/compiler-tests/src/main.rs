//! Tests of the whole compiler against the interpreter. docs/kernel-tests.md is the manual.

mod arguments;
mod case;
mod check;
mod isolate;
mod mutate;
mod native;
mod number;
mod random;
mod stages;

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

use crate::arguments::Arguments;
use crate::case::Case;
use crate::check::Selection;
use crate::isolate::Failure;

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
        /// Stop before the vectoriser, which is many times quicker
        #[arg(long)]
        interpreted: bool,
        #[command(flatten)]
        jobs: Jobs,
    },
    /// Print a random kernel
    Generate { seed: u64 },
    /// Print a test's launches, arguments and interpreted results as JSON, for `peer.py`
    Export { path: PathBuf },
    /// Compile damaged forms of the tests in these files and folders
    Mutate {
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        paths: Vec<PathBuf>,
        /// Keep each failing source in this folder
        #[arg(long)]
        keep: Option<PathBuf>,
        /// Stay in this process, and stop at the first failure
        #[arg(long)]
        here: bool,
    },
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
        summarise(run.into_inner(), failed.into_inner())
    }
}

fn summarise(run: usize, failed: usize) -> Result<()> {
    ensure!(failed == 0 && run > 0, "{failed} of {run} failed");
    println!("{run} passed");
    Ok(())
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write a range, such as 0..1000")?;
    Ok(start.parse()?..end.parse()?)
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let entries = paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name());
    let all = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    Ok(all.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == "cl")).collect())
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

fn check_apart(source: &str, only: &str, all: bool) -> Result<Option<Failure>> {
    let arguments = ["one", "-", "--only", only, "--all"];
    isolate::run(&arguments[..4 + usize::from(all)], source.as_bytes())
}

fn check_file(path: &PathBuf, selection: &Selection) -> Result<Option<String>> {
    let source = read(path)?;
    let case = Case::parse(&source).with_context(|| path.display().to_string())?;
    ensure!(case.open || !case.expected.is_empty() || !case.printed.is_empty(), "{} expects nothing", path.display());
    Ok(check_apart(&source, &selection.only, selection.all)?.map(|failure| format!("{}: {failure}", path.display())))
}

fn check_random(seed: u64, interpreted: bool, keep: Option<&PathBuf>) -> Result<Option<String>> {
    let mut kernel = random::generate(seed);
    let isas: Vec<Isa> = Isa::available().collect();
    let isa = isas[seed as usize % isas.len()];
    let only = if interpreted { format!("{isa}/*/*/none") } else { isa.to_string() };
    let Some(mut failure) = check_apart(&kernel.to_string(), &only, false)? else { return Ok(None) };
    let Some(folder) = keep else { return Ok(Some(format!("seed {seed}: {failure}"))) };
    // Every attempt at a kernel that hangs would take the whole time limit.
    if !failure.hung {
        kernel.shrink(&mut |source| match check_apart(source, &format!("{}/none", failure.form), true) {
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

fn mutate_apart(seeds: Range<u64>, paths: &[PathBuf], corpus: &[String], keep: Option<&PathBuf>) -> Result<()> {
    const BATCH: u64 = 1000;
    let (mut next, mut failed) = (seeds.start, 0);
    while next < seeds.end {
        let end = seeds.end.min(next + BATCH);
        let batch = format!("{next}..{end}");
        let arguments: Vec<&str> =
            ["mutate", "--here", &batch].into_iter().chain(paths.iter().filter_map(|path| path.to_str())).collect();
        next = end;
        if let Some(failure) = isolate::run(&arguments, b"")? {
            println!("FAILED {failure}\n");
            let seed: u64 = failure.form.parse()?;
            keep.map(|folder| mutate::save(corpus, seed, &folder.join(format!("{seed}.cl")))).transpose()?;
            (next, failed) = (seed + 1, failed + 1);
        }
    }
    summarise(seeds.count(), failed)
}

fn export(source: &str) -> Result<String> {
    let case = Case::parse(source)?;
    let module = stages::translate(source, &case.options)?;
    let arguments = Arguments::given(&case, &module.kernels[0])?;
    let mut launches = Vec::new();
    for launch in case.launches.iter().filter(|_| !case.open) {
        let range = launch.range;
        let results = stages::interpret(&module, &range, &arguments, &Default::default())?.objects;
        let [global, local, offset] =
            [range.global, range.local, range.offset].map(|sizes| sizes[..range.dims as usize].to_vec());
        launches.push(serde_json::json!({ "global": global, "local": launch.has_local_size.then_some(local), "offset": offset, "results": results }));
    }
    let objects = arguments.objects.iter().map(
        |object| serde_json::json!({ "name": object.name, "type": object.scalar.to_string(), "bytes": object.bytes }),
    );
    let (objects, kernel): (Vec<_>, _) = (objects.collect(), &module.kernels[0]);
    let test = serde_json::json!({
        "options": case.options, "tolerance": case.tolerance, "kernel": kernel.name, "params": kernel.params,
        "arguments": arguments.each, "objects": objects, "launches": launches,
    });
    Ok(test.to_string())
}

fn main() -> ExitCode {
    obey(Command::parse()).inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn obey(command: Command) -> Result<()> {
    match command {
        Command::Run { paths, selection, jobs } => {
            jobs.run(files(&paths)?.iter(), |path| check_file(path, &selection))?
        }
        Command::One { path, selection } => {
            isolate::limit_this_process();
            check::check(&read(&path)?, &selection)?;
        }
        Command::Random { seeds, keep, interpreted, jobs } => {
            jobs.run(seeds, |seed| check_random(seed, interpreted, keep.as_ref()))?
        }
        Command::Generate { seed } => print!("{}", random::generate(seed)),
        Command::Export { path } => println!("{}", export(&read(&path)?)?),
        Command::Mutate { mut seeds, paths, keep, here } => {
            let corpus = files(&paths)?.iter().map(read).collect::<Result<Vec<_>>>()?;
            ensure!(!corpus.is_empty(), "there is no source to damage");
            if !here {
                return mutate_apart(seeds, &paths, &corpus, keep.as_ref());
            }
            isolate::limit_this_process();
            seeds.try_for_each(|seed| mutate::check(&corpus, seed))?;
        }
    }
    Ok(())
}
