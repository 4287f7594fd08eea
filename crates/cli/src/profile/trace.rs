//! The timeline, as JSON in the Trace Event Format.
//!
//! A process has a track for each thread and for each queue. Each device stands as a process of its own.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};
use weft_journal::profile::*;

use super::summary::Summary;
use super::text;
use crate::watch::Run;

/// The ids of tracks that are no threads start here, above those that Linux gives out.
const FIRST_ID: u32 = 1 << 23;

#[derive(Default, Serialize)]
struct Event<'a> {
    ph: char,
    name: &'a str,
    cat: &'a str,
    pid: u32,
    tid: u32,
    /// In microseconds.
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    /// Both ends of an arrow have the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bp: Option<char>,
    #[serde(skip_serializing_if = "Value::is_null")]
    args: &'a Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Queue(QueueId),
    Device(usize),
}

struct Trace<'a> {
    summary: &'a Summary,
    out: BufWriter<File>,
    /// The first failure to write.
    result: Result<()>,
    events: u64,
    /// Commands that overlap need tracks side by side. Each has its id, and the time from which it is free.
    tracks: FxHashMap<Owner, Vec<(Thread, u64)>>,
    next_id: u32,
}

pub fn write(run: &Run, summary: &Summary, file: File) -> Result<()> {
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    let (out, tracks, next_id) = (BufWriter::new(file), FxHashMap::default(), FIRST_ID + summary.devices.len() as u32);
    let mut trace = Trace { summary, out, result: Ok(()), events: 0, tracks, next_id };
    write!(trace.out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
    for index in 0..summary.devices.len() {
        trace.name(
            "process_name",
            Thread { process: FIRST_ID + index as u32, id: 0 },
            &text::device_name(summary, index),
        );
    }
    run.records(|record| trace.add(record))?;
    trace.result?;
    writeln!(trace.out, "\n]}}")?;
    Ok(trace.out.flush()?)
}

fn transfer(transfer: &Transfer) -> (&'static str, Value) {
    (text::route(transfer.route), json!({"bytes": transfer.bytes}))
}

impl Trace<'_> {
    fn add(&mut self, record: Record) {
        match record {
            Record::Thread { thread, name, program } => {
                self.name("process_name", thread, &program);
                self.name("thread_name", thread, &name);
            }
            // A wait is all of the call that it is in.
            Record::Queue(..) | Record::Wait(..) => {}
            Record::Call(span, name) => self.slice(span, "call", &name, &Value::Null),
            Record::Build(span, build) => {
                let Build { origin, files, kernels, options, hashes } = *build;
                let args = json!({"files": files, "kernels": kernels, "options": options, "failed": hashes.is_none()});
                self.slice(span, "build", &format!("build {}", text::origin(origin)), &args);
            }
            Record::Compilation { span, kernel, step } => {
                self.slice(span, "build", &format!("{step} {kernel}"), &Value::Null);
            }
            Record::Transfer(span, it) => {
                let (name, args) = transfer(&it);
                self.slice(span, "transfer", name, &args);
            }
            Record::Command(command) => self.command(&command),
        }
    }

    fn command(&mut self, command: &Command) {
        let &Command { queue, span, weight, enqueue: Some(ref enqueue), .. } = command else { return };
        let Some(&device) = self.summary.queues.get(&queue).filter(|_| weight > 0) else { return };
        let (category, (name, args)) = match &command.work {
            Work::Launch(launch) => {
                let [global, local] = text::sizes(&launch.sizes);
                ("kernel", (&*launch.kernel, json!({"global": global, "local": local})))
            }
            Work::Transfer(it) => ("transfer", transfer(it)),
            _ => ("command", (enqueue.call.trim_start_matches("clEnqueue"), Value::Null)),
        };
        // A GPU's clock agrees with ours only within microseconds.
        let start = span.start.max(enqueue.time);
        let running = Span { start, nanos: (span.start + span.nanos).saturating_sub(start), ..span };

        // In its queue it stands from when it is next in line, which includes its waits and its compilation.
        let (thread, free) = self.track(Owner::Queue(queue), running);
        let next = free.max(enqueue.time);
        self.slice(Span { thread, start: next, nanos: start - next + running.nanos }, "queue", name, &args);

        let (thread, _) = self.track(Owner::Device(device), running);
        self.slice(Span { thread, ..running }, category, name, &args);
        let id = Some(self.events);
        for (ph, thread, time) in [('s', enqueue.thread, enqueue.time), ('f', thread, start)] {
            self.event(Event { ph, name: "enqueue", cat: "enqueue", id, bp: Some('e'), ..self.at(thread, time) });
        }
    }

    /// Takes a track of `owner` for a span. Gives it with the time since which it has been free.
    fn track(&mut self, owner: Owner, span: Span) -> (Thread, u64) {
        let (tracks, end) = (self.tracks.entry(owner).or_default(), span.start + span.nanos);
        if let Some((thread, free)) = tracks.iter_mut().find(|(_, free)| *free <= span.start) {
            return (*thread, std::mem::replace(free, end));
        }
        let (process, name) = match owner {
            Owner::Queue(queue) => {
                let device = text::device_name(self.summary, self.summary.queues[&queue]);
                (queue.process, format!("queue {} on {device}", queue.number))
            }
            Owner::Device(index) => (FIRST_ID + index as u32, "device".into()),
        };
        let thread = Thread { process, id: self.next_id };
        self.next_id += 1;
        tracks.push((thread, end));
        self.name("thread_name", thread, &name);
        (thread, 0)
    }

    fn at(&self, thread: Thread, time: u64) -> Event<'static> {
        let ts = time.saturating_sub(self.summary.start.unwrap_or(0)) as f64 / 1000.0;
        Event { pid: thread.process, tid: thread.id, ts, ..Event::default() }
    }

    fn name(&mut self, kind: &str, thread: Thread, name: &str) {
        self.event(Event { ph: 'M', name: kind, args: &json!({"name": name}), ..self.at(thread, 0) });
    }

    fn slice(&mut self, span: Span, cat: &str, name: &str, args: &Value) {
        let dur = Some(span.nanos as f64 / 1000.0);
        self.event(Event { ph: 'X', name, cat, dur, args, ..self.at(span.thread, span.start) });
    }

    fn event(&mut self, event: Event) {
        if self.result.is_ok() {
            let separated = self.out.write_all(if self.events == 0 { b"\n" } else { b",\n" });
            self.result =
                separated.and_then(|()| Ok(serde_json::to_writer(&mut self.out, &event)?)).map_err(Into::into);
        }
        self.events += 1;
    }
}
