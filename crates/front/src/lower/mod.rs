//! From the typed tree to the IR.
//!
//! A scalar or a vector becomes one value for each lane. Structs and arrays stay in memory: a call passes a pointer to
//! a private copy, and a pointer to room for the result comes first.

mod calls;
mod conditions;
mod constants;
mod conversions;
mod expressions;
mod faults;
mod kernels;
mod places;
mod statements;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::variables::Variables;
use weft_ir::{
    self as ir, Block, Builder, EntityRef, EntitySet, FileId, Flags, FuncId, GlobalId, Linkage, Module, Space, Span,
};
use weft_preprocess::{Diagnostics, Loc, MathOptions, Options, Sources};

use crate::tree::{Body, Function, Label};
use crate::types::Type;
use faults::{Suspects, Warning};
use places::{Address, Place};

/// The module in the making. The checker adds its variables, and lowering its functions.
pub struct Unit<'a> {
    pub module: Module,
    /// Absent where instructions get no spans.
    sources: Option<&'a Sources>,
    float_flags: Flags,
    divides_loosely: bool,
    /// See [`Options::checked`].
    checked: bool,
    keeps_lines: bool,
    /// Functions that are declared in the module, and still need their bodies.
    pending: Vec<&'a Function<'a>>,
    non_uniform_groups: bool,
    /// What the names of the blocks' kernels start with, which no other unit's do.
    block_prefix: String,
    /// The variable that holds the name of each enqueued block's kernel.
    block_kernels: FxHashMap<*const Function<'a>, GlobalId>,
    warnings: Vec<Warning>,
}

impl<'a> Unit<'a> {
    pub fn new(sources: Option<&'a Sources>, options: &Options) -> Self {
        let is_fast = options.math.contains(MathOptions::UNSAFE_MATH);
        Self {
            module: Module::default(),
            sources,
            float_flags: if is_fast { Flags::FAST_MATH } else { Flags::empty() },
            divides_loosely: !options.math.contains(MathOptions::CORRECTLY_ROUNDED_DIVIDE_SQRT),
            checked: options.checked,
            keeps_lines: options.checked || options.debug,
            pending: Vec::new(),
            non_uniform_groups: !options.needs_uniform_groups(),
            block_prefix: String::new(),
            block_kernels: FxHashMap::default(),
            warnings: Vec::new(),
        }
    }

    /// Lowers those `definitions` that other units or the host can call, and all that they reach.
    pub fn finish(mut self, definitions: &[&'a Function<'a>], diagnostics: &mut Diagnostics) -> Module {
        let exported = definitions.iter().find(|function| linkage(function) == Linkage::Export);
        self.block_prefix = format!("block.{}", exported.map(|function| function.symbol()).unwrap_or_default());
        for &function in definitions {
            let traits = function.traits.get();
            if traits.is_kernel {
                self.kernel(function);
            } else if !traits.is_static && (traits.is_wanted_outside || traits.is_builtin) {
                self.function_id(function);
            }
        }
        while let Some(function) = self.pending.pop() {
            let (id, body) = (self.function_id(function), function.body.get().expect("pending functions have bodies"));
            self.define(id, function, |lowerer| lowerer.bind_params(function, body));
        }
        for name in self.sources.map_or(&[][..], Sources::file_names) {
            self.module.files.push(name.clone());
        }
        self.forget_unused_imports();
        // Some code is lowered twice, and functions in any order.
        let place = |loc| self.sources.map(|sources| sources.place(loc)).map(|it| (it.file, it.line, it.column));
        self.warnings.sort_by_key(|warning| place(warning.loc));
        self.warnings.dedup_by(|a, b| a.loc == b.loc && a.message == b.message);
        for Warning { loc, message, help } in self.warnings {
            diagnostics.warning(loc, message).help(help);
        }
        self.module
    }

    /// An `extern` variable that nothing uses need not be defined anywhere.
    fn forget_unused_imports(&mut self) {
        let Module { functions, globals, .. } = &mut self.module;
        if globals.values().all(|global| global.linkage != Linkage::Import) {
            return;
        }
        let insts = functions.values().flat_map(|function| function.values.values());
        let read = insts.filter_map(|inst| if let ir::Op::Global(id) = inst.op { Some(id) } else { None });
        let pointed_to = globals.values().flat_map(|global| &global.relocations).map(|relocation| relocation.target);
        let used: FxHashSet<GlobalId> = read.chain(pointed_to).collect();
        for (id, global) in globals.iter_mut() {
            if global.linkage == Linkage::Import && !used.contains(&id) {
                (global.linkage, global.size) = (Linkage::Internal, 0);
            }
        }
    }

