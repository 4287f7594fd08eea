//! Rewrites one function. Wherever a value goes, to a block or through a call, its companions follow the other values:
//! its uninitialised bits if it may have any, and its provenance if it is a pointer.

use weft_ir::cfg::reverse_postorder;
use weft_ir::{
    Args, BinaryOp, Block, Builder, CastOp, EntityRef, EntitySet, Function, Inst, IntCond, Op, SecondaryMap,
    Terminator, Type, Value,
};

use super::Shared;
use super::builtins::Expanded;
use super::guards::{self, Guard};
use super::provenance::Provenance;
use super::unset::{self, Unset};
use crate::sites::{Action, Decision};

pub struct Rewriter<'a, 'm> {
    pub shared: &'a mut Shared<'m>,
    pub expanded: &'a Expanded,
    pub build: Builder<'a>,
    /// What stands for the work-item in requests.
    pub item: Value,
    pub unset: SecondaryMap<Value, Option<Unset>>,
    pub provenances: SecondaryMap<Value, Option<Provenance>>,
    pub used: EntitySet<Value>,
    /// See [`super::accesses::first_looks`].
    pub first_looks: EntitySet<Value>,
    /// The loads, which are aliases once they have been rewritten.
    pub loads: EntitySet<Value>,
    /// Whether the struct or vector that is being stored has been reported as uninitialised.
    pub reported: Value,
    suspects: EntitySet<Value>,
}

/// The types of the companions of a value.
pub fn companion_types(ty: Type, may_be_unset: bool) -> impl Iterator<Item = Type> {
    let unset = may_be_unset.then(|| [unset::bits_type(ty), Type::I64]);
    unset.into_iter().flatten().chain(ty.space().into_iter().flat_map(Provenance::types))
}

pub fn rewrite(shared: &mut Shared, function: &mut Function, expanded: &Expanded) {
    let is_kernel = shared.module.kernels[0].function == expanded.id;
    let (blocks, suspects) = (reverse_postorder(function), unset::suspects(function, is_kernel));
    let (mut used, first_looks) = (EntitySet::new(), super::accesses::first_looks(function));
    for &block in &blocks {
        used.extend(function[block].insts.iter().flat_map(|&value| function[value].args.iter().copied()));
        used.extend(function[block].terminator.uses());
    }
    let bodies: Vec<_> = blocks.iter().map(|&block| std::mem::take(&mut function[block].insts)).collect();
    let (build, item) = (Builder::new(function, Function::ENTRY), Value::default());
    let (unset, provenances, loads, reported) = Default::default();
    let mut rewriter =
        Rewriter { shared, expanded, build, item, unset, provenances, used, first_looks, loads, reported, suspects };

    let entry = std::mem::take(&mut rewriter.build.function[Function::ENTRY].terminator);
    let entry_span = rewriter.build.function[Function::ENTRY].span;
    for &block in &blocks[usize::from(is_kernel)..] {
        rewriter.add_params(block);
    }
    if is_kernel {
        rewriter.enter_kernel();
    } else {
        rewriter.item = rewriter.build.function.add_param(Function::ENTRY, Type::I64);
        let returns = &mut rewriter.build.function.returns;
        rewriter.shared.own_results[expanded.id] = returns.len();
        returns.extend(returns.clone().into_iter().flat_map(|ty| companion_types(ty, true)));
    }
    rewriter.add_variables();
    // That may have made loops, after which the entry's own code goes on.
    let start = rewriter.build.block;
    (rewriter.build.function[start].terminator, rewriter.build.function[start].span) = (entry, entry_span);
    for (block, body) in blocks.into_iter().zip(bodies) {
        rewriter.build.block = if block == Function::ENTRY { start } else { block };
        for at in 0..body.len() {
            rewriter.instruction(&body, at);
        }
        rewriter.terminator();
    }
    function.resolve_aliases();
}

impl Rewriter<'_, '_> {
    fn add_params(&mut self, block: Block) {
        for param in self.build.function[block].params.clone() {
            let (function, may_be_unset) = (&mut *self.build.function, self.suspects.contains(param));
            let types = companion_types(function[param].ty, may_be_unset);
            let added: Args = types.map(|ty| function.add_param(block, ty)).collect();
            self.take_companions(param, may_be_unset, &mut added.into_iter());
        }
    }

    pub fn take_companions(&mut self, value: Value, may_be_unset: bool, from: &mut impl Iterator<Item = Value>) {
        self.unset[value] = may_be_unset.then(|| Some(Unset { bits: from.next()?, origin: from.next()? })).flatten();
        self.provenances[value] = self.build.ty(value).space().map(|space| Provenance::take(space, from));
    }

    pub fn companions(&mut self, value: Value, may_be_unset: bool) -> Args {
        let ty = self.build.ty(value);
        let unset = may_be_unset.then(|| self.unset[value].unwrap_or_else(|| Unset::none(self.build.function, ty)));
        let provenance = ty.is_ptr().then(|| self.provenance(value).values());
        unset.into_iter().flat_map(|unset| [unset.bits, unset.origin]).chain(provenance.into_iter().flatten()).collect()
    }

