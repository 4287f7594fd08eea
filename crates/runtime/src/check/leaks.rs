//! The objects that the application still holds when it exits.

use weft_journal::finding::{Finding, Kind};

use super::{history, report};
use crate::command_buffer::CommandBuffer;
use crate::handle::{self, Object};
use crate::memory::Allocation;
use crate::process::generation;
use crate::semaphore::Semaphore;
use crate::{Context, Event, Kernel, Memory, Program, Queue, Sampler};

pub fn report_all() {
    // What a forked child has inherited is its parent's to release.
    if generation() > 0 {
        return;
    }
    report_held::<Context>("clReleaseContext");
    report_held::<Queue>("clReleaseCommandQueue");
    report_held::<Program>("clReleaseProgram");
    report_held::<Kernel>("clReleaseKernel");
    report_held::<Memory>("clReleaseMemObject");
    report_held::<Sampler>("clReleaseSampler");
    report_held::<Event>("clReleaseEvent");
    report_held::<Semaphore>("clReleaseSemaphoreKHR");
    report_held::<CommandBuffer>("clReleaseCommandBufferKHR");
    report_leak("shared virtual memory allocation", "clSVMFree", history::count_alive::<Allocation>());
}

fn report_held<T: Object>(release: &str) {
    report_leak(T::NOUN, release, handle::count_retained::<T>());
}

fn report_leak(noun: &str, release: &str, count: usize) {
    if count > 0 {
        let article = if noun.starts_with('e') { "an" } else { "a" };
        let (headline, fix) = (format!("{article} {noun} was never released"), format!("call `{release}` on it"));
        report(Finding { distinction: noun.into(), count: count as u64, ..Finding::new(Kind::Leak, headline, fix) });
    }
}
