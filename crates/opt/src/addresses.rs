//! Puts addresses in the form that shows how they relate: between work-items, between iterations, and to each other.

use smallvec::SmallVec;
use weft_ir::launch::Facts;
use weft_ir::{BinaryOp, CastOp, Flags, Function, Op, SecondaryMap, Type, Value};

use crate::analysis::alias::split_offset;
use crate::analysis::structure::{Structure, homes};
use crate::analysis::variance::{Variance, Variances};
use crate::context::Context;
use crate::dead_code::remove_dead_code;
use crate::simplify::editor::Editor;
use crate::simplify::{sweep, tidy};

/// The most operations that one address is taken apart into.
const FUEL: u32 = 48;

/// Rewrites each access's address as its root, plus its terms, plus a constant.
///
/// Terms of outer loops come first, so that they hoist. Accesses that differ by a constant get the same base.
/// Extensions move in to the terms of a sum that cannot wrap, which shows strides across work-items.
pub fn canonicalise_addresses(function: &mut Function, context: Context) {
    let ranks = Ranks::new(function, context);
    sweep(function, context, |editor, value| {
        if matches!(editor.op(value), Op::Load(_) | Op::Store(_) | Op::Atomic(..)) {
            editor.span = editor.function[value].span;
            let pointer = editor.function[value].args[0];
            editor.function[value].args[0] = Rewriter { editor, ranks: &ranks, fuel: FUEL }.address(pointer);
        }
        editor.place(value);
    });
    tidy(function, context);
}

/// Adds each access's constant offset in the access's own block, where it costs nothing, so that only the base stays live.
pub fn localise_offsets(function: &mut Function, context: Context) {
    let blocks = weft_ir::cfg::reverse_postorder(function);
    let (homes, count) = (homes(function, &blocks), function.values.len());
    for block in blocks {
        for value in std::mem::take(&mut function[block].insts) {
            if matches!(function[value].op, Op::Load(_) | Op::Store(_) | Op::Atomic(..))
                && let pointer = function[value].args[0]
                && homes[pointer] != block
                && split_offset(function, pointer).0 != pointer
            {
                function[value].args[0] = function.append(block, function[pointer].clone());
            }
            function[block].insts.push(value);
        }
    }
    if function.values.len() > count {
        remove_dead_code(function, context);
    }
}

/// How widely a value differs, and the depth of the deepest loop that it changes in.
pub type Rank = (Variance, u32);

pub struct Ranks {
    variances: Variances,
    depths: SecondaryMap<Value, u32>,
    /// Later values have no entries.
    known: usize,
}

impl Ranks {
    pub fn new(function: &Function, context: Context) -> Self {
        let Structure { cfg, loops, .. } = Structure::new(function);
        let mut depths = SecondaryMap::new();
        if !loops.all.is_empty() {
            let homes = homes(function, cfg.order());
            for value in
                cfg.order().iter().flat_map(|&block| function[block].params.iter().chain(&function[block].insts))
            {
                let (inst, here) = (&function[*value], loops.depth(homes[*value]));
                let deepest_operand = inst.args.iter().map(|&arg| depths[arg]).max().unwrap_or(0);
                depths[*value] = if inst.op.is_pure() { here.min(deepest_operand) } else { here };
            }
        }
        Self { variances: Variances::new(function, &cfg, context), depths, known: function.values.len() }
    }

    pub fn of(&self, function: &Function, mut value: Value) -> Rank {
        // A value made since is a simpler form of an older one, and its first operand is the best guide.
        while weft_ir::EntityRef::index(value) >= self.known
            && let Some(&first) = function[value].args.first()
        {
            value = first;
        }
        (self.variances.of(value), self.depths[value])
    }
}

/// A value times a factor. One narrower than the sum is extended by its sign.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    factor: i64,
    rank: Rank,
}

#[derive(Default)]
struct Sum {
    terms: SmallVec<[Term; 8]>,
    constant: i64,
    /// An operation that was taken apart may wrap.
    may_wrap: bool,
}

impl Sum {
    fn push(&mut self, term: Term) {
        match self.terms.iter_mut().find(|other| other.value == term.value) {
            Some(other) => other.factor = other.factor.wrapping_add(term.factor),
            None => self.terms.push(term),
        }
    }

    /// Adds the terms and constant of another sum, times `factor`.
    fn absorb(&mut self, terms: impl IntoIterator<Item = Term>, constant: i64, factor: i64) {
        terms.into_iter().for_each(|term| self.push(Term { factor: term.factor.wrapping_mul(factor), ..term }));
        self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
    }
}

struct Rewriter<'e, 'a> {
    editor: &'e mut Editor<'a>,
    ranks: &'e Ranks,
    fuel: u32,
}

impl Rewriter<'_, '_> {
    fn address(&mut self, mut pointer: Value) -> Value {
        let mut sum = Sum::default();
        while self.fuel > 0
            && let Some([base, bytes]) = self.editor.operands(pointer, Op::PtrAdd)
        {
            self.fuel -= 1;
            // The bound on a small object's indices holds for a whole offset, not for a part of one.
            let (index, factor) = self.editor.as_scaled(bytes).unwrap_or((bytes, 1));
            if !self.extension(index, factor, self.editor.context.facts.small_objects, &mut sum) {
                self.take_apart(bytes, 1, &mut sum);
            }
            pointer = base;
        }
        // Terms that make a gather come last, so that all before them is its base.
        sum.terms
            .sort_unstable_by_key(|term| (term.rank.0.max(Variance::Linear), term.rank.1, term.rank.0, term.value));
        for group in sum.terms.chunk_by(|a, b| a.rank == b.rank || a.rank.0 == Variance::Varying) {
            let bytes = self.total(group, Type::I64);
            pointer = self.editor.ptr_add(pointer, bytes);
        }
        self.editor.ptr_offset(pointer, sum.constant)
    }

