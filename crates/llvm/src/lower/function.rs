//! Walks a function: its blocks, their parameters and terminators, and the choice of a lowering for each operation.

mod gpu;

use std::collections::HashMap;

use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::{BinaryOp, Block, CastOp, Edge, Flags, Function, Op, SecondaryMap, Space, Terminator, Type, Value};

use super::gather::Addresses;
use super::masks::Units;
use super::registers::{Parts, Val, usual_unit};
use super::{Emitter, Symbols, nothing, warps};
use crate::Error;
use crate::builder::{Label, Node};
use crate::target::Target;

pub fn lower(emitter: &Emitter, symbols: &mut Symbols, function: &Function, node: Node) -> Result<(), Error> {
    let (b, cfg) = (emitter.b, Cfg::new(function));
    let frame = b.add_label(node);
    let mut lowering = Lowering {
        e: emitter,
        symbols,
        function,
        cfg: &cfg,
        units: Units::new(function, &cfg),
        values: SecondaryMap::with_capacity(function.values.len()),
        homes: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        ends: SecondaryMap::new(),
        loops: None,
        spills: HashMap::new(),
        meetings: if emitter.target.is_ptx() { warps::meeting_places(function, &cfg) } else { SecondaryMap::new() },
        members: SecondaryMap::new(),
    };
    for &block in cfg.order() {
        lowering.add_block(block, node);
    }
    emitter.enter(frame, lowering.label(Function::ENTRY));
    cfg.order().iter().try_for_each(|&block| lowering.block(block))
}

struct Lowering<'a, 'm> {
    e: &'a Emitter<'a>,
    symbols: &'a mut Symbols<'m>,
    function: &'a Function,
    cfg: &'a Cfg,
    units: Units,
    /// A call holds the parts of all its results.
    values: SecondaryMap<Value, Option<Val>>,
    /// The block that defines each vector.
    homes: SecondaryMap<Value, Block>,
    labels: SecondaryMap<Block, Option<Label>>,
    /// Where each lowered block ends, since an operation may branch.
    ends: SecondaryMap<Block, Option<Label>>,
    loops: Option<(Dominators, Loops)>,
    /// The vectors that each block leaves on the stack.
    spills: HashMap<(Value, Block), Node>,
    /// See [`warps::meeting_places`].
    meetings: SecondaryMap<Block, Option<Block>>,
    members: SecondaryMap<Block, Option<Node>>,
}

impl Lowering<'_, '_> {
    fn label(&self, block: Block) -> Label {
        self.labels[block].expect("the block is reachable")
    }

    fn define(&mut self, value: Value, block: Block, lowered: Val) {
        if lowered.ty.is_vector() {
            self.homes[value] = block;
        }
        self.values[value] = Some(lowered);
    }

    fn add_block(&mut self, block: Block, node: Node) {
        let (e, function) = (self.e, self.function);
        self.labels[block] = Some(e.b.add_label(node));
        e.b.go_to(self.label(block));
        let mut arguments = (0..).map(|index| node.param(index));
        for &param in &function[block].params {
            let ty = function[param].ty;
            let lowered = e.build(ty, self.units.of(param, ty), |part, _| match block {
                Function::ENTRY => arguments.next().expect("the range is endless"),
                _ => e.b.phi(part),
            });
            self.define(param, block, lowered);
        }
    }

