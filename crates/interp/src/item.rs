//! One work-item: its call stack, and the meaning of each instruction.

use smallvec::SmallVec;
use weft_ir::launch::NdRange;
use weft_ir::{
    self as ir, AtomicOp, BinaryOp, Block, Edge, EntityRef, FuncId, Function, Inst, Linkage, Op, Query, Service, Space,
    Terminator, Type, UnaryOp, Value, eval,
};

use crate::program::{Program, Routine, Shortcut};
use crate::{Fault, FaultKind, Memory, Outcome, Settings};

type Words = SmallVec<[u64; 8]>;

/// What all work-items share.
pub struct Launch<'a, 'm> {
    pub program: &'a Program<'a>,
    pub range: &'a NdRange,
    pub settings: &'a Settings,
    pub memory: &'m mut Memory,
    pub outcome: Outcome,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub group: [u64; 3],
    pub local: [u64; 3],
    /// The size of this group.
    pub size: [u64; 3],
}

struct Frame<'a> {
    routine: &'a Routine<'a>,
    block: Block,
    /// How many of the block's instructions have been started.
    started: usize,
    values: Vec<u64>,
    /// By loop: how often it has gone round since it was entered.
    rounds: Vec<u64>,
    /// What the latest call gave.
    results: Words,
}

pub struct Item<'a> {
    position: Position,
    begun: bool,
    frames: Vec<Frame<'a>>,
}

impl Frame<'_> {
    fn read(&self, values: &[Value]) -> Words {
        let mut words = Words::new();
        values.iter().for_each(|value| words.push(self.values[value.index()]));
        words
    }

    /// Runs the instructions from here on that have shortcuts, and counts them.
    fn hurry(&mut self, memory: &Memory) -> Result<u64, FaultKind> {
        let (start, values) = (self.started, &mut self.values[..]);
        for shortcut in &self.routine.shortcuts[self.block.index()][start..] {
            let &Some(Shortcut { op, ty, operand_type, result, operands: [a, b, c], count }) = shortcut else { break };
            self.started += 1;
            values[result] = match op {
                Op::Load(access) => memory.load(values[a], ty.bytes() as usize, access)?,
                _ => eval::lane(op, ty, operand_type, &[values[a], values[b], values[c]][..count])
                    .expect("it is arithmetic"),
            };
        }
        Ok((self.started - start) as u64)
    }

    fn bind(&mut self, block: Block, words: &[u64]) {
        for (param, &word) in self.routine.function[block].params.iter().zip(words) {
            self.values[param.index()] = word;
        }
        (self.block, self.started) = (block, 0);
    }

    fn follow(&mut self, edge: &Edge) {
        let loops = &self.routine.loops;
        if let Some(id) = loops.headed_by(edge.to) {
            self.rounds[id.index()] = if loops.contains(id, self.block) { self.rounds[id.index()] + 1 } else { 0 };
        }
        self.bind(edge.to, &self.read(&edge.args));
    }

    fn current(&self) -> Option<Value> {
        self.routine.function[self.block].insts.get(self.started.checked_sub(1)?).copied()
    }
}

impl<'a> Item<'a> {
    pub fn new(position: Position) -> Self {
        Self { position, begun: false, frames: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.begun && self.frames.is_empty()
    }

    /// The barrier or sub-group operation that it waits at.
    pub fn paused_at(&self) -> Option<&'a Inst> {
        let frame = self.frames.last()?;
        Some(&frame.routine.function[frame.current()?])
    }

    /// An operand of the operation that it waits at.
    pub fn operand(&self, index: usize) -> u64 {
        self.frames[self.frames.len() - 1].values[self.paused_at().expect("it waits").args[index].index()]
    }

    /// Sets the result of the operation that it waits at.
    pub fn answer(&mut self, result: u64) {
        let frame = self.frames.last_mut().expect("it waits");
        let value = frame.current().expect("it waits");
        frame.values[value.index()] = result & frame.routine.function[value].ty.ones();
    }

    /// A key that is equal for work-items at the same instance of an instruction, and less for one that is behind.
    pub fn progress(&self) -> Vec<u64> {
        let mut key = Vec::new();
        for frame in self.frames.iter().rev() {
            let Routine { cfg, loops, .. } = frame.routine;
            key.extend([frame.started as u64, cfg.position(frame.block) as u64]);
            for id in loops.around(frame.block) {
                key.extend([frame.rounds[id.index()], cfg.position(loops.all[id].header) as u64]);
            }
        }
        key.reverse();
        key
    }

