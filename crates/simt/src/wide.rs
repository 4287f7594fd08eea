//! Joins accesses to neighbouring places into one of up to 16 bytes, where that is known to be aligned.
//!
//! A load may read bytes that nobody asked for, within one such aligned run. A store never writes any.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::{BinaryOp, Block, Builder, CastOp, Flags, Function, Memory, Module, Op, Space, Type, Value};
use weft_opt::analysis::alias::{Aliases, Location};

use crate::alignment::Zeros;

const WIDEST: i64 = 16;
/// The most runs that are collected at once, and the most writes that a load moves past. They keep the pass linear.
const REACH: usize = 256;

#[derive(Clone, Copy)]
struct Access {
    inst: Value,
    /// Its place in the block.
    position: usize,
    location: Location,
    size: i64,
}

/// Aligned bytes at a constant distance from a pointer. Elements of 8 bytes are joined only with their like.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Run {
    base: Value,
    start: i64,
    size: i64,
    is_long: bool,
}

/// `params` has the zero bits of the kernel's parameters.
pub fn join(module: &mut Module, params: &[u32]) {
    for (id, function) in &mut module.functions {
        let (cfg, is_kernel) = (Cfg::new(function), id == module.kernels[0].function);
        let zeros = Zeros::new(function, &cfg, &module.globals, if is_kernel { params } else { &[] });
        // A load could otherwise move up past the place that a store moves down to.
        for stores in [true, false] {
            let aliases = Aliases::new(function, &cfg, is_kernel);
            for &block in cfg.order() {
                let survey = Survey::new(function, &aliases, &zeros, block);
                let groups = if stores { survey.stores() } else { survey.loads() };
                replace(function, block, groups, stores);
            }
            function.resolve_aliases();
        }
        let zeros = Zeros::new(function, &cfg, &module.globals, if is_kernel { params } else { &[] });
        crate::packed::align_accesses(function, &zeros);
    }
}

struct Survey<'a> {
    function: &'a Function,
    aliases: &'a Aliases,
    insts: &'a [Value],
    /// For each base, an alignment and an offset that has it.
    alignments: FxHashMap<Value, (i64, i64)>,
}

impl<'a> Survey<'a> {
    fn new(function: &'a Function, aliases: &'a Aliases, zeros: &Zeros, block: Block) -> Self {
        let mut survey = Self { function, aliases, insts: &function[block].insts, alignments: FxHashMap::default() };
        for position in 0..survey.insts.len() {
            if let Some(Access { inst, location: Location { base, offset, .. }, .. }) = survey.access(position)
                && let Op::Load(memory) | Op::Store(memory) = function[inst].op
            {
                let best =
                    survey.alignments.entry(base).or_insert_with(|| (1 << zeros.of(base).min(WIDEST.ilog2()), 0));
                if WIDEST.min(memory.align.into()) > best.0 {
                    *best = (WIDEST.min(memory.align.into()), offset);
                }
            }
        }
        survey
    }

    /// A load or store that is not volatile.
    fn access(&self, position: usize) -> Option<Access> {
        let inst = self.insts[position];
        let is_plain = matches!(self.function[inst].op, Op::Load(memory) | Op::Store(memory) if !memory.volatile);
        let location = self.aliases.location(self.function, inst).filter(|_| is_plain)?;
        Some(Access { inst, position, location, size: location.size?.into() })
    }

    fn run(&self, access: &Access) -> Option<Run> {
        let Location { base, offset, space, .. } = access.location;
        let (size, phase) = self.alignments[&base];
        let within = offset.wrapping_sub(phase).rem_euclid(size);
        let fits = access.size < size && within % access.size == 0 && space != Space::Private;
        fits.then_some(Run { base, start: offset.checked_sub(within)?, size, is_long: access.size == 8 })
    }

    /// The loads that may all move up to the first of them.
    fn loads(&self) -> Vec<(Run, Vec<Access>)> {
        let (mut groups, mut open) = (Vec::<(Run, Vec<Access>)>::new(), FxHashMap::<Run, usize>::default());
        let mut writes: Vec<(usize, Option<Location>)> = Vec::new();
        for (position, &inst) in self.insts.iter().enumerate() {
            let access = self.access(position);
            if self.function[inst].op.has_effect() {
                writes.push((position, access.map(|access| access.location)));
            } else if let Some((access, run)) = access.and_then(|access| Some((access, self.run(&access)?))) {
                let is_invariant = self.function[inst].flags.contains(Flags::INVARIANT);
                let may_move = |&&group: &&usize| {
                    let since = &writes[writes.partition_point(|write| write.0 < groups[group].1[0].position)..];
                    let spares = |write: &(usize, Option<Location>)| {
                        write.1.is_some_and(|written| !self.aliases.may_overlap(&written, &access.location))
                    };
                    is_invariant || since.len() <= REACH && since.iter().all(spares)
                };
                match open.get(&run).filter(may_move) {
                    Some(&group) => groups[group].1.push(access),
                    None => {
                        open.insert(run, groups.len());
                        groups.push((run, vec![access]));
                    }
                }
            }
        }
        groups
    }