    fn block(&mut self, block: Block) -> Result<(), Error> {
        let (e, function) = (self.e, self.function);
        e.b.go_to(self.label(block));
        for &value in &function[block].insts {
            let lowered = self.instruction(value, block)?;
            self.define(value, block, lowered);
        }
        self.ends[block] = Some(e.b.label());
        match &function[block].terminator {
            Terminator::Jump(edge) => e.b.jump(self.edge(edge)?),
            Terminator::Branch(condition, [then, otherwise]) => {
                let is_cold = |edge: &Edge| function[edge.to].cold;
                let likely = (is_cold(then) != is_cold(otherwise)).then(|| is_cold(otherwise));
                let (condition, first) = (self.value(*condition)?.only(), self.edge(then)?);
                if then.to != otherwise.to {
                    e.b.branch(condition, [first, self.edge(otherwise)?], likely);
                    return Ok(());
                }
                // A phi has one value for each block that leads to it.
                let detour = e.b.next_label();
                e.b.branch(condition, [first, detour], None);
                e.b.go_to(detour);
                e.b.jump(self.edge(otherwise)?);
            }
            Terminator::Return(values) => e.b.ret(&self.flatten(values)?),
            Terminator::Unreachable => {
                e.b.ret(&function.returns.iter().flat_map(|&ty| e.constant(ty, 0).parts).collect::<Parts>());
            }
        }
        Ok(())
    }

    /// Passes an edge's arguments from the current block, and gives its target.
    fn edge(&mut self, edge: &Edge) -> Result<Label, Error> {
        for (&param, &arg) in self.function[edge.to].params.iter().zip(&edge.args) {
            let phis = self.value(param)?;
            let passed = self.loose_operand(arg, phis.unit)?;
            phis.parts.iter().zip(passed.parts).for_each(|(phi, part)| phi.add_incoming(part, self.e.b.label()));
        }
        Ok(self.label(edge.to))
    }

    fn value(&mut self, value: Value) -> Result<Val, Error> {
        if let Some(known) = &self.values[value] {
            return Ok(known.clone());
        }
        let (e, function, ty) = (self.e, self.function, self.function[value].ty);
        let address = |node| e.splat(&Val::scalar(ty.lane(), node), ty.lanes, 64);
        let lowered = match function[value].op {
            Op::Const(bits) if e.target.is_ptx() && ty.is_float() && bits == 1 << (ty.bits() - 1) => {
                Val::scalar(ty, e.b.prepend_to(self.label(Function::ENTRY), || e.negative_zero(ty)))
            }
            Op::Const(bits) => e.constant(ty, bits),
            Op::Lanes(list) => e.constant_lanes(ty, usual_unit(ty), |lane| function.lists[list][lane as usize]),
            Op::Undef => e.constant(ty, 0),
            Op::Slot(slot) => address(e.stack(function.slots[slot].size, function.slots[slot].align)),
            Op::Global(global) => match (address(self.symbols.global(e, global)?), e.target) {
                (start, Target::Ptx(capability)) if ty.space() == Some(Space::Local) => {
                    e.ptr_add(&start, &e.constant(Type::I64, crate::skipped_local_bytes(capability).into()))
                }
                (start, _) => start,
            },
            _ => return Err(Error::Unsupported(format!("{value}, used in `{}` before it is set,", function.name))),
        };
        self.values[value] = Some(lowered.clone());
        Ok(lowered)
    }

    /// A value; if it is a vector of conditions, with this unit.
    fn operand(&mut self, value: Value, unit: u32) -> Result<Val, Error> {
        Ok(self.e.with_unit(&self.value(value)?, unit))
    }

    /// An operand that is only moved, and so may be whatever a register holds if it is undefined.
    fn loose_operand(&mut self, value: Value, unit: u32) -> Result<Val, Error> {
        let (inst, lowered) = (&self.function[value], self.operand(value, unit)?);
        Ok(if inst.op == Op::Undef && !inst.ty.is_bool() { lowered.map(|part| part.ty().undef()) } else { lowered })
    }

    /// A pointer that is about to be used.
    fn address(&mut self, pointer: Value) -> Result<Node, Error> {
        let (bits, space) = (self.value(pointer)?.only(), self.function[pointer].ty.space());
        Ok(space.filter(|_| self.e.target.is_ptx()).map_or(bits, |space| self.e.relabel(bits, space)))
    }

    /// The mask of a memory access, unless it has none or all its lanes are on.
    fn mask(&mut self, mask: Option<&Value>) -> Result<Option<Val>, Error> {
        mask.filter(|&&mask| self.function.as_const(mask) != Some(1)).map(|&mask| self.value(mask)).transpose()
    }

