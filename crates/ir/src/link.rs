//! Copies functions and variables between modules, joining them by name.

use rustc_hash::FxHashMap;
use thiserror::Error;

use crate::{EntityRef, FileId, FuncId, Function, Global, GlobalId, Kernel, Linkage, Module, Op, PrimaryMap};

#[derive(Debug, Error, PartialEq, Eq)]
pub enum LinkError {
    #[error("`{0}` is defined more than once")]
    Duplicate(String),
    #[error("`{0}` is declared with different types in different places")]
    Mismatch(String),
}

/// One module with the content of all `units`. What none of them defines stays an import.
pub fn link<'a>(units: impl IntoIterator<Item = &'a Module>) -> Result<Module, LinkError> {
    let mut module = Module::default();
    let mut linker = Linker::new(&mut module);
    units.into_iter().try_for_each(|unit| linker.add(unit))?;
    Ok(module)
}

/// A kernel with only what it reaches.
pub struct Extract {
    pub module: Module,
    /// Each variable's id in the program. Later stages add variables, but never renumber them.
    pub origins: PrimaryMap<GlobalId, GlobalId>,
}

pub fn extract(program: &Module, kernel: &Kernel) -> Extract {
    let mut module = Module::default();
    let mut linker = Linker::new(&mut module);
    let mut copy = Copy::new(&mut linker, program);
    let function = copy.function(kernel.function).and_then(|function| copy.finish().map(|()| function));
    let function = function.expect("the names in one module agree with each other");
    let mut origins: Vec<_> = copy.globals.into_iter().map(|(origin, id)| (id, origin)).collect();
    origins.sort_unstable();
    module.kernels.push(Kernel { function, ..kernel.clone() });
    Extract { module, origins: origins.into_iter().map(|(_, origin)| origin).collect() }
}

/// The names of the functions and variables that `module` uses but does not define.
pub fn imports(module: &Module) -> impl Iterator<Item = &str> {
    let functions = module.functions.values().map(|function| (&function.name, function.linkage));
    let globals = module.globals.values().map(|global| (&global.name, global.linkage));
    functions.chain(globals).filter(|&(_, linkage)| linkage == Linkage::Import).map(|(name, _)| name.as_str())
}

/// Adds to a module. Its ids keep their meaning: a definition takes the place of its import.
pub struct Linker<'t> {
    pub target: &'t mut Module,
    functions: FxHashMap<String, FuncId>,
    globals: FxHashMap<String, GlobalId>,
}

impl<'t> Linker<'t> {
    pub fn new(target: &'t mut Module) -> Self {
        let functions = target.functions.iter().filter(|(_, function)| function.linkage != Linkage::Internal);
        let globals = target.globals.iter().filter(|(_, global)| global.linkage != Linkage::Internal);
        Self {
            functions: functions.map(|(id, function)| (function.name.clone(), id)).collect(),
            globals: globals.map(|(id, global)| (global.name.clone(), id)).collect(),
            target,
        }
    }

    /// Adds everything in `source`.
    pub fn add(&mut self, source: &Module) -> Result<(), LinkError> {
        let mut copy = Copy::new(self, source);
        source.globals.keys().try_for_each(|global| copy.global(global).map(drop))?;
        source.functions.keys().try_for_each(|function| copy.function(function).map(drop))?;
        for kernel in &source.kernels {
            let function = copy.function(kernel.function)?;
            if copy.linker.target.kernel(&kernel.name).is_some() {
                return Err(LinkError::Duplicate(kernel.name.clone()));
            }
            copy.linker.target.kernels.push(Kernel { function, ..kernel.clone() });
        }
        copy.finish()
    }

    /// Adds one function of `source` with all that it reaches there, and gives its new id.
    pub fn add_function(&mut self, source: &Module, function: FuncId) -> Result<FuncId, LinkError> {
        let mut copy = Copy::new(self, source);
        let id = copy.function(function)?;
        copy.finish().map(|()| id)
    }
}

/// Whether something that arrives with linkage `new` takes the place of what has its name.
fn replaces(name: &str, old: Linkage, new: Linkage) -> Result<bool, LinkError> {
    match (old, new) {
        (Linkage::Export, Linkage::Export) => Err(LinkError::Duplicate(name.into())),
        (_, Linkage::Export) | (Linkage::Import, Linkage::Shared) => Ok(true),
        _ => Ok(false),
    }
}