    /// The stores that may all move down to the last of them.
    fn stores(&self) -> Vec<(Run, Vec<Access>)> {
        let (mut groups, mut open) = (Vec::new(), Vec::<(Run, Vec<Access>)>::new());
        for (position, &inst) in self.insts.iter().enumerate().filter(|&(_, &inst)| !self.function[inst].op.is_pure()) {
            let access = self.access(position).filter(|_| open.len() < REACH);
            let stops =
                |earlier: &Access| access.is_none_or(|it| self.aliases.may_overlap(&earlier.location, &it.location));
            groups.extend(open.extract_if(.., |(_, members)| members.iter().any(stops)));
            let stored = access.filter(|_| self.function[inst].ty.is_void());
            if let Some((access, run)) = stored.and_then(|access| Some((access, self.run(&access)?))) {
                match open.iter_mut().find(|(other, _)| *other == run) {
                    Some((_, members)) => members.push(access),
                    None => open.push((run, vec![access])),
                }
            }
        }
        groups.extend(open);
        groups
    }
}

/// Halves a run until each part is worth one access: filled by stores, or more than half used by loads.
fn divide(run: Run, members: Vec<Access>, stores: bool, parts: &mut Vec<(Run, Vec<Access>)>) {
    if members.len() < 2 || members.iter().any(|member| member.size >= run.size) {
        return;
    }
    let bytes = |member: &Access| ((1u32 << member.size) - 1) << (member.location.offset - run.start);
    let used = i64::from(members.iter().map(bytes).fold(0, |all, own| all | own).count_ones());
    let size = run.size / 2;
    let (low, high): (Vec<_>, Vec<_>) = members.iter().partition(|member| member.location.offset < run.start + size);
    if used == run.size || !stores && used >= size && !low.is_empty() && !high.is_empty() {
        return parts.push((run, members));
    }
    divide(Run { size, ..run }, low, stores, parts);
    divide(Run { size, start: run.start + size, ..run }, high, stores, parts);
}

fn replace(function: &mut Function, block: Block, groups: Vec<(Run, Vec<Access>)>, stores: bool) {
    let mut parts = Vec::new();
    groups.into_iter().for_each(|(run, members)| divide(run, members, stores, &mut parts));
    let places: FxHashMap<usize, usize> =
        (0..).zip(&parts).flat_map(|(part, (_, members))| members.iter().map(move |it| (it.position, part))).collect();
    for (position, value) in std::mem::take(&mut function[block].insts).into_iter().enumerate() {
        let builder = &mut Builder { span: function[value].span, function, block };
        match places.get(&position).map(|&part| &parts[part]) {
            None => function[block].insts.push(value),
            Some((run, members)) if stores && members[members.len() - 1].inst == value => store(builder, run, members),
            Some((run, members)) if !stores && members[0].inst == value => load(builder, run, members),
            Some(_) => {}
        }
    }
}

impl Run {
    fn ty(&self) -> Type {
        let word = if self.is_long { 8 } else { self.size.min(4) };
        Type::int(8 * word as u32).with_lanes((self.size / word) as u16)
    }

    /// The lane that holds a member, and the member's lowest bit in it.
    fn place(&self, member: &Access) -> (i64, i64) {
        let (bit, bits) = (8 * (member.location.offset - self.start), i64::from(self.ty().bits()));
        (bit / bits, bit % bits)
    }
}

fn load(builder: &mut Builder, run: &Run, members: &[Access]) {
    let (ty, pointer) = (run.ty(), builder.ptr_offset(run.base, run.start));
    let flags = members.iter().fold(Flags::INVARIANT, |flags, member| flags & builder.function[member.inst].flags);
    let whole = builder.flagged(Op::Load(Memory::aligned(run.size as u16)), ty, &[pointer], flags);
    for member in members {
        let ((lane, bit), wanted) = (run.place(member), builder.ty(member.inst));
        let lane = builder.int(Type::I32, lane);
        let word = if ty.is_vector() { builder.inst(Op::Extract, ty.lane(), &[whole, lane]) } else { whole };
        let word = if bit > 0 { builder.binary_with(BinaryOp::LShr, word, bit) } else { word };
        let bits = builder.resize(word, wanted.as_int(), false);
        let element = builder.cast(CastOp::Bitcast, bits, wanted);
        builder.function.replace(member.inst, element);
    }
}

fn store(builder: &mut Builder, run: &Run, members: &[Access]) {
    let (ty, mut words) = (run.ty(), [None; 4]);
    for member in members {
        let ((lane, bit), element) = (run.place(member), builder.function[member.inst].args[1]);
        let bits = builder.cast(CastOp::Bitcast, element, builder.ty(element).as_int());
        let word = builder.resize(bits, ty.lane(), false);
        let word = if bit > 0 { builder.binary_with(BinaryOp::Shl, word, bit) } else { word };
        let so_far = &mut words[lane as usize];
        *so_far = Some(so_far.map_or(word, |others| builder.binary(BinaryOp::Or, others, word)));
    }
    let mut whole = builder.function.undef(ty);
    for (lane, word) in (0..).zip(words.into_iter().flatten()) {
        let lane = builder.int(Type::I32, lane);
        whole = if ty.is_vector() { builder.inst(Op::Insert, ty, &[whole, word, lane]) } else { word };
    }
    let pointer = builder.ptr_offset(run.base, run.start);
    builder.store(pointer, whole, Memory::aligned(run.size as u16));
}
