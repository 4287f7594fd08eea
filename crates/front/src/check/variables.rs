//! Declarations of variables, and where they live.

use std::cell::Cell;

use weft_ir::{Global, GlobalId, Linkage, Space};
use weft_preprocess::{Extension, Loc, Symbol};

use super::{Checker, Declared, Initialiser, Meaning, Storage};
use crate::limits;
use crate::tree::{Ex, Init, Kind, Reach, Stmt, Variable};
use crate::types::{Opaque, Qualified, Type};

/// Whether variables of this type are constants that need no memory, wherever they are declared.
fn is_homeless(ty: Type) -> bool {
    matches!(ty, Type::Opaque(Opaque::Sampler) | Type::Block(_))
}

impl<'a> Checker<'a> {
    pub(super) fn new_variable(
        &mut self,
        name: &'a str,
        ty: Qualified<'a>,
        align: u32,
        global: Option<GlobalId>,
        loc: Loc,
    ) -> &'a Variable<'a> {
        self.variables += 1;
        self.arena.alloc(Variable {
            name,
            loc,
            ty: Cell::new(ty),
            align,
            global,
            number: self.variables,
            level: self.frames.len() as u32,
            is_address_taken: Cell::new(false),
            is_written: Cell::new(false),
            is_initialised: Cell::new(false),
            known: Cell::new(None),
            block: Cell::new(None),
        })
    }

    /// Declares a variable, whose initialiser can already see it. [`Self::define_variable`] follows.
    pub fn declare_variable(&mut self, symbol: Symbol, declared: &Declared<'a>) -> &'a Variable<'a> {
        let Declared { loc, mut ty, specifiers, .. } = *declared;
        let (name, storage) = (self.text(symbol), specifiers.storage);
        let is_external = self.frames.is_empty() || storage == Some(Storage::Extern);
        let is_lasting = is_external || storage == Some(Storage::Static);
        if specifiers.is_kernel || specifiers.is_inline {
            self.error(loc, format!("`{name}` is a variable, so it cannot be `kernel` or `inline`"));
        }
        let space = self.check_variable_type(ty, is_lasting, loc).then(|| self.home(ty, is_lasting, loc)).flatten();
        if space.is_none() {
            ty.ty = Type::Error;
        }
        let space = space.unwrap_or(Space::Private);
        ty.quals.space = Some(space);
        if let Some(earlier) = self.externals.get(&symbol).copied().filter(|_| is_external) {
            match earlier {
                Meaning::Variable(old) if old.ty.get().quals == ty.quals && old.ty.get().ty.is_compatible(ty.ty) => {
                    if old.ty.get().ty.size().is_none() {
                        old.ty.set(ty);
                    }
                    self.scopes.bind(symbol, earlier, loc);
                    return old;
                }
                Meaning::Variable(old) => {
                    self.redeclared(symbol, loc, old.loc, "is already declared with another type")
                }
                _ => _ = self.error(loc, format!("`{name}` is already declared as a function")),
            }
            return self.new_variable(name, Type::Error.into(), 1, None, loc);
        }
        let linkage = if is_external && storage != Some(Storage::Static) { Linkage::Import } else { Linkage::Internal };
        let global = self.new_global(name, linkage, space);
        let variable = self.new_variable(name, ty, specifiers.attributes.packing.aligned.unwrap_or(1), global, loc);
        if is_external {
            self.externals.insert(symbol, Meaning::Variable(variable));
        }
        self.bind_new(symbol, Meaning::Variable(variable), loc);
        variable
    }

    /// Room in the module for a variable that is not private. It gets its size when it is defined.
    fn new_global(&mut self, name: &str, linkage: Linkage, space: Space) -> Option<GlobalId> {
        let (data, relocations) = Default::default();
        let global = || Global { name: name.into(), linkage, space, size: 0, align: 1, data, relocations };
        (space != Space::Private).then(|| self.unit.module.globals.push(global()))
    }

