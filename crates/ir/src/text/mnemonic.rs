//! The spelling of types, operations and flags, in both directions.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::{Flags, Memory, Op, Scalar, Sync, Type, UnaryOp};

const SCALARS: [(&str, Scalar); 9] = [
    ("void", Scalar::Void),
    ("bool", Scalar::Bool),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("f16", Scalar::F16),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
];

pub const FLAGS: [(&str, Flags); 8] = [
    ("nsw", Flags::NO_SIGNED_WRAP),
    ("nuw", Flags::NO_UNSIGNED_WRAP),
    ("noalias", Flags::NO_ALIAS),
    ("fast", Flags::FAST_MATH),
    ("streaming", Flags::STREAMING),
    ("invariant", Flags::INVARIANT),
    ("normal", Flags::NORMAL_OPERAND),
    ("loose", Flags::LOOSE),
];

/// The operations that have no settings.
const PLAIN: [(&str, Op); 14] = [
    ("undef", Op::Undef),
    ("param", Op::Param),
    ("alias", Op::Alias),
    ("fma", Op::Fma),
    ("muladd", Op::MulAdd),
    ("select", Op::Select),
    ("ptradd", Op::PtrAdd),
    ("prefetch", Op::Prefetch),
    ("subgroupshuffle", Op::SubGroupShuffle),
    ("subgroupballot", Op::SubGroupBallot),
    ("splat", Op::Splat),
    ("extract", Op::Extract),
    ("insert", Op::Insert),
    ("permute", Op::Permute),
];

pub fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning)
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], meaning: &T) -> &'static str {
    table.iter().find(|(_, entry)| entry == meaning).map_or("?", |(name, _)| name)
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.space() {
            Some(space) => write!(f, "{space}*")?,
            None => f.write_str(spelling(&SCALARS, &self.scalar))?,
        }
        if self.lanes == 1 { Ok(()) } else { write!(f, "x{}", self.lanes) }
    }
}

pub fn parse_type(word: &str) -> Option<Type> {
    let (lane, lanes) = word.split_once('x').unwrap_or((word, "1"));
    let scalar = match lane.strip_suffix('*') {
        Some(space) => Scalar::Ptr(space.parse().ok()?),
        None => lookup(&SCALARS, lane)?,
    };
    Some(Type { scalar, lanes: lanes.parse().ok()? })
}

/// The name and settings of an operation, without the function, variable or list that it refers to.
impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let access = |memory: Memory| format!("a{}{}", memory.align, if memory.volatile { ".volatile" } else { "" });
        match *self {
            Op::Const(_) | Op::Lanes(_) => write!(f, "constant"),
            Op::Slot(_) | Op::Global(_) => write!(f, "address"),
            Op::Unary(op) => write!(f, "{op}"),
            Op::Binary(op) => write!(f, "{op}"),
            Op::Cast(op) => write!(f, "{op}"),
            Op::Service(service) => write!(f, "{service}"),
            Op::ICmp(cond) => write!(f, "icmp.{cond}"),
            Op::FCmp(cond) => write!(f, "fcmp.{cond}"),
            Op::InSpace(space) => write!(f, "inspace.{space}"),
            Op::Load(memory) => write!(f, "load.{}", access(memory)),
            Op::Store(memory) => write!(f, "store.{}", access(memory)),
            Op::Atomic(op, Sync { ordering, scope }) => write!(f, "atomic.{op}.{ordering}.{scope}"),
            Op::Fence(Sync { ordering, scope }) => write!(f, "fence.{ordering}.{scope}"),
            Op::Call(_) => write!(f, "call"),
            Op::Result(index) => write!(f, "result.{index}"),
            Op::Query(query, dim) => write!(f, "{query}.{dim}"),
            Op::Has(feature) => write!(f, "has.{feature}"),
            Op::Barrier(scope) => write!(f, "barrier.{scope}"),
            Op::Shuffle(_) => write!(f, "shuffle"),
            Op::Reduce(op) => write!(f, "reduce.{op}"),
            Op::Gather { memory, scale } => write!(f, "gather.{}.x{scale}", access(memory)),
            Op::Scatter { memory, scale } => write!(f, "scatter.{}.x{scale}", access(memory)),
            plain => f.write_str(spelling(&PLAIN, &plain)),
        }
    }
}

/// The dotted words after an operation's name.
pub struct Settings<'t>(std::iter::Peekable<std::str::Split<'t, char>>);

impl<'t> Settings<'t> {
    /// The name that a mnemonic starts with, and the rest.
    pub fn split(mnemonic: &'t str) -> (&'t str, Self) {
        let mut words = mnemonic.split('.').peekable();
        (words.next().unwrap_or_default(), Self(words))
    }

    fn next<T: FromStr>(&mut self, prefix: &str) -> Option<T> {
        self.0.next()?.strip_prefix(prefix)?.parse().ok()
    }

    fn memory(&mut self) -> Option<Memory> {
        Some(Memory { align: self.next("a")?, volatile: self.0.next_if_eq(&"volatile").is_some() })
    }

    fn sync(&mut self) -> Option<Sync> {
        Some(Sync { ordering: self.next("")?, scope: self.next("")? })
    }

    /// Any operation but a call or shuffle. The result's type tells the two meanings of `trunc` apart.
    pub fn op(&mut self, name: &str, ty: Type) -> Option<Op> {
        Some(match name {
            "icmp" => Op::ICmp(self.next("")?),
            "fcmp" => Op::FCmp(self.next("")?),
            "inspace" => Op::InSpace(self.next("")?),
            "load" => Op::Load(self.memory()?),
            "store" => Op::Store(self.memory()?),
            "atomic" => Op::Atomic(self.next("")?, self.sync()?),
            "fence" => Op::Fence(self.sync()?),
            "result" => Op::Result(self.next("")?),
            "has" => Op::Has(self.next("")?),
            "barrier" => Op::Barrier(self.next("")?),
            "reduce" => Op::Reduce(self.next("")?),
            "gather" => Op::Gather { memory: self.memory()?, scale: self.next("x")? },
            "scatter" => Op::Scatter { memory: self.memory()?, scale: self.next("x")? },
            "trunc" if ty.is_float() => Op::Unary(UnaryOp::Trunc),
            _ => lookup(&PLAIN, name)
                .filter(|op| !op.is_constant())
                .or_else(|| name.parse().ok().map(Op::Cast))
                .or_else(|| name.parse().ok().map(Op::Unary))
                .or_else(|| name.parse().ok().map(Op::Binary))
                .or_else(|| name.parse().ok().map(Op::Service))
                .or_else(|| Some(Op::Query(name.parse().ok()?, self.next("")?)))?,
        })
    }

    pub fn flags(self) -> Option<Flags> {
        self.0.map(|word| lookup(&FLAGS, word)).collect()
    }
}
