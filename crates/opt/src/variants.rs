//! Variants of functions: what inlining would reveal to a callee, without a copy for each call.
//!
//! A variant starts as a wrapper that rebuilds the known arguments and calls the original, which is then inlined once.

use smallvec::SmallVec;
use weft_ir::launch::ArgFact;
use weft_ir::{
    Args, Block, Builder, CastOp, FuncId, Function, GlobalId, Linkage, Memory, Op, Slot, Space, Terminator, Type, Value,
};

use crate::analysis::alias::split_offset;
use crate::analysis::structure::use_counts;
use crate::context::Context;

/// The most 32-bit words of private variables that one call passes.
const MOST_WORDS: u64 = 192;

/// What a variant knows of an argument. Each is cast to the generic space if the original takes that.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Known {
    /// It is passed, with this type.
    Passed(Type, ArgFact),
    Bits(u64),
    Variable(GlobalId, i64),
    /// It points this far into the variant's copy of one of the caller's slots.
    Copied(usize, i64),
}

/// All that decides a variant's code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub callee: FuncId,
    args: Vec<Known>,
    /// The size and alignment of each slot whose content is passed in and returned.
    copies: Vec<(u64, u32)>,
}

/// A call that could go to a variant.
pub struct Site {
    pub block: Block,
    pub call: Value,
    pub key: Key,
    passed: Args,
    slots: SmallVec<[Slot; 4]>,
}

fn without_cast(function: &Function, arg: Value) -> Value {
    let is_cast = function[arg].op == Op::Cast(CastOp::Space) && function[arg].ty.space() == Some(Space::Generic);
    if is_cast { function[arg].args[0] } else { arg }
}

/// The constant memory that an argument is known to point to.
fn known_table(function: &Function, context: Context, arg: Value) -> Option<Known> {
    let ty = Some(function[arg].ty).filter(|ty| ty.space() == Some(Space::Constant))?;
    let (base, offset) = split_offset(function, arg);
    match function[base].op {
        Op::Global(id) => Some(Known::Variable(id, offset)),
        _ => Some(Known::Passed(ty, ArgFact::Leading(context.leading(function, arg)?.to_vec()))),
    }
}

/// Whether a call passes an image of known format, or a constant table.
pub fn passes_table(function: &Function, context: Context, call: Value) -> bool {
    function[call].args.iter().any(|&arg| known_table(function, context, arg).is_some())
}

impl Site {
    fn new(function: &Function, block: Block, call: Value) -> Option<Self> {
        let Op::Call(callee) = function[call].op else { return None };
        let key = Key { callee, args: Vec::new(), copies: Vec::new() };
        Some(Self { block, call, key, passed: Args::new(), slots: SmallVec::new() })
    }

    fn add(&mut self, known: Known, arg: Value) {
        self.passed.extend(matches!(known, Known::Passed(..)).then_some(arg));
        self.key.args.push(known);
    }

    /// For a variant that knows the call's tables, images and constants.
    pub fn with_constants(function: &Function, context: Context, block: Block, call: Value) -> Option<Self> {
        let mut site = Self::new(function, block, call).filter(|_| passes_table(function, context, call))?;
        for &arg in &function[call].args {
            let known = known_table(function, context, arg).or(function.as_const(arg).map(Known::Bits));
            site.add(known.unwrap_or(Known::Passed(function[arg].ty, ArgFact::Unknown)), arg);
        }
        Some(site)
    }

    /// For a variant that takes the caller's variables by value, so that they need not live in memory on either side,
    /// and pointers in their real spaces. Neither function may let a private address out of its sight.
    pub fn by_value(function: &Function, block: Block, call: Value) -> Option<Self> {
        let (mut site, mut gains) = (Self::new(function, block, call)?, false);
        for &given in &function[call].args {
            let arg = without_cast(function, given);
            let ((base, offset), ty) = (split_offset(function, arg), function[arg].ty);
            gains |= arg != given || matches!(function[base].op, Op::Slot(_));
            if let Op::Slot(slot) = function[base].op {
                if !site.slots.contains(&slot) {
                    site.slots.push(slot);
                    site.key.copies.push((function.slots[slot].size, function.slots[slot].align));
                }
                site.add(Known::Copied(site.slots.iter().position(|&other| other == slot)?, offset), arg);
            } else if may_be_in_slot(function, arg) {
                return None;
            } else {
                site.add(Known::Passed(ty, ArgFact::Unknown), arg);
            }
        }
        let words = site.key.copies.iter().fold(0, |words, &(size, _)| size.div_ceil(4).saturating_add(words));
        (gains && words <= MOST_WORDS).then_some(site)
    }

    /// Appends the call to a variant, in place of the original, whose results it gives.
    pub fn call(&self, builder: &mut Builder, variant: &Variant) -> Args {
        let words = words(builder, &self.slots);
        let mut args = self.passed.clone();
        args.extend(words.iter().map(|word| builder.load(word.ty, word.pointer, word.memory)));
        let mut is_used = variant.params.iter();
        args.retain(|_| is_used.next() == Some(&true));
        let mut results = builder.call(variant.id, &args, &variant.returns);
        let changed = words.iter().zip(&variant.changes).filter(|&(_, &changes)| changes);
        for ((word, _), value) in changed.zip(results.drain(variant.own_results..)) {
            builder.store(word.pointer, value, word.memory);
        }
        results
    }
}

