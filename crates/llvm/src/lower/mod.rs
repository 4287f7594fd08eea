//! The one lowering from IR to LLVM.
//!
//! Vectors are split into registers here, and not left to LLVM, which would pack the conditions of several registers
//! into one and unpack them at every use.

mod arithmetic;
mod atomics;
mod casts;
mod division;
mod function;
mod gather;
mod lanes;
mod masks;
mod memory;
mod ptx;
mod registers;
mod warps;

use std::cell::Cell;

use smallvec::SmallVec;
use weft_ir::{FuncId, GlobalId, Linkage, Module, SecondaryMap, Space, Type};

use crate::Error;
use crate::builder::{Builder, Label, Node};
use crate::target::Target;
use registers::Parts;

/// A function that is called from outside. That of a GPU has the most threads in a block.
pub type Entry = (FuncId, Option<u32>);

pub fn module(module: &Module, entries: &[Entry], target: Target) -> Result<Builder, Error> {
    let builder = Builder::new();
    let mut symbols =
        Symbols { module, entries, functions: SecondaryMap::new(), globals: SecondaryMap::new(), pending: Vec::new() };
    let emitter = Emitter { b: &builder, target, frame: Cell::new(None), scratch: Cell::new([None; 2]) };
    entries.iter().try_for_each(|&(entry, _)| symbols.function(&emitter, entry).map(drop))?;
    while let Some((id, node)) = symbols.pending.pop() {
        function::lower(&emitter, &mut symbols, &module.functions[id], node)?;
    }
    Ok(builder)
}

/// The name of a function in the output. It differs from every other function's, the C library's included.
pub fn symbol(module: &Module, id: FuncId) -> String {
    format!("{id}_{}", module.functions[id].name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// The functions and variables that have been named so far.
struct Symbols<'m> {
    module: &'m Module,
    entries: &'m [Entry],
    functions: SecondaryMap<FuncId, Option<Node>>,
    globals: SecondaryMap<GlobalId, Option<Node>>,
    /// Functions that are declared and not yet lowered.
    pending: Vec<(FuncId, Node)>,
}

impl Symbols<'_> {
    fn function(&mut self, emitter: &Emitter, id: FuncId) -> Result<Node, Error> {
        if let Some(node) = self.functions[id] {
            return Ok(node);
        }
        let function = &self.module.functions[id];
        if function.linkage == Linkage::Import {
            return Err(Error::Unsupported(format!("a call to the undefined function `{}`", function.name)));
        }
        let flatten = |types: &[Type]| types.iter().flat_map(|&ty| emitter.part_types(ty)).collect::<Vec<_>>();
        let name = symbol(self.module, id);
        let result = emitter.b.returned(&flatten(&function.returns));
        let node = emitter.b.function(&name, &flatten(&function.param_types()), result);
        match self.entries.iter().find(|entry| entry.0 == id) {
            None => emitter.b.make_internal(node),
            Some(&(_, Some(most_threads))) => emitter.b.make_kernel(node, most_threads),
            Some(_) => {}
        }
        // Only with a frame pointer can LLVM align the stack, without which spilled registers straddle cache lines.
        if emitter.target.register_bits() > 128 && function.values.values().any(|inst| inst.ty.bytes() > 16) {
            emitter.b.add_attribute(node, "frame-pointer", "all");
        }
        self.functions[id] = Some(node);
        self.pending.push((id, node));
        Ok(node)
    }

    fn global(&mut self, emitter: &Emitter, id: GlobalId) -> Result<Node, Error> {
        let (global, b, is_ptx) = (&self.module.globals[id], emitter.b, emitter.target.is_ptx());
        if is_ptx && global.space == Space::Local {
            let memory = || b.sized_at_launch(ptx::address_space(Space::Local).0, global.align);
            return Ok(emitter.relabel(*self.globals[id].get_or_insert_with(memory), Space::Generic));
        }
        if global.space != Space::Constant || !global.relocations.is_empty() || global.linkage == Linkage::Import {
            return Err(Error::Unsupported(format!("the address of `{}`", global.name)));
        }
        let data = *self.globals[id].get_or_insert_with(|| {
            let mut bytes = global.data.clone();
            bytes.resize(global.size.max(1) as usize, 0);
            b.data(&bytes, global.align, if is_ptx { ptx::address_space(Space::Global).0 } else { 0 })
        });
        Ok(emitter.relabel(data, Space::Generic))
    }
}

/// Appends the instructions for one operation at a time to the function that is being lowered.
struct Emitter<'b> {
    b: &'b Builder,
    target: Target,
    /// The block that holds the function's stack allocations.
    frame: Cell<Option<Label>>,
    scratch: Cell<[Option<Node>; 2]>,
}

impl Emitter<'_> {
    /// The alignment of vectors on the stack.
    const STACK_ALIGN: u32 = 64;

    /// Starts a function whose first block is `start`.
    fn enter(&self, frame: Label, start: Label) {
        self.frame.set(Some(frame));
        self.scratch.set([None; 2]);
        self.b.go_to(frame);
        self.b.jump(start);
        self.b.go_to(start);
    }

    fn stack(&self, size: u64, align: u32) -> Node {
        self.b.append_to(self.frame.get().expect("a function has been entered"), || {
            let area = self.b.alloca(size, align);
            if self.target.is_ptx() { self.translate(area, Space::Generic, Space::Private) } else { area }
        })
    }

    /// One of two areas of a register's size, which any operation may overwrite.
    fn scratch(&self, index: usize) -> Node {
        let mut areas = self.scratch.get();
        let size = self.target.register_bits() / 8;
        let area = *areas[index].get_or_insert_with(|| self.stack(size.into(), size));
        self.scratch.set(areas);
        area
    }

    /// The results of `usual` if `condition` holds, and otherwise those of `rare`.
    fn either(&self, condition: Node, usual: impl FnOnce() -> Parts, rare: impl FnOnce() -> Parts) -> Parts {
        let b = self.b;
        let [join, otherwise, then] = [(); 3].map(|()| b.next_label());
        b.branch(condition, [then, otherwise], Some(true));
        let finish = |parts: Parts| {
            b.jump(join);
            (parts, b.label())
        };
        b.go_to(then);
        let usual = finish(usual());
        b.go_to(otherwise);
        let rare = finish(rare());
        b.go_to(join);
        let merged: Parts = usual.0.iter().map(|part| b.phi(part.ty())).collect();
        for (parts, from) in [usual, rare] {
            merged.iter().zip(parts).for_each(|(phi, part)| phi.add_incoming(part, from));
        }
        merged
    }

    /// Runs `body` on `first`, and again on what it gives until it also gives true. Gives its last operand.
    fn repeat(&self, first: Node, body: impl FnOnce(Node) -> (Node, Node)) -> Node {
        let b = self.b;
        let (before, after, head) = (b.label(), b.next_label(), b.next_label());
        b.jump(head);
        b.go_to(head);
        let state = b.phi(first.ty());
        state.add_incoming(first, before);
        let (next, done) = body(state);
        state.add_incoming(next, b.label());
        b.branch(done, [after, head], None);
        b.go_to(after);
        state
    }
}

/// The result of an operation that has none.
fn nothing() -> Parts {
    SmallVec::new()
}