    /// The address space of a variable, if it is one that the variable may be in.
    fn home(&mut self, ty: Qualified<'a>, is_lasting: bool, loc: Loc) -> Option<Space> {
        let has_globals = self.has(Extension::__opencl_c_program_scope_global_variables);
        let frame = self.frames.last().map(|frame| (frame.is_kernel, frame.depth == self.scopes.depth()));
        let (message, help) = match (ty.quals.space, frame) {
            _ if is_homeless(ty.ty) || ty.ty.is_error() => return Some(Space::Private),
            (Some(Space::Constant), _) if is_lasting => return Some(Space::Constant),
            (Some(Space::Global) | None, _) if is_lasting && has_globals => return Some(Space::Global),
            (Some(space @ (Space::Local | Space::Constant)), _) if self.is_library() => return Some(space),
            (Some(Space::Local), _) if is_lasting => (
                "a `local` variable cannot be at program scope or `static`".into(),
                "declare it at the top level of a kernel, and pass a pointer to other functions",
            ),
            _ if is_lasting && has_globals => (
                "a variable at program scope, or a `static` one, must be `global` or `constant`".into(),
                "change its address space",
            ),
            _ if is_lasting => (
                "a variable at program scope, or a `static` one, must be `constant` before OpenCL C 2.0".into(),
                "declare it `constant`, pass it in a buffer, or build with `-cl-std=CL2.0` or later",
            ),
            (None | Some(Space::Private), _) => return Some(Space::Private),
            (Some(space @ (Space::Local | Space::Constant)), Some((true, true))) => return Some(space),
            (Some(space @ (Space::Local | Space::Constant)), Some((true, false))) => (
                format!("a `{space}` variable must be declared in the outermost scope of its kernel"),
                "move the declaration out of this block, to the top level of the kernel",
            ),
            (Some(Space::Local), _) => (
                "a `local` variable can only be declared in a kernel".into(),
                "declare it at the top level of the kernel, and pass a pointer to this function",
            ),
            (Some(Space::Constant), _) => (
                "a `constant` variable can only be declared in a kernel or at program scope".into(),
                "make it `const`, or move it to program scope",
            ),
            (Some(space), _) => (
                format!("a variable in a function cannot be `{space}`"),
                "remove the address space, or declare a pointer",
            ),
        };
        self.error(loc, message).help(help);
        None
    }