fn may_be_in_slot(function: &Function, mut pointer: Value) -> bool {
    while function[pointer].op == Op::PtrAdd {
        pointer = function[pointer].args[0];
    }
    let is_foreign = function.params().contains(&pointer) || function.as_const(pointer).is_some();
    matches!(function[pointer].ty.space(), Some(Space::Private | Space::Generic)) && !is_foreign
}

struct Word {
    pointer: Value,
    ty: Type,
    memory: Memory,
}

fn words(builder: &mut Builder, slots: &[Slot]) -> Vec<Word> {
    let mut words = Vec::new();
    for &slot in slots {
        let base = builder.function.slot_address(slot);
        let (size, align) = (builder.function.slots[slot].size as i64, builder.function.slots[slot].align);
        let whole = (0..size / 4).map(|index| (4 * index, Type::I32));
        for (offset, ty) in whole.chain((size / 4 * 4..size).map(|offset| (offset, Type::I8))) {
            let memory = Memory::aligned(align.min(ty.bytes()) as u16);
            words.push(Word { pointer: builder.ptr_offset(base, offset), ty, memory });
        }
    }
    words
}

impl Key {
    /// The wrapper, its call to the original, and the facts about its parameters.
    pub fn wrapper(&self, original: &Function) -> (Function, Value, Vec<ArgFact>) {
        let mut function = Function::new(&original.name, Linkage::Internal, &[], &original.returns);
        function.inlining = original.inlining;
        let slots: Vec<Slot> = self.copies.iter().map(|&(size, align)| function.add_slot("", size, align)).collect();
        let (mut builder, mut facts) = (Builder::new(&mut function, Function::ENTRY), Vec::new());
        let mut args = Args::new();
        for (known, ty) in self.args.iter().zip(original.param_types()) {
            let (base, offset) = match *known {
                Known::Passed(ty, ref fact) => {
                    facts.push(fact.clone());
                    (builder.function.add_param(Function::ENTRY, ty), 0)
                }
                Known::Bits(bits) => (builder.function.bits(ty, bits), 0),
                Known::Variable(id, offset) => (builder.global(id, Space::Constant), offset),
                Known::Copied(index, offset) => (builder.function.slot_address(slots[index]), offset),
            };
            let arg = builder.ptr_offset(base, offset);
            args.push(builder.cast(CastOp::Space, arg, ty));
        }
        let words = words(&mut builder, &slots);
        for word in &words {
            let value = builder.function.add_param(Function::ENTRY, word.ty);
            builder.store(word.pointer, value, word.memory);
        }
        let before = builder.function[Function::ENTRY].insts.len();
        let mut results = builder.call(self.callee, &args, &original.returns);
        results.extend(words.iter().map(|word| builder.load(word.ty, word.pointer, word.memory)));
        builder.function.returns.extend(words.iter().map(|word| word.ty));
        builder.ret(&results);
        let call = function[Function::ENTRY].insts[before];
        (function, call, facts)
    }
}

/// How a variant is called.
#[derive(Clone)]
pub struct Variant {
    pub id: FuncId,
    /// Which of the wrapper's parameters it still has.
    params: Vec<bool>,
    /// Which of the copied words it returns, after the original's results.
    changes: Vec<bool>,
    own_results: usize,
    returns: Vec<Type>,
}

impl Variant {
    /// Describes an optimised wrapper. With `trim`, it loses the parameters that it ignores, and the results that
    /// only give a word back.
    pub fn new(id: FuncId, function: &mut Function, own_results: usize, trim: bool) -> Self {
        let blocks = weft_ir::cfg::reverse_postorder(function);
        let copied = function.returns.len() - own_results;
        let mut changes = vec![false; copied];
        let words = function.params()[function.params().len() - copied..].to_vec();
        for &block in &blocks {
            if let Terminator::Return(values) = &function[block].terminator {
                let pairs = values[own_results..].iter().zip(&words);
                changes.iter_mut().zip(pairs).for_each(|(changes, (value, word))| *changes |= value != word);
            }
        }
        let kept = || std::iter::repeat_n(true, own_results).chain(changes.iter().copied());
        for &block in &blocks {
            if let Terminator::Return(values) = &mut function[block].terminator {
                *values = values.iter().zip(kept()).filter_map(|(&value, kept)| kept.then_some(value)).collect();
            }
        }
        function.returns = function.returns.iter().zip(kept()).filter_map(|(&ty, kept)| kept.then_some(ty)).collect();
        let counts = use_counts(function, &blocks);
        let is_kept = |param: &Value| !trim || counts[*param] > 0;
        let params = function.params().iter().map(is_kept).collect();
        function[Function::ENTRY].params.retain(is_kept);
        Self { id, params, changes, own_results, returns: function.returns.clone() }
    }
}

/// Sends each site's call to its variant.
pub fn redirect(function: &mut Function, sites: &[(Site, Variant)]) {
    for same_block in sites.chunk_by(|a, b| a.0.block == b.0.block) {
        let (block, mut sites) = (same_block[0].0.block, same_block.iter().peekable());
        let (mut replaced, mut results) = (None, Args::new());
        for value in std::mem::take(&mut function[block].insts) {
            if let Some((site, variant)) = sites.next_if(|(site, _)| site.call == value) {
                replaced = Some(value);
                results = site.call(&mut Builder { span: function[value].span, function, block }, variant);
            } else if let Op::Result(index) = function[value].op
                && Some(function[value].args[0]) == replaced
            {
                function.replace(value, results[index as usize]);
            } else {
                function[block].insts.push(value);
            }
        }
    }
    function.resolve_aliases();
}
