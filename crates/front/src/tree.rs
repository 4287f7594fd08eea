//! The typed tree. Every conversion is explicit in it, and every name is resolved.

use std::cell::Cell;

use weft_ir::{BinaryOp, FuncId, GlobalId, Inlining, IntCond, KernelAttributes, Op, Space};
use weft_preprocess::Loc;

use crate::library::Shape;
use crate::types::{Qualified, Quals, Signature, Type};

pub type Ex<'a> = &'a Expr<'a>;

pub struct Expr<'a> {
    pub kind: Kind<'a>,
    pub ty: Type<'a>,
    /// The qualifiers of the object that it designates, if it is an lvalue. Using an lvalue as a value reads it.
    pub object: Option<Quals>,
    pub loc: Loc,
    pub reach: Reach,
    /// About how many operations it takes, up to the largest `u8`.
    pub cost: u8,
}

/// The most that evaluating an expression involves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Constants,
    /// The function's own variables, which are always safe to read.
    Variables,
    Memory,
    Effects,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// These bits in every lane.
    Literal(u64),
    String(&'a StringLiteral<'a>),
    Variable(&'a Variable<'a>),
    /// A compound literal: a nameless variable that is initialised here.
    Compound(&'a Variable<'a>, &'a Init<'a>),
    /// The name of a function, which only a call can use.
    Callee(&'a str, &'a [&'a Function<'a>]),
    Block(&'a Function<'a>),
    /// The address of the name of a kernel that runs this block.
    KernelName(&'a Function<'a>),

    Deref(Ex<'a>),
    /// An element of an array, whose address does not escape this way. The index is a `long`.
    Element(Ex<'a>, Ex<'a>),
    Member(Ex<'a>, u64),
    /// These lanes of a vector. One that lies past its end is undefined.
    Swizzle(Ex<'a>, &'a [u8]),
    /// The lane of a vector with this `int` index.
    Lane(Ex<'a>, Ex<'a>),
    Address(Ex<'a>),

    /// The value as the expression's type, which may be `void`.
    Convert(Ex<'a>),
    /// The bits as the expression's type.
    Reinterpret(Ex<'a>),
    /// A vector with the lanes of all the parts.
    Compose(&'a [Ex<'a>]),
    Negate(Ex<'a>),
    /// Both operands have the expression's type.
    Binary(BinaryOp, Ex<'a>, Ex<'a>),
    /// The signed conditions stand for all types. Both operands have the same one.
    Compare(IntCond, Ex<'a>, Ex<'a>),
    /// The operand is a `bool`, as are those of the next two.
    Not(Ex<'a>),
    And(Ex<'a>, Ex<'a>),
    Or(Ex<'a>, Ex<'a>),
    /// A pointer moved by a `long` number of steps of this many bytes.
    Offset(Ex<'a>, Ex<'a>, i64),
    /// Evaluates one of two operands, by a `bool`.
    Conditional(Ex<'a>, Ex<'a>, Ex<'a>),
    /// An operation of the IR on each lane. Comparisons and other conditions have the type `bool`.
    Op(Op, &'a [Ex<'a>]),
    /// Evaluates both operands, and picks each lane by the sign of the condition's.
    Select(Ex<'a>, Ex<'a>, Ex<'a>),
    /// The value is likely to be true, or false.
    Expect(Ex<'a>, bool),
    Comma(Ex<'a>, Ex<'a>),
    /// Stores the second operand in the first.
    Assign(Ex<'a>, Ex<'a>),
    /// An assignment whose value reads the target. The result is the old value if the flag is set.
    Update(Ex<'a>, Ex<'a>, bool),
    /// What the target of the innermost enclosing [`Kind::Update`] holds.
    Target,
    /// A block's function takes the block as its first argument.
    Call(&'a Function<'a>, &'a [Ex<'a>]),
    /// One call of a scalar built-in for each lane of the result, or of the arguments if there is no result.
    CallEach(&'a Function<'a>, &'a [Ex<'a>], u8),
    /// A pointer to private memory that holds the lanes of these values, eight bytes each.
    Words(&'a [Ex<'a>]),
    Statements(&'a [Stmt<'a>], Option<Ex<'a>>),
}

impl<'a> Expr<'a> {
    pub fn new(kind: Kind<'a>, ty: Type<'a>, object: Option<Quals>, loc: Loc) -> Self {
        const SLOW: u8 = 16;
        let over = |reach: Reach, cost: u8, operands: &[Ex]| {
            let add = |(reach, cost): (Reach, u8), e: &Ex| (reach.max(e.reach), cost.saturating_add(e.cost));
            operands.iter().fold((reach, cost), add)
        };
        let (reach, cost) = match kind {
            // Nothing that holds an invalid part may be evaluated.
            _ if ty.is_error() => (Reach::Effects, 0),
            Kind::Literal(_) => (Reach::Constants, 0),
            Kind::Variable(variable) if variable.known.get().is_some() => (Reach::Constants, 0),
            Kind::Variable(variable) if variable.global.is_none() => (Reach::Variables, 0),
            Kind::Variable(_) | Kind::String(_) | Kind::Callee(..) | Kind::Target => (Reach::Memory, 1),
            Kind::KernelName(_) => (Reach::Effects, 1),
            Kind::Compound(_, init) => (init.reach().max(Reach::Memory), u8::MAX),
            Kind::Deref(a) => over(Reach::Memory, 1, &[a]),
            Kind::Element(a, b) | Kind::Lane(a, b) => over(Reach::Memory, 2, &[a, b]),
            Kind::Member(a, _) | Kind::Swizzle(a, _) | Kind::Expect(a, _) => (a.reach, a.cost),
            Kind::Convert(a) | Kind::Reinterpret(a) => (a.reach, a.cost),
            Kind::Address(a) => over(Reach::Variables, 0, &[a]),
            Kind::Compose(parts) => over(Reach::Constants, 0, parts),
            Kind::Negate(a) | Kind::Not(a) => over(Reach::Constants, 1, &[a]),
            Kind::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem | BinaryOp::FDiv, a, b)
                if b.reach != Reach::Constants =>
            {
                over(Reach::Constants, SLOW, &[a, b])
            }
            Kind::Binary(_, a, b) | Kind::Compare(_, a, b) | Kind::Offset(a, b, _) | Kind::Comma(a, b) => {
                over(Reach::Constants, 1, &[a, b])
            }
            Kind::And(a, b) | Kind::Or(a, b) => over(Reach::Constants, 1, &[a, b]),
            Kind::Conditional(a, b, c) | Kind::Select(a, b, c) => over(Reach::Constants, 1, &[a, b, c]),
            Kind::Op(op, args) => over(if op.is_pure() { Reach::Variables } else { Reach::Effects }, 1, args),
            Kind::Assign(a, b) | Kind::Update(a, b, _) => over(Reach::Effects, 1, &[a, b]),
            Kind::Call(function, args) | Kind::CallEach(function, args, _) if function.traits.get().is_builtin => {
                over(Reach::Effects, 2, args)
            }
            Kind::Call(..) | Kind::CallEach(..) | Kind::Block(_) | Kind::Words(_) | Kind::Statements(..) => {
                (Reach::Effects, u8::MAX)
            }
        };
        Self { kind, ty, object, loc, reach, cost }
    }

    /// Whether evaluating it needlessly is better than branching around it.
    pub fn is_cheap(&self) -> bool {
        self.reach <= Reach::Variables && self.cost < 16 && self.ty.lane().is_some()
    }

    /// Whether it may be lowered twice. One that defines a label or a variable never is.
    pub fn is_small(&self) -> bool {
        self.cost < 24
    }

    /// The variable that this lvalue is, or is a part of.
    pub fn root(&'a self) -> Option<&'a Variable<'a>> {
        let mut part = self;
        loop {
            match part.kind {
                Kind::Variable(variable) | Kind::Compound(variable, _) => return Some(variable),
                Kind::Element(whole, _) | Kind::Member(whole, _) | Kind::Swizzle(whole, _) | Kind::Lane(whole, _) => {
                    part = whole;
                }
                _ => return None,
            }
        }
    }
}

pub struct StringLiteral<'a> {
    /// With the final zero.
    pub bytes: &'a [u8],
    pub global: Cell<Option<GlobalId>>,
}

/// An initialiser, flattened to the values that it gives at each byte offset. Later ones override earlier ones.
pub struct Init<'a> {
    pub items: &'a [(u64, Ex<'a>)],
    /// Whether the items leave nothing to be zeroed.
    pub is_complete: bool,
}