    fn function_id(&mut self, function: &'a Function<'a>) -> FuncId {
        if let Some(id) = function.id.get() {
            return id;
        }
        let (signature, traits) = (function.signature.get(), function.traits.get());
        let private = ir::Type::ptr(Space::Private);
        let hidden = usize::from(signature.returns.is_aggregate()) + usize::from(traits.is_block);
        let mut params = vec![private; hidden];
        for param in signature.params {
            params.extend(std::iter::repeat_n(param.ty.ty.lane().unwrap_or(private), param.ty.ty.lanes().into()));
        }
        let mut declaration =
            ir::Function::new(function.symbol(), linkage(function), &params, &lanes(signature.returns));
        declaration.inlining = traits.inlining;
        let id = self.module.functions.push(declaration);
        function.id.set(Some(id));
        self.pending.extend(function.body.get().map(|_| function));
        id
    }

    /// Gives the declaration `id` the body of `function`, after `bind` has given the parameters their places.
    fn define(&mut self, id: FuncId, function: &'a Function<'a>, bind: impl FnOnce(&mut Lowerer<'a, '_>)) {
        let body: &Body = function.body.get().expect("only definitions are lowered");
        let mut lowered = self.module.functions[id].clone();
        let mut lowerer = Lowerer::new(self, &mut lowered);
        lowerer.at(function.loc.get());
        lowerer.suspects.group = function.hints.get().required_group_size;
        bind(&mut lowerer);
        lowerer.statements(body.statements);
        // Falling off the end is valid as long as the caller ignores the result.
        let zeros = lowerer.zeros(function.signature.get().returns);
        lowerer.b.ret(&zeros);
        let Lowerer { variables, suspects, .. } = lowerer;
        variables.finish(&mut lowered);
        suspects.judge(&lowered, &mut self.warnings);
        self.module.functions[id] = lowered;
    }
}

fn linkage(function: &Function) -> Linkage {
    let traits = function.traits.get();
    match function.body.get() {
        None => Linkage::Import,
        Some(_) if traits.is_kernel => Linkage::Export,
        Some(_) if traits.is_static => Linkage::Internal,
        Some(_) if traits.is_inline && !traits.is_builtin => Linkage::Shared,
        Some(_) => Linkage::Export,
    }
}

/// The types of the values that stand for one of `ty`.
fn lanes(ty: Type) -> smallvec::SmallVec<[ir::Type; 4]> {
    ty.lane().into_iter().flat_map(|lane| std::iter::repeat_n(lane, ty.lanes().into())).collect()
}

/// Lowers one function.
struct Lowerer<'a, 'f> {
    unit: &'f mut Unit<'a>,
    b: Builder<'f>,
    variables: Variables,
    /// Where each private variable lives, by its number.
    storage: FxHashMap<u32, Place>,
    labels: FxHashMap<Label, Block>,
    /// The blocks that some condition can lead to.
    entered: EntitySet<Block>,
    /// The targets of the assignments being lowered.
    targets: Vec<Place>,
    /// Where a struct result goes.
    result: Option<Address>,
    suspects: Suspects<'a>,
}

impl<'a, 'f> Lowerer<'a, 'f> {
    fn new(unit: &'f mut Unit<'a>, function: &'f mut ir::Function) -> Self {
        let (variables, storage, labels, entered, targets, result, suspects) = Default::default();
        let b = Builder::new(function, ir::Function::ENTRY);
        Self { unit, b, variables, storage, labels, entered, targets, result, suspects }
    }

    /// Makes `loc` the place of the next instructions.
    fn at(&mut self, loc: Loc) {
        if let Some(sources) = self.unit.sources {
            let place = sources.place(loc);
            self.b.span = Span { file: FileId::new(place.file as usize), line: place.line, column: place.column };
            if self.unit.keeps_lines {
                self.unit.module.lines.entry((self.b.span.file, place.line)).or_insert_with(|| sources.line_text(loc));
            }
        }
    }

    fn block(&mut self) -> Block {
        self.b.function.add_block()
    }

    /// Ends the current block with a jump to `block`, and goes on there.
    fn fall_into(&mut self, block: Block) {
        self.b.jump(block);
        self.b.block = block;
    }

    fn zeros(&mut self, ty: Type) -> ir::Args {
        lanes(ty).into_iter().map(|lane| self.b.int(lane, 0)).collect()
    }
}
