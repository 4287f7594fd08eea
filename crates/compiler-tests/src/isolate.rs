//! Runs jobs in worker processes, since wrong code may crash or never end. A worker serves until one job fails.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::Result;

use crate::job::Job;

/// Starts each line of standard output that names the form about to run, so that a crash can be placed.
pub const FORM: &str = "form: ";
const PASSED: &str = "passed";

/// Processor time rather than time on the clock, so that a busy machine fails no test.
const SECONDS: u64 = 20;
/// Names the program that runs this one, where the system does not start a foreign program by itself.
const EMULATOR: &str = "KERNEL_TEST_EMULATOR";
const EMULATED_SECONDS: u64 = 20 * SECONDS;
/// A device that hangs uses no processor time.
const DEVICE_SECONDS: u32 = 120;

pub struct Failure {
    /// The form that was running.
    pub form: String,
    pub hung: bool,
    ending: String,
    message: String,
}

impl Failure {
    /// Whether both seem to have one cause, whatever the numbers and names in their messages.
    pub fn is_like(&self, other: &Self) -> bool {
        let gist = |failure: &Self| {
            let lines = failure.message.lines().filter(|line| !line.contains(" is ") || !line.contains(", not "));
            lines
                .flat_map(str::split_whitespace)
                .filter(|word| word.bytes().all(|c| c.is_ascii_alphabetic()))
                .take(12)
                .collect::<String>()
        };
        (&self.form, &self.ending, gist(self)) == (&other.form, &other.ending, gist(other))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}\n{}", self.ending, self.form, self.message.trim_end())
    }
}

/// Gives the next job its allowance.
pub fn limit_this_process(uses_device: bool) {
    let seconds = if std::env::var_os(EMULATOR).is_some() { EMULATED_SECONDS } else { SECONDS };
    // SAFETY: the structures are plain data, and outlive the calls.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        let used = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) as u64;
        // A GPU's driver reserves more address space than there is memory.
        let memory = if uses_device { libc::RLIM_INFINITY } else { 4 << 30 };
        for (resource, most) in
            [(libc::RLIMIT_CPU, used + seconds), (libc::RLIMIT_DATA, memory), (libc::RLIMIT_CORE, 0)]
        {
            let mut limit = std::mem::zeroed();
            libc::getrlimit(resource, &mut limit);
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, ..limit });
        }
        libc::alarm(if uses_device { DEVICE_SECONDS } else { 0 });
    }
}

/// What a worker does: it runs the job on each line of standard input.
pub fn serve() -> Result<()> {
    let mut device = None;
    for line in std::io::stdin().lines() {
        serde_json::from_str::<Job>(&line?)?.run(&mut device)?;
        println!("{PASSED}");
    }
    Ok(())
}

struct Worker {
    child: Child,
    progress: BufReader<ChildStdout>,
    messages: File,
}

impl Worker {
    fn start() -> Result<Self> {
        let words: Vec<_> = std::env::var_os(EMULATOR).into_iter().chain([std::env::current_exe()?.into()]).collect();
        let (mut command, messages) = (Command::new(&words[0]), tempfile::tempfile()?);
        command.args(&words[1..]).arg("serve").env("RUST_BACKTRACE", "0");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(messages.try_clone()?).spawn()?;
        Ok(Self { progress: BufReader::new(child.stdout.take().expect("it is piped")), child, messages })
    }

    fn failure(&mut self, form: String) -> Result<Failure> {
        let status = self.child.wait()?;
        let hung = matches!(status.signal(), Some(libc::SIGXCPU | libc::SIGALRM));
        let ending = match status.code() {
            Some(1) => "error".into(),
            Some(101) => "panic".into(),
            _ if hung => "no end".into(),
            _ => status.to_string(),
        };
        let mut message = Vec::new();
        self.messages.rewind().and_then(|()| self.messages.read_to_end(&mut message))?;
        Ok(Failure { form, hung, ending, message: String::from_utf8_lossy(&message).into() })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}

/// Runs `job` in the calling thread's worker.
pub fn run(job: &Job) -> Result<Option<Failure>> {
    thread_local! {
        static WORKER: Cell<Option<Worker>> = const { Cell::new(None) };
    }
    let mut worker = WORKER.take().map_or_else(Worker::start, Ok)?;
    worker.messages.set_len(0).and_then(|()| worker.messages.rewind())?;
    worker.child.stdin.as_mut().expect("it is piped").write_all((serde_json::to_string(job)? + "\n").as_bytes())?;
    let mut form = String::new();
    while let Some(line) = worker.progress.by_ref().lines().next().transpose()? {
        if line == PASSED {
            WORKER.set(Some(worker));
            return Ok(None);
        }
        form = line.strip_prefix(FORM).map_or(form, Into::into);
    }
    worker.failure(form).map(Some)
}
