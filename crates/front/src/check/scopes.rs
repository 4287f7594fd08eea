//! What each name means at the current point.

use rustc_hash::FxHashMap;
use weft_preprocess::{Loc, Symbol};

use crate::records::Record;
use crate::tree::{Function, Variable};
use crate::types::{Qualified, Scalar};

#[derive(Clone, Copy, Default)]
pub enum Meaning<'a> {
    /// The predefined names have not been searched for it yet.
    #[default]
    Unasked,
    Nothing,
    Type(&'a Qualified<'a>),
    Variable(&'a Variable<'a>),
    Constant(u64, Scalar),
    /// The program's own overloads.
    Functions(&'a [&'a Function<'a>]),
    /// Its lack was reported.
    Error,
}

#[derive(Clone, Copy)]
pub enum Tag<'a> {
    Record(&'a Record<'a>),
    Enum(Qualified<'a>),
}

#[derive(Clone, Copy, Default)]
struct Binding<'a> {
    meaning: Meaning<'a>,
    depth: u32,
    loc: Loc,
}

enum Shadowed<'a> {
    Name(Symbol, Binding<'a>),
    Tag(Symbol, Option<(Tag<'a>, u32)>),
}

pub struct Scopes<'a> {
    names: Vec<Binding<'a>>,
    tags: FxHashMap<Symbol, (Tag<'a>, u32)>,
    shadowed: Vec<Shadowed<'a>>,
    /// The length of `shadowed` at the start of each open scope within the file's.
    starts: Vec<usize>,
}

impl<'a> Scopes<'a> {
    pub fn new(symbols: usize) -> Self {
        let (tags, shadowed, starts) = Default::default();
        Self { names: vec![Binding::default(); symbols], tags, shadowed, starts }
    }

    /// The file's scope has depth 1, and predefined names lie outside it.
    pub fn depth(&self) -> u32 {
        self.starts.len() as u32 + 1
    }

    pub fn open(&mut self) {
        self.starts.push(self.shadowed.len());
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().expect("a scope is open");
        for shadowed in self.shadowed.drain(start..).rev() {
            match shadowed {
                Shadowed::Name(name, binding) => self.names[name.index()] = binding,
                Shadowed::Tag(name, Some(tag)) => _ = self.tags.insert(name, tag),
                Shadowed::Tag(name, None) => _ = self.tags.remove(&name),
            }
        }
    }

    pub fn meaning(&self, name: Symbol) -> Meaning<'a> {
        self.names[name.index()].meaning
    }

    /// What the innermost scope itself has under `name`, and where that was declared.
    pub fn own(&self, name: Symbol) -> Option<(Meaning<'a>, Loc)> {
        let binding = self.names[name.index()];
        (binding.depth == self.depth()).then_some((binding.meaning, binding.loc))
    }

    pub fn bind(&mut self, name: Symbol, meaning: Meaning<'a>, loc: Loc) {
        let binding = Binding { meaning, depth: self.depth(), loc };
        self.shadowed.push(Shadowed::Name(name, std::mem::replace(&mut self.names[name.index()], binding)));
    }

    /// Gives a meaning to a name that no scope declares.
    pub fn predefine(&mut self, name: Symbol, meaning: Meaning<'a>) {
        self.names[name.index()].meaning = meaning;
    }

    pub fn declared(&self) -> impl Iterator<Item = Symbol> {
        self.names
            .iter()
            .enumerate()
            .filter(|(_, binding)| binding.depth > 0)
            .map(|(index, _)| Symbol::from_index(index))
    }

    /// The tag, and whether the innermost scope itself declares it.
    pub fn tag(&self, name: Symbol) -> Option<(Tag<'a>, bool)> {
        self.tags.get(&name).map(|&(tag, depth)| (tag, depth == self.depth()))
    }

    pub fn bind_tag(&mut self, name: Symbol, tag: Tag<'a>) {
        let old = self.tags.insert(name, (tag, self.depth()));
        self.shadowed.push(Shadowed::Tag(name, old));
    }
}
