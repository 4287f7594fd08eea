//! Estimates the cycles that one work-item takes under a layout. Only the ranking of layouts matters.

use rustc_hash::FxHashMap;
use weft_ir::{BinaryOp, Block, CastOp, Function, Op, SecondaryMap, Space, Type, UnaryOp, Value};
use weft_opt::analysis::alias::split_offset;

use crate::Target;
use crate::analysis::Analysis;
use crate::analysis::order::{Level, Node, Order};
use crate::analysis::shape::{Layout, Shape};
use crate::analysis::spread::Spread;

/// The rounds that a loop is taken to make.
const ROUNDS: f64 = 16.0;
/// Operations that the processor finds work among. Shorter bodies overlap with the next.
const WINDOW: f64 = 96.0;
/// Cycles for each scalar operation, and for each register of a vector one.
const SCALAR: f64 = 0.25;
const VECTOR: f64 = 0.4;

/// Whether an arithmetic operation takes many cycles.
pub fn is_slow(op: Op) -> bool {
    use BinaryOp::*;
    matches!(op, Op::Unary(UnaryOp::Sqrt) | Op::Binary(UDiv | SDiv | URem | SRem | FDiv))
}

pub struct Estimate {
    pub cycles: f64,
    /// The share of them that goes to accesses lane by lane, or to loops that lanes leave at different times.
    pub irregular: f64,
}

/// `callees` gives the instructions in a call to each function.
pub fn estimate(
    function: &Function,
    order: &Order,
    analysis: &Analysis,
    target: &Target,
    callees: &dyn Fn(weft_ir::FuncId) -> usize,
) -> Estimate {
    let mut model = Model { function, order, analysis, target, callees, ready: SecondaryMap::new() };
    let cost = model.level(None);
    Estimate { cycles: cost.cycles / analysis.layout.items() as f64, irregular: cost.irregular / cost.cycles }
}

#[derive(Default)]
struct Cost {
    cycles: f64,
    irregular: f64,
}

/// When a value is ready, counted from the start of its level, and from the values that its loop carries round.
#[derive(Clone, Copy, Default)]
struct Ready {
    at: f64,
    carried: Option<f64>,
}

struct Model<'a> {
    function: &'a Function,
    order: &'a Order,
    analysis: &'a Analysis,
    target: &'a Target,
    callees: &'a dyn Fn(weft_ir::FuncId) -> usize,
    ready: SecondaryMap<Value, (Level, Ready)>,
}