impl Init<'_> {
    pub fn reach(&self) -> Reach {
        self.items.iter().map(|(_, value)| value.reach).max().unwrap_or(Reach::Constants)
    }
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub loc: Loc,
    /// It has an address space. An array may get its length after its declaration.
    pub ty: Cell<Qualified<'a>>,
    pub align: u32,
    /// Where it lives, unless it is private.
    pub global: Option<GlobalId>,
    /// Distinguishes it from all others in the unit.
    pub number: u32,
    /// How many functions and blocks enclose it.
    pub level: u32,
    pub is_address_taken: Cell<bool>,
    /// Whether it is assigned after its initialisation.
    pub is_written: Cell<bool>,
    pub is_initialised: Cell<bool>,
    /// The lanes of its value, if that is a constant and cannot change.
    pub known: Cell<Option<&'a [u64]>>,
    /// The block that a block variable stands for.
    pub block: Cell<Option<&'a Function<'a>>>,
}

impl Variable<'_> {
    pub fn space(&self) -> Space {
        self.ty.get().quals.space()
    }
}

/// What the declarations of a function have said about it so far.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub is_kernel: bool,
    pub is_static: bool,
    /// Other units may define it too.
    pub is_inline: bool,
    /// Some declaration is `extern` or not `inline`, so that other units may count on this definition.
    pub is_wanted_outside: bool,
    pub is_overloadable: bool,
    pub is_builtin: bool,
    pub is_block: bool,
    pub inlining: Inlining,
    pub shape: Shape,
    /// The first version of OpenCL C that has this built-in, such as 200.
    pub since: u32,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub loc: Cell<Loc>,
    pub signature: Cell<&'a Signature<'a>>,
    pub traits: Cell<Traits>,
    pub hints: Cell<KernelHints<'a>>,
    pub body: Cell<Option<&'a Body<'a>>>,
    pub id: Cell<Option<FuncId>>,
}