    pub fn provenance(&mut self, pointer: Value) -> Provenance {
        let (ty, bits) = (self.build.ty(pointer), self.build.function.as_const(pointer));
        self.provenances[pointer].unwrap_or_else(|| Provenance::null(self.build.function, ty, bits.unwrap_or(0)))
    }

    /// The site's half of a subject, at the place of the current instruction.
    pub fn site(&mut self, action: Action) -> Value {
        let site = self.shared.site(self.build.span, action);
        self.build.int(Type::I64, site as i64)
    }

    /// The words of a request about `object`, if any, that has these operands.
    fn words(&mut self, action: Action, object: Option<Value>, operands: &[Value]) -> Args {
        let site = self.site(action);
        let subject = object.map_or(site, |object| self.build.binary(BinaryOp::Or, object, site));
        let mut words = Args::from_slice(&[self.item, subject]);
        words.extend(operands.iter().map(|&operand| guards::to_word(&mut self.build, operand)));
        words.resize(6, self.build.int(Type::I64, 0));
        words
    }

    pub fn request(&mut self, action: Action, object: Option<Value>, operands: &[Value]) -> Value {
        let words = self.words(action, object, operands);
        self.shared.guards.requester.request(&mut self.build, &words)
    }

    pub fn request_if(&mut self, condition: Value, action: Action, object: Option<Value>, operands: &[Value]) {
        if self.build.function.as_const(condition) != Some(0) {
            let mut args = self.words(action, object, operands);
            args.insert(0, condition);
            self.guard(Guard::RequestIf, &args);
        }
    }

    pub fn guard(&mut self, guard: Guard, args: &[Value]) -> Args {
        self.shared.guards.call(self.shared.module, &mut self.build, guard, args)
    }

    /// Reports if any of a value is uninitialised.
    pub fn demand(&mut self, unset: Option<Unset>, decision: Decision) {
        if let Some(unset) = unset {
            let (any, none) = (unset.any(&mut self.build), self.build.int(Type::I64, 0));
            self.request_if(any, Action::Decide(decision), None, &[none, none, unset.origin]);
        }
    }

    pub fn keep(&mut self, value: Value) {
        self.build.function[self.build.block].insts.push(value);
    }

    /// Whether the user wrote the instruction, and no built-in.
    pub fn is_users(&self, value: Value) -> bool {
        value.index() < self.expanded.copies.start
    }

    fn instruction(&mut self, body: &[Value], at: usize) {
        let (value, inst) = (body[at], self.build.function[body[at]].clone());
        self.build.span = inst.span;
        match inst.op {
            Op::Load(memory) => self.load(value, memory),
            Op::Store(memory) => self.store(body, at, memory),
            Op::Atomic(op, sync) => self.atomic(value, op, sync),
            Op::Call(callee) => self.call(&body[at..], callee),
            // Its call has dealt with it.
            Op::Result(_) => return,
            Op::Barrier(scope) => self.bare_barrier(value, scope),
            Op::Service(_) | Op::SubGroupShuffle | Op::Fence(_) | Op::Prefetch => self.keep(value),
            _ => self.arithmetic(value, &inst),
        }
        self.find_provenance(value, inst.ty);
    }

    fn arithmetic(&mut self, value: Value, inst: &Inst) {
        use BinaryOp::*;
        let operands: Vec<_> = inst.args.iter().map(|&arg| self.unset[arg]).collect();
        if matches!(inst.op, Op::Binary(UDiv | SDiv | URem | SRem)) && self.is_users(value) {
            let mut is_zero = self.build.icmp_with(IntCond::Eq, inst.args[1], 0);
            // An uninitialised divisor is a fault of another kind.
            if let Some(unset) = operands[1] {
                let is_set = self.build.icmp_with(IntCond::Eq, unset.bits, 0);
                is_zero = self.build.binary(And, is_zero, is_set);
            }
            self.request_if(is_zero, Action::DivideByZero, None, &[]);
        }
        self.keep(value);
        self.unset[value] = unset::of_arithmetic(&mut self.build, inst, &operands);
        let Some(space) = inst.ty.space() else { return };
        self.provenances[value] = match inst.op {
            Op::PtrAdd => Some(self.provenance(inst.args[0]).moved(&mut self.build, inst.args[1])),
            Op::Cast(CastOp::Space) => Some(self.provenance(inst.args[0]).cast(&mut self.build, space)),
            Op::Select => {
                let [a, b] = [1, 2].map(|side| self.provenance(inst.args[side]));
                Some(Provenance::select(&mut self.build, inst.args[0], a, b))
            }
            _ => None,
        };
    }

    fn terminator(&mut self) {
        let data = &mut self.build.function[self.build.block];
        let mut terminator = std::mem::take(&mut data.terminator);
        self.build.span = data.span;
        match &mut terminator {
            Terminator::Branch(condition, _) => self.demand(self.unset[*condition], Decision::Branch),
            Terminator::Return(values) => {
                let companions: Args = values.iter().flat_map(|&value| self.companions(value, true)).collect();
                values.extend(companions);
            }
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        for edge in terminator.edges_mut() {
            for (arg, param) in edge.args.clone().into_iter().zip(self.build.function[edge.to].params.clone()) {
                edge.args.extend(self.companions(arg, self.suspects.contains(param)));
            }
        }
        self.build.terminate(terminator);
    }
}