/// Copies from one source on demand. Copies still hold the source's ids until `finish`.
struct Copy<'a, 't> {
    linker: &'a mut Linker<'t>,
    source: &'a Module,
    functions: FxHashMap<FuncId, FuncId>,
    globals: FxHashMap<GlobalId, GlobalId>,
    fresh_functions: Vec<FuncId>,
    fresh_globals: Vec<GlobalId>,
}

impl<'a, 't> Copy<'a, 't> {
    fn new(linker: &'a mut Linker<'t>, source: &'a Module) -> Self {
        let (functions, globals) = Default::default();
        Self { linker, source, functions, globals, fresh_functions: Vec::new(), fresh_globals: Vec::new() }
    }

    fn function(&mut self, from: FuncId) -> Result<FuncId, LinkError> {
        if let Some(&id) = self.functions.get(&from) {
            return Ok(id);
        }
        let new = &self.source.functions[from];
        let agrees = |old: &Function| old.returns == new.returns && old.param_types() == new.param_types();
        let Linker { target, functions: names, .. } = &mut *self.linker;
        let (id, fresh) = place(&mut target.functions, names, new, |f| (&f.name, f.linkage), agrees)?;
        self.fresh_functions.extend(fresh.then_some(id));
        self.functions.insert(from, id);
        Ok(id)
    }

    fn global(&mut self, from: GlobalId) -> Result<GlobalId, LinkError> {
        if let Some(&id) = self.globals.get(&from) {
            return Ok(id);
        }
        let new = &self.source.globals[from];
        let agrees = |old: &Global| old.space == new.space;
        let Linker { target, globals: names, .. } = &mut *self.linker;
        let (id, fresh) = place(&mut target.globals, names, new, |g| (&g.name, g.linkage), agrees)?;
        self.fresh_globals.extend(fresh.then_some(id));
        self.globals.insert(from, id);
        Ok(id)
    }

    fn finish(&mut self) -> Result<(), LinkError> {
        let first_file = self.linker.target.files.len();
        for name in self.source.files.values() {
            self.linker.target.files.push(name.clone());
        }
        let moved = |file: FileId| FileId::new(first_file + file.index());
        let lines = self.source.lines.iter().map(|(&(file, line), text)| ((moved(file), line), text.clone()));
        self.linker.target.lines.extend(lines);
        while let Some(id) = self.fresh_functions.pop() {
            let ops = self.linker.target.functions[id].values.values().map(|inst| inst.op);
            for op in ops.filter(|op| matches!(op, Op::Call(_) | Op::Global(_))).collect::<Vec<_>>() {
                match op {
                    Op::Call(callee) => self.function(callee).map(drop)?,
                    Op::Global(global) => self.global(global).map(drop)?,
                    _ => {}
                }
            }
            let function = &mut self.linker.target.functions[id];
            function.map_ops(|op| match op {
                Op::Call(callee) => Op::Call(self.functions[&callee]),
                Op::Global(global) => Op::Global(self.globals[&global]),
                _ => op,
            });
            let spans = function.values.values_mut().map(|inst| &mut inst.span);
            for span in spans.chain(function.blocks.values_mut().map(|block| &mut block.span)) {
                if span.is_known() {
                    span.file = moved(span.file);
                }
            }
        }
        while let Some(id) = self.fresh_globals.pop() {
            let mut relocations = std::mem::take(&mut self.linker.target.globals[id].relocations);
            for relocation in &mut relocations {
                relocation.target = self.global(relocation.target)?;
            }
            self.linker.target.globals[id].relocations = relocations;
        }
        Ok(())
    }
}

/// Finds or makes the place of a function or variable, and tells whether `new` was copied there.
fn place<Id: EntityRef, Item: Clone>(
    items: &mut PrimaryMap<Id, Item>,
    names: &mut FxHashMap<String, Id>,
    new: &Item,
    symbol: fn(&Item) -> (&String, Linkage),
    agrees: impl Fn(&Item) -> bool,
) -> Result<(Id, bool), LinkError> {
    let (name, linkage) = symbol(new);
    if linkage == Linkage::Internal {
        return Ok((items.push(new.clone()), true));
    }
    let Some(&id) = names.get(name) else {
        let id = items.push(new.clone());
        names.insert(name.clone(), id);
        return Ok((id, true));
    };
    if !agrees(&items[id]) {
        return Err(LinkError::Mismatch(name.clone()));
    }
    let fresh = replaces(name, symbol(&items[id]).1, linkage)?;
    if fresh {
        items[id] = new.clone();
    }
    Ok((id, fresh))
}