    /// Completes the declaration of `variable`, and gives the statement that it needs, if any.
    pub fn define_variable(
        &mut self,
        variable: &'a Variable<'a>,
        storage: Option<Storage>,
        initialiser: Option<&Initialiser<'a>>,
        loc: Loc,
    ) -> Option<Stmt<'a>> {
        let (name, ty) = (variable.name, variable.ty.get());
        let is_required = matches!(ty.ty, Type::Block(_))
            || variable.space() == Space::Constant
            || (is_homeless(ty.ty) && self.frames.is_empty());
        match initialiser {
            _ if ty.ty.is_error() => return None,
            None if storage == Some(Storage::Extern) && !is_homeless(ty.ty) => {
                self.size_global(variable);
                return None;
            }
            None if is_required && !variable.is_initialised.get() => {
                let what = match ty.ty {
                    Type::Block(_) => "block",
                    Type::Opaque(_) => "sampler",
                    _ => "`constant`",
                };
                self.forbid(
                    loc,
                    format!("the {what} variable `{name}` needs an initialiser"),
                    "give its value after `=`",
                );
            }
            Some(initialiser) if variable.space() == Space::Local => {
                let help =
                    "assign it in the kernel's body, and call `barrier(CLK_LOCAL_MEM_FENCE)` before others read it";
                self.forbid(
                    initialiser.loc(),
                    format!("the `local` variable `{name}` cannot have an initialiser"),
                    help,
                );
                return None;
            }
            Some(initialiser) if matches!(ty.ty, Type::Atomic(_)) && variable.space() != Space::Global => {
                self.forbid(
                    initialiser.loc(),
                    "only an atomic variable in `global` memory can have an initialiser",
                    "call `atomic_init`",
                );
            }
            Some(_) if variable.is_initialised.replace(true) => {
                self.error(loc, format!("`{name}` is already defined")).label(variable.loc, "the earlier declaration");
            }
            _ => {}
        }
        let init = initialiser.map(|initialiser| self.initialise(variable, initialiser));
        self.settle(variable, init, loc).then_some(Stmt::Declare(variable, init))
    }

    /// Checks the initialiser of `variable`, which may give an array its length.
    fn initialise(&mut self, variable: &'a Variable<'a>, initialiser: &Initialiser<'a>) -> &'a Init<'a> {
        let (init, ty) = self.initialiser(variable.ty.get(), initialiser);
        variable.ty.set(ty);
        if let &[(_, value)] = init.items {
            if let (Type::Block(_), Type::Block(_)) = (ty.ty, value.ty) {
                variable.block.set(self.block_function(value));
            }
            let is_fixed = (ty.quals.is_read_only() && !ty.quals.is_volatile) || is_homeless(ty.ty);
            if is_fixed && value.reach == Reach::Constants && !ty.ty.is_aggregate() {
                variable.known.set(self.unit.evaluate(value).map(|lanes| self.list(&lanes)));
            }
        }
        init
    }

    /// Gives `variable` its memory and content, and tells whether it is private and so needs code instead.
    fn settle(&mut self, variable: &'a Variable<'a>, init: Option<&'a Init<'a>>, loc: Loc) -> bool {
        let ty = variable.ty.get();
        if !self.check_complete(ty.ty, format_args!("`{}`", variable.name), loc) {
            variable.ty.set(Qualified { ty: Type::Error, ..ty });
            return false;
        }
        let Some(id) = self.size_global(variable) else {
            if self.frames.is_empty() && variable.known.get().is_none() {
                // A block at program scope captures nothing, so any value can stand for it.
                variable.known.set(Some(&[0]));
            }
            return !self.frames.is_empty();
        };
        // The content is unknown until it is all there, even to its own initialiser.
        let old = std::mem::replace(&mut self.unit.module.globals[id].linkage, Linkage::Import);
        if let Some(init) = init {
            self.fill(id, init, loc);
        }
        self.unit.module.globals[id].linkage = if old == Linkage::Import { Linkage::Export } else { old };
        false
    }

    fn size_global(&mut self, variable: &'a Variable<'a>) -> Option<GlobalId> {
        let (global, ty) = (&mut self.unit.module.globals[variable.global?], variable.ty.get());
        (global.size, global.align) = (ty.ty.size().unwrap_or(0), variable.align.max(ty.align()));
        variable.global
    }

    fn fill(&mut self, id: GlobalId, init: &'a Init<'a>, loc: Loc) {
        let ends = init.items.iter().map(|(offset, value)| offset + value.ty.size().unwrap_or(0));
        self.initialised_bytes += ends.max().unwrap_or(0);
        if self.initialised_bytes > limits::INITIALISED_BYTES {
            self.error(
                loc,
                format!("the program's initialised variables take more than {} bytes", limits::INITIALISED_BYTES),
            );
            return;
        }
        match self.unit.content(init) {
            Ok(content) => {
                let global = &mut self.unit.module.globals[id];
                (global.relocations, global.data) = (content.relocations(), content.data);
            }
            Err(loc) => {
                let space = self.unit.module.globals[id].space;
                self.error(
                    loc,
                    format!("a `{space}` variable must be initialised with constants, but this is not one"),
                );
            }
        }
    }

    /// `(ty){ ... }`
    pub fn compound_literal(&mut self, mut ty: Qualified<'a>, initialiser: &Initialiser<'a>, loc: Loc) -> Ex<'a> {
        let lasting = if self.default_space() == Space::Generic { Space::Global } else { Space::Constant };
        let space = match ty.quals.space {
            Some(Space::Constant) => Space::Constant,
            _ if self.frames.is_empty() => lasting,
            _ => Space::Private,
        };
        ty.quals.space = Some(space);
        if ty.ty.is_error() || !self.check_array_element(ty.ty.innermost(), loc) {
            return self.invalid(loc);
        }
        let global = self.new_global("literal", Linkage::Internal, space);
        let variable = self.new_variable("", ty, 1, global, loc);
        let init = self.initialise(variable, initialiser);
        let kind = if self.settle(variable, Some(init), loc) {
            Kind::Compound(variable, init)
        } else {
            Kind::Variable(variable)
        };
        self.object(kind, variable.ty.get().ty, Some(ty.quals), loc)
    }

    /// Evaluates `value` once, and then an expression that may use it several times.
    pub fn with_temporary(&mut self, value: Ex<'a>, uses: impl FnOnce(&mut Self, Ex<'a>) -> Ex<'a>) -> Ex<'a> {
        if value.reach <= Reach::Variables && value.cost == 0 {
            return uses(self, value);
        }
        let ty = Qualified::from(value.ty).with(crate::types::Quals::of(Space::Private));
        let variable = self.new_variable("", ty, 1, None, value.loc);
        let init = self.arena.alloc(Init { items: self.list(&[(0, value)]), is_complete: true });
        let held = self.variable(variable, value.loc);
        let result = uses(self, held);
        self.node(
            Kind::Statements(self.list(&[Stmt::Declare(variable, Some(init))]), Some(result)),
            result.ty,
            value.loc,
        )
    }
}