    /// The parts in which these values are passed to or from a function.
    fn flatten(&mut self, values: &[Value]) -> Result<Parts, Error> {
        let mut parts = Parts::new();
        for &value in values {
            parts.extend(self.loose_operand(value, usual_unit(self.function[value].ty))?.parts);
        }
        Ok(parts)
    }

    /// A copy of a vector on the stack. A loop over its lanes finds it there already.
    fn spilled(&mut self, vector: Value, lowered: &Val, block: Block) -> Node {
        let (dominators, loops) = self.loops.get_or_insert_with(|| {
            let dominators = Dominators::new(self.cfg);
            let loops = Loops::new(self.cfg, &dominators);
            (dominators, loops)
        });
        let around = loops.innermost(block).filter(|&id| !loops.contains(id, self.homes[vector]));
        let before = around.and_then(|id| dominators.parent(loops.all[id].header));
        let e = self.e;
        *self.spills.entry((vector, before.unwrap_or(block))).or_insert_with(|| {
            match before.and_then(|b| self.ends[b]) {
                Some(end) => {
                    let area = e.spill_area(lowered);
                    e.b.append_to(end, || e.spill_to(area, lowered))
                }
                None => e.spill(lowered),
            }
        })
    }

    fn instruction(&mut self, value: Value, block: Block) -> Result<Val, Error> {
        let (e, function) = (self.e, self.function);
        let inst = &function[value];
        let (ty, args, unit) = (inst.ty, &inst.args[..], self.units.of(value, inst.ty));
        let none = || Val::new(Type::VOID, nothing());
        if e.target.is_ptx()
            && let Some(lowered) = self.for_gpu(value, block)?
        {
            return Ok(lowered);
        }
        Ok(match inst.op {
            Op::Alias => self.value(args[0])?,
            Op::Unary(op) => e.unary(op, &self.value(args[0])?),
            Op::Binary(op) => self.binary(op, args, unit, inst.flags)?,
            Op::Fma | Op::MulAdd => {
                let operands = [&self.value(args[0])?, &self.value(args[1])?, &self.value(args[2])?];
                e.mul_add(operands, inst.op == Op::Fma || e.target.has_fused_mul_add())
            }
            Op::ICmp(cond) => e.icmp(cond, &self.value(args[0])?, &self.value(args[1])?),
            Op::FCmp(cond) => e.fcmp(cond, &self.value(args[0])?, &self.value(args[1])?),
            Op::Select => e.select(&self.value(args[0])?, &self.operand(args[1], unit)?, &self.operand(args[2], unit)?),
            Op::Cast(CastOp::Bitcast) => match self.value(args[0])? {
                a if a.ty == ty => a,
                a if a.ty.is_bool() => e.bitcast(&Val::scalar(ty, e.mask_to_bits(&a)), ty),
                a if ty.is_bool() => e.bits_to_mask(e.bitcast(&a, Type::int(ty.lanes.into())).only(), ty, unit),
                a => e.bitcast(&a, ty),
            },
            Op::Cast(op) => e.cast(op, &self.value(args[0])?, ty.scalar),
            Op::PtrAdd => e.ptr_add(&self.value(args[0])?, &self.value(args[1])?),

            Op::Load(memory) => e.load(ty, self.address(args[0])?, self.mask(args.get(1))?.as_ref(), memory),
            Op::Store(memory) => {
                let (pointer, stored, mask) = (self.address(args[0])?, self.value(args[1])?, self.mask(args.get(2))?);
                match mask {
                    None if inst.flags.contains(Flags::STREAMING) => e.stream(pointer, &stored, memory),
                    _ => e.store(pointer, &stored, mask.as_ref(), memory, false),
                }
                none()
            }
            Op::Gather { memory, scale } | Op::Scatter { memory, scale } => {
                let (base, indices, mask) =
                    (self.value(args[0])?.only(), &self.value(args[1])?, self.mask(args.last())?);
                let addresses = Addresses { base, indices, scale: scale.into(), memory };
                if ty.is_void() {
                    e.scatter(&self.value(args[2])?, &addresses, mask.as_ref());
                    none()
                } else {
                    e.gather(ty, &addresses, mask.as_ref())
                }
            }
            Op::Atomic(op, sync) => {
                let operands = args[1..].iter().map(|&arg| self.value(arg)).collect::<Result<SmallVec<[_; 2]>, _>>()?;
                e.atomic(
                    op,
                    sync,
                    operands.first().map_or(ty, |operand| operand.ty),
                    self.value(args[0])?.only(),
                    &operands,
                )
            }
            Op::Fence(sync) => {
                e.fence(sync);
                none()
            }
            Op::Prefetch => {
                e.prefetch(&self.value(args[0])?);
                none()
            }

            Op::Call(callee) => {
                let call = e.b.call(self.symbols.function(e, callee)?, &self.flatten(args)?);
                let count =
                    self.symbols.module.functions[callee].returns.iter().flat_map(|&ty| e.part_types(ty)).count();
                none().with_parts((0..count as u32).map(|index| if count == 1 { call } else { e.b.field(call, index) }))
            }
            Op::Result(index) => {
                let Op::Call(callee) = function[args[0]].op else { unreachable!("a result follows its call") };
                let earlier = &self.symbols.module.functions[callee].returns[..index as usize];
                let skipped = earlier.iter().flat_map(|&ty| e.part_types(ty)).count();
                Val::new(ty, self.value(args[0])?.parts[skipped..][..e.part_types(ty).count()].into())
            }
            Op::Service(service) => {
                let words = args.iter().map(|&arg| Ok(e.bitcast(&self.value(arg)?, Type::I64).only()));
                let words = words.collect::<Result<Parts, Error>>()?;
                let word = e.b.int(64);
                Val::scalar(ty, e.b.call(e.b.function(&service.to_string(), &vec![word; words.len()], word), &words))
            }

            Op::Splat => e.splat(&self.value(args[0])?, ty.lanes, unit),
            Op::Extract => match (self.value(args[0])?, function.as_const(args[1])) {
                (vector, Some(lane)) => e.extract(&vector, lane as u32),
                (vector, None) if !vector.ty.is_vector() => vector,
                (vector, None) => {
                    e.extract_spilled(&vector, self.spilled(args[0], &vector, block), &self.value(args[1])?)
                }
            },
            Op::Insert => {
                let (vector, scalar) = (self.loose_operand(args[0], unit)?, self.value(args[1])?);
                match function.as_const(args[2]) {
                    Some(lane) => e.insert(&vector, &scalar, lane as u32),
                    None => e.insert_anywhere(&vector, &scalar, &self.value(args[2])?),
                }
            }
            Op::Shuffle(list) => {
                e.shuffle(&self.operand(args[0], unit)?, &self.operand(args[1], unit)?, &function.lists[list])
            }
            Op::Permute => e.permute(&self.value(args[0])?, &self.value(args[1])?),
            Op::Reduce(op) => e.reduce(op, &self.value(args[0])?),

            op => return Err(Error::Unsupported(format!("{op:?} in `{}`", function.name))),
        })
    }

    fn binary(&mut self, op: BinaryOp, args: &[Value], unit: u32, flags: Flags) -> Result<Val, Error> {
        let a = self.operand(args[0], unit)?;
        let result = match self.function.as_const(args[1]).filter(|_| !a.ty.is_bool()) {
            Some(bits) => self.e.binary_by_constant(op, &a, bits),
            None => self.e.binary(op, &a, &self.operand(args[1], unit)?),
        };
        // These help to form addresses. In a vector, lanes that are off may wrap, and must not become poison.
        if !a.ty.is_vector() && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) {
            result
                .only()
                .promise_no_wrap(flags.contains(Flags::NO_SIGNED_WRAP), flags.contains(Flags::NO_UNSIGNED_WRAP));
        }
        Ok(result)
    }
}
