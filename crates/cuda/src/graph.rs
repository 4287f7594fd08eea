//! Command buffers as CUDA graphs, which start many operations for the price of one.

use cudarc::driver::sys::{CUgraphExec_st, CUstreamCaptureMode};
use weft_runtime::accelerator::Outcome;

use crate::context::Context;
use crate::driver::{Handle, cuda};
use crate::stream::{Line, Operation};

pub struct Graph {
    context: &'static Context,
    /// Those of the last replay. They change when a buffer moves or a kernel gets new code.
    operations: Vec<Operation>,
    executable: Option<Handle<CUgraphExec_st>>,
}

impl Graph {
    pub fn new(context: &'static Context) -> Self {
        Self { context, operations: Vec::new(), executable: None }
    }

    /// Making a graph takes longer than one replay saves, so that waits until the same operations come again.
    pub fn run(&mut self, line: &Line, operations: Vec<Operation>) -> Outcome {
        if operations != self.operations {
            *self = Self { context: self.context, operations, executable: None };
        } else if self.executable.is_none() && operations.len() > 1 {
            // Another thread's wait for the whole card spoils a capture. The next replay tries again.
            self.executable = self.capture().ok();
        }
        match self.executable {
            Some(graph) => {
                cuda!(self.context, cuGraphLaunch(graph.0, line.handle.0)).map(|()| line.count(&self.operations))
            }
            None => self.operations.iter().try_for_each(|operation| line.perform(operation)),
        }
    }

    fn capture(&self) -> Outcome<Handle<CUgraphExec_st>> {
        let (context, line) = (self.context, Line::new(self.context)?);
        let (mut graph, mut executable) = (Handle::NULL, Handle::NULL);
        cuda!(context, cuStreamBeginCapture_v2(line.handle.0, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED))?;
        let captured = self.operations.iter().try_for_each(|operation| line.pass(operation));
        cuda!(context, cuStreamEndCapture(line.handle.0, &mut graph.0))?;
        let made = captured.and_then(|()| cuda!(context, cuGraphInstantiateWithFlags(&mut executable.0, graph.0, 0)));
        let _ = cuda!(context, cuGraphDestroy(graph.0));
        made.map(|()| executable)
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // The driver lets a running graph end first.
        let _ = self.executable.map(|graph| cuda!(self.context, cuGraphExecDestroy(graph.0)));
    }
}