    /// Runs until it must wait for others, or to the end.
    pub fn resume(&mut self, launch: &mut Launch<'a, '_>) -> Result<(), Fault> {
        self.run(launch).map_err(|kind| {
            let id = [0, 1, 2].map(|dim| launch.query(self.position, Query::GlobalId, dim));
            let mut place = format!("work-item {id:?}");
            for frame in self.frames.iter().rev() {
                let function = frame.routine.function;
                let span = frame.current().map_or(function[frame.block].span, |value| function[value].span);
                place += &format!(", in `{}`", function.name);
                if let Some(file) = launch.program.module.files.get(span.file).filter(|_| span.is_known()) {
                    place += &format!(" at {file}:{}:{}", span.line, span.column);
                }
            }
            Fault { kind, place }
        })
    }

    fn run(&mut self, launch: &mut Launch<'a, '_>) -> Result<(), FaultKind> {
        if !std::mem::replace(&mut self.begun, true) {
            self.call(launch, launch.program.entry, &launch.program.arguments)?;
        }
        while let Some(frame) = self.frames.last_mut() {
            launch.outcome.steps += frame.hurry(launch.memory)? + 1;
            if launch.outcome.steps > launch.settings.step_limit {
                return Err(FaultKind::StepLimit(launch.settings.step_limit));
            }
            let function = frame.routine.function;
            let block = &function[frame.block];
            let Some(&value) = block.insts.get(frame.started) else {
                match &block.terminator {
                    Terminator::Jump(edge) => frame.follow(edge),
                    Terminator::Branch(condition, edges) => {
                        frame.follow(&edges[usize::from(frame.values[condition.index()] == 0)])
                    }
                    Terminator::Return(values) => {
                        let results = frame.read(values);
                        self.leave(launch, results);
                    }
                    Terminator::Unreachable => {
                        let results = function.returns.iter().map(|&ty| launch.undefined(ty)).collect();
                        self.leave(launch, results);
                    }
                }
                continue;
            };
            frame.started += 1;
            let inst = &function[value];
            let operands = frame.read(&inst.args);
            match inst.op {
                op if op.is_convergent() => return Ok(()),
                Op::Call(callee) => self.call(launch, callee, &operands)?,
                Op::Result(index) => frame.values[value.index()] = frame.results[index as usize],
                Op::Query(query, dim) => frame.values[value.index()] = launch.query(self.position, query, dim.into()),
                _ => frame.values[value.index()] = launch.execute(function, inst, &operands)?,
            }
        }
        Ok(())
    }

    fn call(&mut self, launch: &mut Launch<'a, '_>, callee: FuncId, arguments: &[u64]) -> Result<(), FaultKind> {
        let routine = &launch.program.routines[callee];
        let function = routine.function;
        if function.linkage == Linkage::Import {
            return Err(FaultKind::Undefined(function.name.clone()));
        }
        let mut values = routine.constants.clone();
        for &value in &routine.undefined {
            values[value.index()] = launch.undefined(function[value].ty);
        }
        for &(value, slot) in &routine.slots {
            let bytes = vec![launch.settings.filler(); function.slots[slot].size as usize];
            values[value.index()] = launch.memory.add(&function.slots[slot].name, Space::Private, bytes);
        }
        let rounds = vec![0; routine.loops.all.len()];
        let frame = Frame { routine, block: Function::ENTRY, started: 0, values, rounds, results: Words::new() };
        self.frames.push_mut(frame).bind(Function::ENTRY, arguments);
        Ok(())
    }

    fn leave(&mut self, launch: &mut Launch, results: Words) {
        let frame = self.frames.pop().expect("a function is running");
        frame.routine.slots.iter().for_each(|(value, _)| launch.memory.remove(frame.values[value.index()]));
        if let Some(caller) = self.frames.last_mut() {
            caller.results = results;
        }
    }
}

impl Launch<'_, '_> {
    fn undefined(&self, ty: Type) -> u64 {
        u64::from_le_bytes([self.settings.filler(); 8]) & ty.ones()
    }

    fn query(&self, position: Position, query: Query, dim: usize) -> u64 {
        let range = self.range;
        match query {
            Query::GlobalId => range.offset[dim] + position.group[dim] * range.local[dim] + position.local[dim],
            Query::LocalId => position.local[dim],
            Query::GroupId => position.group[dim],
            Query::GlobalSize => range.global[dim],
            Query::LocalSize => position.size[dim],
            Query::EnqueuedLocalSize => range.local[dim],
            Query::NumGroups => range.groups()[dim],
            Query::GlobalOffset => range.offset[dim],
            Query::WorkDim => range.dims.into(),
            Query::MaxSubGroupSize => self.settings.machine.sub_group_size.into(),
        }
    }