    /// Adds `value * factor` to a sum of its own width.
    fn take_apart(&mut self, value: Value, factor: i64, sum: &mut Sum) {
        let editor = &*self.editor;
        if let Some(bits) = editor.constant(value) {
            return sum.absorb([], editor.ty(value).signed(bits), factor);
        }
        let wraps = !editor.flags(value).contains(Flags::NO_SIGNED_WRAP);
        let parts: SmallVec<[(Value, i64); 2]> = match (editor.op(value), &editor.function[value].args[..]) {
            _ if self.fuel == 0 => SmallVec::new(),
            (Op::Binary(BinaryOp::Add), &[a, b]) => [(a, 1), (b, 1)].into(),
            (Op::Binary(BinaryOp::Sub), &[a, b]) => [(a, 1), (b, -1)].into(),
            _ => editor.as_scaled(value).into_iter().collect(),
        };
        self.fuel = self.fuel.saturating_sub(1);
        if !parts.is_empty() {
            sum.may_wrap |= wraps;
            parts.into_iter().for_each(|(part, scale)| self.take_apart(part, factor.wrapping_mul(scale), sum));
        } else if !self.extension(value, factor, false, sum) {
            sum.push(self.term(value, factor));
        }
    }

    fn term(&self, value: Value, factor: i64) -> Term {
        Term { value, factor, rank: self.ranks.of(self.editor.function, value) }
    }

    /// Adds an `i32` that is extended to 64 bits, in as many terms as is right and useful. Says whether it did.
    ///
    /// If `is_small`, the extended value times `factor` is an offset within a small object.
    fn extension(&mut self, value: Value, factor: i64, is_small: bool, sum: &mut Sum) -> bool {
        let extended = self.editor.as_extension(value).filter(|&(_, index)| self.editor.ty(index) == Type::I32);
        let Some((extension, index)) = extended else { return false };
        let mut inner = Sum::default();
        self.take_apart(index, 1, &mut inner);
        // A gather takes one vector of indices, so several terms that make one stay together, in 32 bits.
        let moving = || inner.terms.iter().filter(|term| term.rank.0 >= Variance::Linear);
        let separable = moving().count() == 1 || moving().all(|term| term.rank.0 < Variance::Varying);
        if separable && extension == CastOp::SExt && !inner.may_wrap {
            // The extension of a truncated id is the id, which other offsets may use directly.
            for term in &mut inner.terms {
                term.value = self.editor.cast(CastOp::SExt, term.value, Type::I64);
            }
            sum.absorb(inner.terms, inner.constant, factor);
            return true;
        }
        is_small && self.peel(inner, separable, factor, sum)
    }

    /// Takes bounded terms out of a wrapping sum whose result is known to be small. What is left cannot have wrapped.
    fn peel(&mut self, mut inner: Sum, separable: bool, factor: i64, sum: &mut Sum) -> bool {
        inner.constant = i64::from(inner.constant as i32);
        inner.terms.iter_mut().for_each(|term| term.factor = i64::from(term.factor as i32));
        let mut room = (1 << 31)
            - i128::from(Facts::SMALL_OBJECTS) / i128::from(factor).abs().max(1)
            - i128::from(inner.constant).abs();
        if room < 0 {
            return false;
        }
        inner.terms.sort_unstable_by_key(|term| (std::cmp::Reverse(term.rank), term.value));
        let (mut peeled, mut rest) = (SmallVec::<[Term; 8]>::new(), SmallVec::<[Term; 8]>::new());
        for term in inner.terms {
            let range = self.editor.range(term.value);
            let reach =
                i128::from(range.min.unsigned_abs().max(range.max.unsigned_abs())) * i128::from(term.factor).abs();
            if separable && reach <= room {
                room -= reach;
                peeled.push(Term { value: self.editor.cast(CastOp::SExt, term.value, Type::I64), ..term });
            } else {
                rest.insert(0, term);
            }
        }
        if let Some(rank) = rest.iter().map(|term| term.rank).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))) {
            let narrow = self.total(&rest, Type::I32);
            peeled.push(Term { value: self.editor.cast(CastOp::SExt, narrow, Type::I64), factor: 1, rank });
        }
        sum.absorb(peeled, inner.constant, factor);
        true
    }

    /// The sum of `terms`, with a factor that they share applied once.
    fn total(&mut self, terms: &[Term], ty: Type) -> Value {
        let shift = terms.iter().map(|term| term.factor.trailing_zeros()).min().unwrap_or(0).min(ty.bits() - 2);
        let shift = if terms.len() == 1 { 0 } else { shift };
        let mut total = self.editor.int(ty, 0);
        for term in terms {
            let scaled = self.editor.binary_with(BinaryOp::Mul, term.value, (term.factor >> shift) as u64);
            total = self.editor.binary(BinaryOp::Add, total, scaled);
        }
        self.editor.binary_with(BinaryOp::Shl, total, shift.into())
    }
}
