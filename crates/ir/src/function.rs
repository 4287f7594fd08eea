//! A function: blocks of instructions in SSA form.

use std::ops::{Index, IndexMut};

use bitflags::bitflags;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Linkage, Op, Space, Span, Type};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A private variable that lives in memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "s");

/// The numbers of an [`Op::Lanes`] or [`Op::Shuffle`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct List(u32);
entity_impl!(List, "list");

pub type Args = SmallVec<[Value; 4]>;

bitflags! {
    /// Promises about an instruction. Dropping one is always safe.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u8 {
        /// `Add`, `Sub`, `Mul`, `Shl` or `Trunc` keeps the exact signed result wherever that result matters.
        const NO_SIGNED_WRAP = 1;
        /// Likewise for the unsigned result.
        const NO_UNSIGNED_WRAP = 2;
        /// No other parameter of the function points into the object that this one points into.
        const NO_ALIAS = 4;
        /// The program allows this float operation to be reordered or approximated.
        const FAST_MATH = 8;
        /// A store of a whole vector that will not be read soon, and so may bypass the caches if it is aligned.
        const STREAMING = 16;
        /// A load from global memory that nothing writes while the kernel runs.
        const INVARIANT = 32;
        /// The operand of an estimate is not subnormal.
        const NORMAL_OPERAND = 64;
        /// The program does not ask that this division be correctly rounded.
        const LOOSE = 128;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: Args,
    pub span: Span,
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self { op, ty, flags: Flags::empty(), args: Args::from_slice(args), span: Span::default() }
    }
}

/// A way to a block, with the values for its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub to: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self { to, args: Args::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self::new(to, &[])
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the one-lane condition is true. Both edges may lead to the same block.
    Branch(Value, [Edge; 2]),
    Return(Args),
    /// Not meant to be reached; if it is, the function returns any values. A new block ends like this.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.to)
    }

    /// Every value that it reads, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let own = match self {
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Unreachable => &[],
        };
        own.iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (own, edges): (&mut [Value], &mut [Edge]) = match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Self::Return(values) => (values, &mut []),
            Self::Unreachable => (&mut [], &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The place of the terminator.
    pub span: Span,
    /// The program says that this block rarely runs.
    pub cold: bool,
    /// The most copies that the program asks for of the loop that this block heads. One keeps it a loop.
    pub unroll: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlotData {
    /// The variable's name in the source, or empty.
    pub name: Box<str>,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    #[default]
    Free,
    Always,
    /// Stays a call wherever the device can make one.
    Never,
}

/// A function, or the declaration of one. No function may reach itself through calls.
///
/// Blocks and values are never freed one by one: a block counts if the entry reaches it, and a value if such a block
/// lists it or uses it. No edge leads to the entry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub returns: Vec<Type>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub lists: PrimaryMap<List, Box<[u64]>>,
    #[serde(skip)]
    constants: Constants,
}

/// Finds the value of a constant again. It indexes values lazily, so that deserialising need not.
#[derive(Clone, Debug, Default)]
struct Constants {
    known: FxHashMap<(Op, Type), Value>,
    lists: FxHashMap<Box<[u64]>, List>,
    indexed: bool,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A function with an empty entry block. Under [`Linkage::Import`] it stays so, as a declaration.
    pub fn new(name: impl Into<String>, linkage: Linkage, params: &[Type], returns: &[Type]) -> Self {
        let mut function = Self {
            name: name.into(),
            linkage,
            inlining: Inlining::Free,
            returns: returns.to_vec(),
            blocks: PrimaryMap::new(),
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            lists: PrimaryMap::new(),
            constants: Constants::default(),
        };
        function.add_block();
        for &ty in params {
            function.add_param(Self::ENTRY, ty);
        }
        function
    }

    pub fn params(&self) -> &[Value] {
        &self[Self::ENTRY].params
    }

    pub fn param_types(&self) -> Vec<Type> {
        self.params().iter().map(|&param| self[param].ty).collect()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a parameter to `block`. The caller gives the edges that lead there their new argument.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::Param, ty, &[]));
        self[block].params.push(param);
        param
    }

    pub fn add_slot(&mut self, name: &str, size: u64, align: u32) -> Slot {
        self.slots.push(SlotData { name: name.into(), size, align })
    }

    /// Adds an instruction to the end of `block`.
    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.values.push(inst);
        self[block].insts.push(value);
        value
    }

    /// The one value of an operation that [`Op::is_constant`].
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_constant());
        self.index_constants();
        *self.constants.known.entry((op, ty)).or_insert_with(|| self.values.push(Inst::new(op, ty, &[])))
    }

    /// The constant with the low bits of `bits` in every lane.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.constant(Op::Const(bits & ty.ones()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constant(Op::Undef, ty)
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.constant(Op::Slot(slot), Type::ptr(Space::Private))
    }

    /// The one list with these numbers.
    pub fn list(&mut self, numbers: &[u64]) -> List {
        self.index_constants();
        if let Some(&list) = self.constants.lists.get(numbers) {
            return list;
        }
        let list = self.lists.push(numbers.into());
        self.constants.lists.insert(numbers.into(), list);
        list
    }

    /// The bits of `value`, if it is an [`Op::Const`].
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Changes the operations of all values, as renumbering functions or globals does.
    pub fn map_ops(&mut self, mut change: impl FnMut(Op) -> Op) {
        self.values.values_mut().for_each(|inst| inst.op = change(inst.op));
        self.constants = Constants::default();
    }

    /// Makes every use of the instruction or parameter `old` mean `new`. The caller removes a parameter's arguments.
    pub fn replace(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old && !self[old].op.is_constant());
        let inst = &mut self[old];
        (inst.op, inst.args) = (Op::Alias, Args::from_slice(&[new]));
    }

    /// What `value` stands for after [`Self::replace`].
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Alias {
            value = self[value].args[0];
        }
        value
    }

    /// Rewrites every use of a replaced value, and drops replaced instructions from their blocks.
    pub fn resolve_aliases(&mut self) {
        let mut meaning: Vec<Value> = self.values.keys().collect();
        for value in self.values.keys() {
            let end = self.resolve(value);
            meaning[value.0 as usize] = end;
            let mut at = value;
            while at != end {
                at = std::mem::replace(&mut self[at].args[0], end);
            }
        }
        let resolve = |value: &mut Value| *value = meaning[value.0 as usize];
        self.values.values_mut().flat_map(|inst| &mut inst.args).for_each(resolve);
        for block in self.blocks.values_mut() {
            block.insts.retain(|&value| meaning[value.0 as usize] == value);
            block.terminator.uses_mut().for_each(resolve);
        }
    }

    /// The instructions of the blocks that the entry reaches, definitions before their uses.
    pub fn reachable_insts(&self) -> impl Iterator<Item = Value> + '_ {
        crate::cfg::reverse_postorder(self).into_iter().flat_map(|block| self[block].insts.iter().copied())
    }

    fn index_constants(&mut self) {
        if !std::mem::replace(&mut self.constants.indexed, true) {
            let constants = self.values.iter().filter(|(_, inst)| inst.op.is_constant());
            self.constants.known = constants.map(|(value, inst)| ((inst.op, inst.ty), value)).collect();
            self.constants.lists = self.lists.iter().map(|(list, numbers)| (numbers.clone(), list)).collect();
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