    /// The result of an instruction that needs nothing of its work-item but the operands.
    fn execute(&mut self, function: &Function, inst: &Inst, operands: &[u64]) -> Result<u64, FaultKind> {
        let (ty, settings) = (inst.ty, self.settings);
        let operand = |index: usize| function[inst.args[index]].ty;
        let estimate = |estimate: fn(f32) -> f32, bits: u64| estimate(f32::from_bits(bits as u32)).to_bits().into();
        let unsupported = || FaultKind::Unsupported(format!("{:?} with the type {ty}", inst.op));
        Ok(match (inst.op, operands) {
            _ if ty.is_vector() => return Err(unsupported()),
            (Op::Store(access), &[address, bits]) if !operand(1).is_vector() => {
                self.memory.store(address, operand(1).bytes() as usize, access, bits)?;
                0
            }
            (Op::Atomic(op, _), _) => self.atomic(op, if ty.is_void() { operand(1) } else { ty }, operands)?,
            (Op::Fence(_) | Op::Prefetch, _) => 0,
            (Op::Has(feature), _) => settings.machine.has(feature).into(),
            (Op::MulAdd, &[a, b, c]) if settings.machine.fused_mul_add => eval::fma(ty, a, b, c),
            (Op::MulAdd, &[a, b, c]) => eval::binary(BinaryOp::FAdd, ty, eval::binary(BinaryOp::FMul, ty, a, b), c),
            (Op::Unary(UnaryOp::RecipEstimate), &[a]) => estimate(settings.recip_estimate, a),
            (Op::Unary(UnaryOp::RsqrtEstimate), &[a]) => estimate(settings.rsqrt_estimate, a),
            (Op::Unary(UnaryOp::SqrtEstimate), &[a]) => estimate(settings.special_error, estimate(f32::sqrt, a)),
            (Op::Unary(UnaryOp::Exp2Estimate), &[a]) => estimate(settings.special_error, estimate(f32::exp2, a)),
            (Op::Unary(UnaryOp::Log2Estimate), &[a]) => estimate(settings.special_error, estimate(f32::log2, a)),
            (Op::Unary(UnaryOp::SinEstimate), &[a]) => estimate(settings.special_error, estimate(f32::sin, a)),
            (Op::Unary(UnaryOp::CosEstimate), &[a]) => estimate(settings.special_error, estimate(f32::cos, a)),
            (Op::InSpace(wanted), &[address]) => match self.memory.space(address) {
                Some(Space::Constant) => wanted == Space::Global,
                space => space == Some(wanted),
            }
            .into(),
            (Op::Service(Service::Printf), &[format, arguments]) => self.print(format, arguments)?,
            (op, [_, ..]) => eval::lane(op, ty, operand(0), operands).ok_or_else(unsupported)?,
            _ => return Err(unsupported()),
        })
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type, operands: &[u64]) -> Result<u64, FaultKind> {
        let (size, access) = (ty.bytes() as usize, ir::Memory::aligned(ty.bytes() as u16));
        let old = self.memory.load(operands[0], size, access)?;
        let new = match (op, op.combiner()) {
            (_, Some(combiner)) => eval::binary(combiner, ty, old, operands[1]),
            (AtomicOp::Store | AtomicOp::Exchange, _) => operands[1],
            (AtomicOp::CompareExchange, _) if old == operands[1] => operands[2],
            _ => return Ok(old),
        };
        self.memory.store(operands[0], size, access, new)?;
        Ok(old)
    }

    fn print(&mut self, format: u64, arguments: u64) -> Result<u64, FaultKind> {
        let bytes = (format..).map(|at| self.memory.load(at, 1, ir::Memory::aligned(1)).map(|byte| byte as u8));
        let format: Vec<u8> = bytes.take_while(|byte| *byte != Ok(0)).collect::<Result<_, _>>()?;
        let mut arguments = PrintfArguments { memory: self.memory, next: arguments };
        Ok(weft_printf::format(&format, &mut arguments, &mut self.outcome.printed).map_or(u64::MAX, |()| 0))
    }
}

struct PrintfArguments<'a> {
    memory: &'a Memory,
    next: u64,
}

impl weft_printf::Arguments for PrintfArguments<'_> {
    fn word(&mut self) -> Option<u64> {
        self.next += 8;
        self.memory.load(self.next - 8, 8, ir::Memory::aligned(8)).ok()
    }

    fn byte(&self, address: u64) -> Option<u8> {
        self.memory.load(address, 1, ir::Memory::aligned(1)).ok().map(|byte| byte as u8)
    }
}