impl<'a> Function<'a> {
    pub fn new(name: &'a str, loc: Loc, signature: &'a Signature<'a>, traits: Traits) -> Self {
        let (hints, body, id) = Default::default();
        Self { name, loc: Cell::new(loc), signature: Cell::new(signature), traits: Cell::new(traits), hints, body, id }
    }

    /// Its name in the IR.
    pub fn symbol(&self) -> String {
        let traits = self.traits.get();
        match traits.is_overloadable && !traits.is_kernel {
            true => format!("{}{}", self.name, self.signature.get()),
            false => self.name.into(),
        }
    }
}

/// The attributes that only kernels have.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct KernelHints<'a> {
    pub required_group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub vector_type: Option<Type<'a>>,
    pub required_sub_group_size: Option<u32>,
}

impl KernelHints<'_> {
    pub fn or(self, other: Self) -> Self {
        Self {
            required_group_size: self.required_group_size.or(other.required_group_size),
            group_size_hint: self.group_size_hint.or(other.group_size_hint),
            vector_type: self.vector_type.or(other.vector_type),
            required_sub_group_size: self.required_sub_group_size.or(other.required_sub_group_size),
        }
    }

    pub fn attributes(self, non_uniform_groups: bool) -> KernelAttributes {
        let sizes = |name: &str, sizes: Option<[u32; 3]>| sizes.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
        let words = [
            self.vector_type.map(|ty| format!("vec_type_hint({ty})")),
            sizes("work_group_size_hint", self.group_size_hint),
            sizes("reqd_work_group_size", self.required_group_size),
            self.required_sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
        ];
        KernelAttributes {
            required_group_size: self.required_group_size,
            required_sub_group_size: self.required_sub_group_size,
            non_uniform_groups,
            text: words.into_iter().flatten().collect::<Vec<_>>().join(" "),
            ..KernelAttributes::default()
        }
    }
}

pub struct Body<'a> {
    pub params: &'a [&'a Variable<'a>],
    pub statements: &'a [Stmt<'a>],
    /// The functions that it calls, apart from built-ins.
    pub calls: &'a [(&'a Function<'a>, Loc)],
    pub captures: Captures<'a>,
}

/// The copies that a block holds of outer variables, each at its offset.
#[derive(Clone, Copy)]
pub struct Captures<'a> {
    pub variables: &'a [(&'a Variable<'a>, u64)],
    pub size: u64,
    pub align: u32,
}

/// A place to jump to. `break`, `continue` and `case` have theirs too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Copy)]
pub enum Stmt<'a> {
    Expr(Ex<'a>),
    Declare(&'a Variable<'a>, Option<&'a Init<'a>>),
    If(&'a If<'a>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(Label),
    Goto(Label, Loc),
    Return(Option<Ex<'a>>, Loc),
}

/// A whole chain of `if` and `else if`.
pub struct If<'a> {
    pub arms: &'a [(Ex<'a>, &'a [Stmt<'a>])],
    pub otherwise: &'a [Stmt<'a>],
    /// Whether a jump can enter an arm whose condition is false.
    pub has_labels: bool,
}

pub struct Loop<'a> {
    pub test: Option<Ex<'a>>,
    pub tests_first: bool,
    pub body: &'a [Stmt<'a>],
    pub step: Option<Ex<'a>>,
    pub next: Label,
    pub exit: Label,
    /// See [`weft_ir::BlockData::unroll`].
    pub unroll: Option<u32>,
}

pub struct Switch<'a> {
    pub value: Ex<'a>,
    pub cases: &'a [(u64, Label)],
    pub default: Label,
    pub body: &'a [Stmt<'a>],
    pub exit: Label,
}
