//! Joins the pointers that may point into the same object, to learn what a kernel does to each object.

use rustc_hash::FxHashMap;
use weft_ir::cfg::reverse_postorder;
use weft_ir::{AtomicOp, CastOp, FuncId, Function, GlobalId, Module, Op, Service, Space, Terminator, Type, Value};

use crate::sites::Usage;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pointer {
    Value(FuncId, Value),
    Global(GlobalId),
    Result(FuncId, usize),
    /// Any that is found in memory or made from an integer, in this space.
    Found(Space),
}

impl Pointer {
    pub fn of(function: &Function, id: FuncId, value: Value) -> Self {
        match function[value].op {
            Op::Global(global) => Self::Global(global),
            _ => Self::Value(id, value),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Class {
    pub usage: Usage,
    /// Some pointer to its objects cannot be traced to them.
    pub is_lost: bool,
    /// It holds the arguments of `printf`.
    pub is_printed: bool,
}

impl Class {
    const NONE: Self = Self { usage: Usage::NONE, is_lost: false, is_printed: false };

    fn and(self, other: Self) -> Self {
        let (is_lost, is_printed) = (self.is_lost || other.is_lost, self.is_printed || other.is_printed);
        Self { usage: self.usage.and(other.usage), is_lost, is_printed }
    }
}

#[derive(Default)]
pub struct Classes {
    nodes: FxHashMap<Pointer, usize>,
    parents: Vec<usize>,
    classes: Vec<Class>,
    /// The pointers that are stored or turned into integers, with their spaces.
    escaping: Vec<(Pointer, Space)>,
}

impl Classes {
    /// Looks at the functions `own`, which call no other function that takes a pointer into an object.
    pub fn new(module: &Module, own: &[FuncId]) -> Self {
        let mut all = Self::default();
        own.iter().for_each(|&id| all.add(module, id, own));
        let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
        let found: Vec<_> = spaces.into_iter().filter(|&it| all.nodes.contains_key(&Pointer::Found(it))).collect();
        for (pointer, space) in std::mem::take(&mut all.escaping) {
            let may_be = |&&other: &&Space| other == space || [other, space].contains(&Space::Generic);
            found.iter().filter(may_be).for_each(|&other| all.join(pointer, Pointer::Found(other)));
        }
        found.into_iter().for_each(|space| all.change(Pointer::Found(space), Class { is_lost: true, ..Class::NONE }));
        all
    }

    pub fn of(&mut self, pointer: Pointer) -> Class {
        let root = self.root(pointer);
        self.classes[root]
    }

    fn root(&mut self, pointer: Pointer) -> usize {
        let mut node = *self.nodes.entry(pointer).or_insert_with(|| {
            self.parents.push(self.classes.len());
            self.classes.push(Class::NONE);
            self.classes.len() - 1
        });
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn change(&mut self, pointer: Pointer, more: Class) {
        let root = self.root(pointer);
        self.classes[root] = self.classes[root].and(more);
    }

    fn join(&mut self, a: Pointer, b: Pointer) {
        let root = self.root(a);
        self.change(b, self.classes[root]);
        self.parents[root] = self.root(b);
    }

    fn add(&mut self, module: &Module, id: FuncId, own: &[FuncId]) {
        let function = &module.functions[id];
        let of = |value: Value| Pointer::of(function, id, value);
        // Null stands in many places, and joins none of them.
        let points =
            |value: Value| function[value].ty.is_ptr() && !matches!(function[value].op, Op::Const(_) | Op::Undef);
        for block in reverse_postorder(function) {
            for &value in &function[block].insts {
                let (inst, args) = (&function[value], &function[value].args);
                let pointers = args.iter().copied().filter(|&arg| points(arg));
                match inst.op {
                    Op::PtrAdd | Op::Select | Op::Cast(CastOp::Space) => {
                        pointers.for_each(|arg| self.join(of(value), of(arg)));
                    }
                    Op::Call(callee) if own.contains(&callee) => {
                        for (&arg, &param) in args.iter().zip(module.functions[callee].params()) {
                            points(arg).then(|| self.join(of(arg), Pointer::Value(callee, param)));
                        }
                    }
                    Op::Result(index)
                        if inst.ty.is_ptr()
                            && let Op::Call(callee) = function[args[0]].op
                            && own.contains(&callee) =>
                    {
                        self.join(of(value), Pointer::Result(callee, index as usize));
                    }
                    Op::Service(service) => {
                        let class = Class {
                            is_printed: service == Service::Printf,
                            is_lost: service != Service::Printf,
                            ..Class::NONE
                        };
                        pointers.for_each(|arg| self.change(of(arg), class));
                    }
                    Op::ICmp(_) | Op::InSpace(_) | Op::Prefetch | Op::Call(_) => {}
                    _ => {
                        let usage = usage(function, value);
                        usage.inspect(|&usage| self.change(of(args[0]), Class { usage, ..Class::NONE }));
                        for &arg in args[usize::from(usage.is_some())..].iter().filter(|&&arg| points(arg)) {
                            self.escaping.extend(function[arg].ty.space().map(|space| (of(arg), space)));
                        }
                        inst.ty.space().inspect(|&space| self.join(of(value), Pointer::Found(space)));
                    }
                }
            }
            let terminator = &function[block].terminator;
            for edge in terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function[edge.to].params) {
                    points(arg).then(|| self.join(of(arg), of(param)));
                }
            }
            if let Terminator::Return(values) = terminator {
                for (index, &value) in values.iter().enumerate().filter(|&(_, &value)| points(value)) {
                    self.join(of(value), Pointer::Result(id, index));
                }
            }
        }
        // The on-device queue reads and writes through the pointers among its words, and blocks through their captures.
        if function.values.values().any(|inst| inst.op == Op::Service(Service::DeviceQueue)) {
            self.root(Pointer::Found(Space::Private));
        }
    }
}

/// The type that an instruction moves to or from memory, and its alignment.
pub fn accessed(function: &Function, value: Value) -> Option<(Type, u16)> {
    let inst = &function[value];
    let ty = inst.args.get(1).map_or(inst.ty, |&operand| function[operand].ty);
    match inst.op {
        Op::Load(memory) | Op::Store(memory) => Some((ty, memory.align)),
        Op::Atomic(..) => Some((ty, ty.bytes() as u16)),
        _ => None,
    }
}

fn usage(function: &Function, value: Value) -> Option<Usage> {
    let (ty, align) = accessed(function, value)?;
    let op = function[value].op;
    let (reads, writes) = (!matches!(op, Op::Store(_)), !matches!(op, Op::Load(_) | Op::Atomic(AtomicOp::Load, _)));
    Some(Usage { reads, writes, grain: ty.bytes().min(align.into()) as u8, align })
}