impl Model<'_> {
    fn layout(&self) -> Layout {
        self.analysis.layout
    }

    fn parts(&self, shape: Shape) -> f64 {
        let layout = self.layout();
        ((if shape.row.is_some() { 1 } else { layout.rows }) * if shape.lane.is_some() { 1 } else { layout.columns })
            as f64
    }

    /// The vector registers in one part of a value.
    fn width(&self, ty: Type) -> f64 {
        let bits = if ty.is_bool() && !self.target.mask_registers { 32 } else { ty.bits() };
        (bits * u32::from(self.layout().lanes)).div_ceil(self.target.register_bits).max(1).into()
    }

    fn registers(&self, value: Value) -> f64 {
        let (ty, shape) = (self.function[value].ty, self.analysis.shape(value));
        match shape.lane {
            _ if ty.is_void() => 0.0,
            // A few mask registers stand for the same share of all vector registers.
            None if ty.is_bool() && self.target.mask_registers => 3.0 * self.parts(shape),
            None => self.parts(shape) * self.width(ty),
            Some(_) => 0.0,
        }
    }

    /// One round of a loop, or one run of the function.
    fn level(&mut self, level: Level) -> Cost {
        let (function, header) = (self.function, level.map(|id| self.order.loops.all[id].header));
        for &param in header.iter().flat_map(|&header| &function[header].params) {
            self.ready[param] = (level, Ready { at: 0.0, carried: Some(0.0) });
        }
        let (mut own, mut inner, mut blocks) = (Cost { cycles: 1.5, irregular: 0.0 }, Cost::default(), Vec::new());
        for &node in self.order.nodes(level) {
            let route = self.analysis.route(node);
            if route.skip.is_some() || route.divergent {
                own.cycles += 0.5 + VECTOR * self.parts(self.layout().varying());
            }
            match node {
                Node::Block(block) if function[block].cold => {}
                Node::Block(block) => blocks.push(block),
                Node::Loop(id) => {
                    let round = self.level(Some(id));
                    // A loop runs for as long as its slowest lane wants.
                    let waiting =
                        if route.divergent { 1.0 + 0.12 * (self.layout().items() as f64).log2() } else { 1.0 };
                    inner.cycles += ROUNDS * waiting * round.cycles;
                    inner.irregular += ROUNDS * (round.irregular + (waiting - 1.0) * round.cycles);
                }
            }
        }
        let (mut longest, mut carried) = (0.0f64, 0.0f64);
        for &block in &blocks {
            self.throughput(block, &mut own);
            self.latency(level, block, &mut longest, &mut carried);
        }
        let excess = (self.pressure(&blocks) / self.target.registers() as f64 - 0.9).max(0.0);
        let busy = own.cycles * (1.0 + 0.6 * excess / (0.5 + excess));
        let waiting = carried.max(longest * (own.cycles / VECTOR / WINDOW).min(1.0) * 0.8);
        Cost { cycles: busy.max(waiting) + inner.cycles, irregular: own.irregular + inner.irregular }
    }

    fn throughput(&self, block: Block, cost: &mut Cost) {
        let function = self.function;
        let base = |value: Value| (split_offset(function, function[value].args[0]).0, function[value].ty.is_void());
        let mut neighbours = FxHashMap::<_, f64>::default();
        for &value in
            function[block].insts.iter().filter(|&&value| matches!(function[value].op, Op::Load(_) | Op::Store(_)))
        {
            *neighbours.entry(base(value)).or_default() += 1.0;
        }
        for &value in &function[block].insts {
            let (inst, shape) = (&function[value], self.analysis.shape(value));
            let widest = inst.args.iter().map(|&arg| function[arg].ty).chain([inst.ty]).max_by_key(|ty| ty.bits());
            let unit = if shape.lane.is_some() { SCALAR } else { VECTOR * self.width(widest.unwrap_or(inst.ty)) };
            cost.cycles += match inst.op {
                Op::Load(_) | Op::Store(_) => {
                    let (cycles, lane_by_lane) = self.access(value, neighbours[&base(value)]);
                    cost.irregular += if lane_by_lane { cycles } else { 0.0 };
                    cycles
                }
                Op::Atomic(..) if !self.analysis.shape(inst.args[0]).is_uniform() => {
                    cost.irregular += 2.0 * self.layout().items() as f64;
                    2.0 * self.layout().items() as f64
                }
                // All lanes share one update, so the more the better.
                Op::Atomic(..) if function[inst.args[0]].ty.space() == Some(Space::Global) => 40.0,
                Op::Call(callee) => self.parts(shape) * (10.0 + (self.callees)(callee) as f64 * unit.min(VECTOR)),
                // Most 64-bit integers are addresses, which are never computed in full for each lane.
                Op::PtrAdd | Op::Result(_) => 0.0,
                Op::Cast(CastOp::SExt | CastOp::ZExt) if inst.ty == Type::I64 => 0.0,
                op => self.parts(shape) * unit * if is_slow(op) { 12.0 } else { 1.0 },
            } + if self.analysis.guesses.contains(&value) { 1.0 } else { 0.0 };
        }
    }

    /// The cycles of a load or store that shares its base with others, and whether it goes lane by lane.
    fn access(&self, value: Value, neighbours: f64) -> (f64, bool) {
        let (inst, layout) = (&self.function[value], self.layout());
        let (stores, pointer) = (inst.ty.is_void(), inst.args[0]);
        let element = if stores { self.function[inst.args[1]].ty } else { inst.ty };
        let (address, size) = (self.analysis.address_shape(self.function, pointer), i64::from(element.bytes()));
        let rows = if address.row == Some(0) && !stores { 1.0 } else { layout.rows as f64 };
        let (parts, lanes) = (rows * layout.columns as f64, f64::from(layout.lanes));
        let plain = if stores { 1.0 } else { 0.5 };
        match address.lane {
            Some(0) => (rows * plain, false),
            Some(step) if step.unsigned_abs() == size as u64 => {
                // Rows of a stencil share most of their loads.
                let shared = if stores || neighbours < 3.0 { rows } else { 0.5 + rows / 2.0 };
                (shared * layout.columns as f64 * self.width(element) * plain * 1.3, false)
            }
            None if self.analysis.spread(self.function, pointer).is_dense() => {
                (parts * self.width(element) * (plain + 1.5), false)
            }
            Some(step) if step > 0 && step <= 8 * size => {
                (parts * self.width(element) * (step / size) as f64 * (0.5 + plain / neighbours), false)
            }
            step => {
                let adjacent = neighbours * if address.row == Some(size) { rows } else { 1.0 };
                let each = (if step.is_some() { 0.8 } else { 1.0 }) / adjacent.min((16 / size) as f64);
                let far = self.function[pointer].ty.space() == Some(Space::Global)
                    && step.is_some_and(|step| step.unsigned_abs() >= 256);
                let lines = if far { 3.0 / adjacent.min((64 / size) as f64) } else { 0.0 };
                (parts * (lanes * (each + lines) + 1.0), true)
            }
        }
    }

    fn latency(&mut self, level: Level, block: Block, longest: &mut f64, carried: &mut f64) {
        let function = self.function;
        let ready = |model: &Self, value: Value| {
            Some(model.ready[value]).filter(|ready| ready.0 == level).unwrap_or_default().1
        };
        for &value in &function[block].insts {
            let inst = &function[value];
            let own = match inst.op {
                op if is_slow(op) => 14.0,
                Op::Load(_) if matches!(self.analysis.spread(function, inst.args[0]), Spread::Scattered) => 30.0,
                Op::Load(_) | Op::Binary(BinaryOp::UMulHi | BinaryOp::SMulHi) => 7.0,
                Op::Binary(BinaryOp::Mul) | Op::ICmp(_) | Op::FCmp(_) => 3.0,
                Op::Select | Op::Cast(CastOp::Bitcast) | Op::PtrAdd => 1.0,
                _ if inst.ty.is_float() => 4.0,
                _ => 1.5,
            };
            let operands = || inst.args.iter().map(|&arg| ready(self, arg));
            let at = operands().map(|operand| operand.at).fold(0.0, f64::max) + own;
            let from_header = operands().filter_map(|operand| operand.carried).reduce(f64::max);
            // A counter runs ahead, so what only it feeds holds nothing up.
            let counts = self.analysis.shape(value).lane.is_some() && !inst.ty.is_float() && self.layout().lanes > 1;
            self.ready[value] =
                (level, Ready { at, carried: from_header.filter(|_| !counts).map(|since| since + own) });
            *longest = longest.max(at);
        }
        for edge in function[block].terminator.edges() {
            let round = level.is_some_and(|id| self.order.loops.all[id].header == edge.to);
            for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                match round {
                    true => *carried = carried.max(ready(self, arg).carried.unwrap_or(0.0)),
                    false => self.ready[param] = (level, ready(self, arg)),
                }
            }
        }
    }

    /// The most vector registers that the values made in `blocks` need at once.
    fn pressure(&self, blocks: &[Block]) -> f64 {
        let function = self.function;
        let (mut live, mut now, mut most) = (weft_ir::EntitySet::new(), 0.0f64, 0.0f64);
        let made: weft_ir::EntitySet<Value> = blocks.iter().fold(weft_ir::EntitySet::new(), |mut made, &block| {
            made.extend(function[block].params.iter().chain(&function[block].insts).copied());
            made
        });
        let counts = |value: Value| made.contains(value) && !function[value].ty.is_ptr();
        for &block in blocks.iter().rev() {
            let data = &function[block];
            let steps = data.insts.iter().rev().map(|&value| (Some(value), function[value].args.to_vec()));
            let params = data.params.iter().map(|&param| (Some(param), Vec::new()));
            for (defined, used) in [(None, data.terminator.uses().collect())].into_iter().chain(steps).chain(params) {
                if let Some(value) = defined.filter(|&value| live.remove(value)) {
                    now -= self.registers(value);
                }
                now += used
                    .into_iter()
                    .filter(|&arg| counts(arg) && live.insert(arg))
                    .map(|arg| self.registers(arg))
                    .sum::<f64>();
                most = most.max(now);
            }
        }
        most
    }
}
