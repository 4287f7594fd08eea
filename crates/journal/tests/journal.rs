//! Each test runs itself again as the program that writes.

use std::process::Command;
use std::{env, fs, thread};

use serde::{Serialize, Serializer};
use weft_journal::{Journal, Tool, append, append_repeatable, tool};

/// In the test's own process, gives the journal of a child in which `program` ran and which was then killed.
fn journal_of(program: impl FnOnce()) -> Journal {
    if tool() == Some(Tool::Profile) {
        program();
        die();
    }
    let journal = Journal::new(Tool::Profile).unwrap();
    let test = thread::current().name().unwrap().to_owned();
    Command::new(env::current_exe().unwrap()).args(["--exact", &test]).envs([journal.variable()]).output().unwrap();
    journal
}

fn die() -> ! {
    // SAFETY: the call only ends the process.
    unsafe { libc::raise(libc::SIGKILL) };
    unreachable!()
}

/// Runs `child` in a forked process while `parent` runs in this one.
fn beside(child: impl FnOnce(), parent: impl FnOnce()) {
    // SAFETY: the child only appends records and dies, and the parent only waits for it.
    unsafe {
        if libc::fork() == 0 {
            child();
            die();
        }
        parent();
        libc::wait(std::ptr::null_mut());
    }
}

#[test]
fn threads_and_forked_children_keep_their_order() {
    const COUNT: u32 = 50_000;
    let count = |writer: usize| (0..COUNT).for_each(|number| append(&(writer, number, "x".repeat(writer))));
    let threads = || thread::scope(|scope| (2..5).for_each(|writer| _ = scope.spawn(move || count(writer))));
    let journal = journal_of(|| {
        count(0);
        beside(|| count(1), threads);
    });
    let mut next = [0; 5];
    let check = |(writer, number, text): (usize, u32, String), _| {
        assert_eq!((number, text.len()), (next[writer], writer));
        next[writer] += 1;
    };
    journal.read(check).unwrap();
    assert_eq!((next, journal.is_complete()), ([COUNT; 5], true));
}

#[test]
fn a_writer_that_dies_loses_only_its_record() {
    /// It is measured first, and kills its process while it is written.
    struct Fatal(std::cell::Cell<bool>);
    impl Serialize for Fatal {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            if self.0.replace(true) { die() } else { serializer.serialize_str("lost") }
        }
    }
    let large = "large".repeat(2 << 20);
    let journal = journal_of(|| {
        let before = append_repeatable(&"before").unwrap();
        let child = || {
            before.repeat();
            append(&Fatal(false.into()));
        };
        beside(child, || {});
        append(&"after");
        append(&large);
        before.repeat();
    });
    let mut records = Vec::new();
    journal.read(|record: String, repetitions| records.push((record, repetitions))).unwrap();
    assert!(records == [("before".into(), 2), ("after".into(), 0), (large, 0)]);
}

#[test]
fn a_dropped_record_is_known() {
    let journal = journal_of(|| {
        let _all_descriptors: Vec<_> = {
            let limit = libc::rlimit { rlim_cur: 32, rlim_max: 32 };
            // SAFETY: the limit is readable.
            unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) };
            std::iter::from_fn(|| fs::File::open("/dev/null").ok()).collect()
        };
        append(&1);
    });
    assert!(!journal.is_complete());
}
