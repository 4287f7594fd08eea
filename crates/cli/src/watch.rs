//! Running a program under a tool, and collecting what the library in it has recorded.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitCode, ExitStatus};
use std::{io, mem, ptr};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use weft_journal::{Journal, Tool};

use crate::run;

/// These are meant for the program. The command outlives them, so that an interrupted run still gets its report.
const PASSED_ON: [i32; 7] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM];

/// A program that has ended.
pub struct Run {
    pub status: ExitStatus,
    journal: Journal,
}

/// Runs `command` to its end. If it cannot be started, the inner error is the status to exit with, and the user knows.
pub fn watch(tool: Tool, command: &[OsString]) -> Result<Result<Run, ExitCode>> {
    let journal = Journal::new(tool).context("cannot make a temporary folder (TMPDIR chooses the place)")?;
    let mut program = run::program(command)?;
    program.envs([journal.variable()]);
    let signals = Signals::hold();
    let before = signals.before;
    // SAFETY: both calls are safe between `fork` and `exec`.
    unsafe {
        program.pre_exec(move || {
            // Killing the command kills the program, as it does under `weftcl run`.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            Ok(())
        })
    };
    let status = match program.spawn() {
        Ok(child) => signals.pass_on_to(child)?,
        Err(error) => return Ok(Err(run::cannot_run(command, &error).into())),
    };
    if !journal.is_complete() {
        eprintln!("weftcl: the report is incomplete, since the program could not write all its records under TMPDIR");
    }
    Ok(Ok(Run { status, journal }))
}

impl Run {
    /// Visits every record of every process. Those of one thread come in their order.
    pub fn records<T: DeserializeOwned>(&self, mut visit: impl FnMut(T)) -> Result<()> {
        self.repeated_records(|record, _| visit(record))
    }

    /// Likewise, with the number of times that each was repeated.
    pub fn repeated_records<T: DeserializeOwned>(&self, visit: impl FnMut(T, u32)) -> Result<()> {
        self.journal.read(visit).context("cannot read the program's records")
    }

    /// Whether no record was lost.
    pub fn is_complete(&self) -> bool {
        self.journal.is_complete()
    }

    /// Ends as the program did. A shell tells a death by signal from a status: only the former stops a loop.
    pub fn exit(self) -> ExitCode {
        drop(self.journal);
        let Some(signal) = self.status.signal() else { return ExitCode::from(self.status.code().unwrap_or(1) as u8) };
        // SAFETY: the calls only end this process, without a core dump that would replace the program's.
        unsafe {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
        ExitCode::from(128 + signal as u8)
    }
}

/// While this lives, signals wait to be fetched. The command has one thread.
struct Signals {
    held: libc::sigset_t,
    before: libc::sigset_t,
}

impl Signals {
    fn hold() -> Self {
        // SAFETY: both sets are plain data.
        unsafe {
            let (mut held, mut before) = (mem::zeroed(), mem::zeroed());
            libc::sigemptyset(&mut held);
            for signal in PASSED_ON.into_iter().chain([libc::SIGCHLD]) {
                libc::sigaddset(&mut held, signal);
            }
            // If our parent ignored it, the child's status would be thrown away.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_BLOCK, &held, &mut before);
            Self { held, before }
        }
    }

    fn pass_on_to(self, mut child: Child) -> io::Result<ExitStatus> {
        loop {
            // SAFETY: the information is plain data, and the child has not been waited for, so its id is still its own.
            unsafe {
                let mut information = mem::zeroed();
                let signal = libc::sigwaitinfo(&self.held, &mut information);
                // What a key of the terminal sends has reached the program too.
                let is_key = information.si_code == libc::SI_KERNEL && matches!(signal, libc::SIGINT | libc::SIGQUIT);
                if PASSED_ON.contains(&signal) && !is_key {
                    libc::kill(child.id() as libc::pid_t, signal);
                }
            }
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: both sets are initialised.
        unsafe {
            // A signal to the whole process group may have ended the program before ours was fetched.
            while libc::sigtimedwait(&self.held, ptr::null_mut(), &at_once) > 0 {}
            libc::sigprocmask(libc::SIG_SETMASK, &self.before, ptr::null_mut());
        }
    }
}
