//! Rewrites a kernel so that it checks itself. This comes before any optimisation, which could hide a fault or move it.

mod accesses;
mod builtins;
mod calls;
mod classes;
mod function;
mod guards;
mod images;
mod prologue;
mod provenance;
mod unset;

use rustc_hash::FxHashMap;
use weft_ir::{
    AtomicOp, FuncId, Function, GlobalId, KernelParam, Linkage, Module, Op, Ordering, ParamKind, Qualifiers, Scope,
    SecondaryMap, Space, Span,
};

use crate::sites::{Action, Home, Meeting, Object, Releases, Site, Tables, Usage};
use builtins::Treatment;
use classes::{Classes, Pointer};
use guards::Guards;
pub use images::sizes as image_sizes;

/// What the functions of a kernel share while they are rewritten.
struct Shared<'m> {
    module: &'m mut Module,
    treatments: SecondaryMap<FuncId, Option<Treatment>>,
    classes: Classes,
    guards: Guards,
    tables: Tables,
    known_sites: FxHashMap<Site, usize>,
    /// The object of each variable of the module.
    globals: SecondaryMap<GlobalId, usize>,
    /// How many results each of the user's functions had before their companions.
    own_results: SecondaryMap<FuncId, usize>,
}

pub fn instrument(module: &mut Module, sub_group_size: u32, address: impl Fn(GlobalId) -> Option<u64>) -> Tables {
    let treatments = builtins::treatments(module);
    let own = builtins::expand(module, &treatments);
    let ids: Vec<_> = own.iter().map(|function| function.id).collect();
    let mut classes = Classes::new(module, &ids);
    let found = [Space::Global, Space::Generic].map(|space| classes.of(Pointer::Found(space)).usage);
    let nothing = Object { name: "".into(), space: Space::Global, home: Home::Variable(0), usage: Usage::NONE };
    let tables = Tables {
        sites: vec![Site { span: Span::default(), action: Action::Enter }],
        objects: vec![nothing.clone(), nothing.clone(), Object { home: Home::Variable(u64::MAX), ..nothing }],
        params: module.kernels[0].params.len(),
        found: found[0].and(found[1]),
        releases: releases(module, &ids, &treatments),
        sub_group_size,
    };
    let (guards, (known_sites, globals, own_results)) = (Guards::new(module), Default::default());
    let mut shared = Shared { module, treatments, classes, guards, tables, known_sites, globals, own_results };
    for id in shared.module.globals.keys() {
        let global = &shared.module.globals[id];
        let home = address(id).map_or(Home::Variable(global.size), |address| Home::Stored(address, global.size));
        shared.globals[id] = shared.object(&global.name.clone(), global.space, home, Pointer::Global(id));
    }
    for expanded in own {
        let stand_in = Function::new("", Linkage::Import, &[], &[]);
        let mut function = std::mem::replace(&mut shared.module.functions[expanded.id], stand_in);
        function::rewrite(&mut shared, &mut function, &expanded);
        shared.module.functions[expanded.id] = function;
    }
    let (name, type_name, qualifiers) = (String::new(), String::new(), Qualifiers::empty());
    let words = KernelParam { name, type_name, qualifiers, kind: ParamKind::Pointer(Space::Constant) };
    shared.module.kernels[0].params.push(words);
    shared.tables
}

impl Shared<'_> {
    /// The number of a site. Each meeting has its own, since two in one place are not the same.
    fn site(&mut self, span: Span, action: Action) -> usize {
        let site = Site { span, action };
        let mut add = || {
            self.tables.sites.push(site);
            self.tables.sites.len() - 1
        };
        if matches!(action, Action::Meet(_)) { add() } else { *self.known_sites.entry(site).or_insert_with(add) }
    }

    fn object(&mut self, name: &str, space: Space, home: Home, pointer: Pointer) -> usize {
        self.tables.objects.push(Object { name: name.into(), space, home, usage: self.classes.of(pointer).usage });
        self.tables.objects.len() - 1
    }
}

fn releases(module: &Module, own: &[FuncId], treatments: &SecondaryMap<FuncId, Option<Treatment>>) -> Releases {
    let mut found = Releases::default();
    for function in own.iter().map(|&id| &module.functions[id]) {
        for inst in function.reachable_insts().map(|value| &function[value]) {
            match inst.op {
                Op::Fence(_) => (found.by_item, found.by_fence) = (true, true),
                Op::Atomic(op, sync) => {
                    // A loop that adds floats exchanges what it has computed, and a lock a constant.
                    let may_unlock = matches!(op, AtomicOp::Exchange | AtomicOp::Store | AtomicOp::CompareExchange)
                        && inst.args.last().is_some_and(|&new| function.as_const(new).is_some());
                    found.by_item |= may_unlock || sync.ordering != Ordering::Relaxed;
                }
                Op::Barrier(Scope::WorkGroup) => found.by_group = true,
                Op::Call(callee) => {
                    found.by_group |=
                        matches!(treatments[callee], Some(Treatment::Meets(Scope::WorkGroup, Meeting::Barrier, _)));
                }
                _ => {}
            }
        }
    }
    found
}
