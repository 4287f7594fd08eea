//! From the parts of a declaration to its type.

use weft_ir::{Access, Inlining, Space};
use weft_preprocess::{Extension, Loc, Symbol, Version};

use super::{Checker, Meaning, names};
use crate::library::Shape;
use crate::limits;
use crate::records::Packing;
use crate::tree::{Ex, KernelHints};
use crate::types::{Alias, Array, Opaque, Param, Qualified, Quals, Signature, Type, VECTOR_WIDTHS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Static,
    Extern,
}

#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub packing: Packing,
    pub is_overloadable: bool,
    pub inlining: Inlining,
    pub hints: KernelHints<'a>,
    /// From `ext_vector_type`.
    pub lanes: Option<u32>,
    /// From `vector_size`.
    pub vector_bytes: Option<u32>,
    pub shape: Shape,
    pub or_scalar: bool,
    pub since: u32,
}

/// What comes before the declarators.
#[derive(Clone, Copy)]
pub struct Specifiers<'a> {
    pub ty: Qualified<'a>,
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub is_pipe: bool,
    /// With `__auto_type`, the initialiser gives the type.
    pub is_inferred: bool,
    pub access: Option<Access>,
    pub attributes: Attributes<'a>,
    pub loc: Loc,
}

/// One step from a type to the next in a declarator.
#[derive(Clone, Copy)]
pub enum Derivation<'a> {
    Pointer(Quals),
    Block(Quals),
    /// The qualifiers are for the pointer that a parameter becomes.
    Array(Option<Ex<'a>>, Quals),
    Function(&'a [Param<'a>]),
}

/// A name with its type, and the rest of its declaration.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub name: Option<Symbol>,
    pub loc: Loc,
    pub ty: Qualified<'a>,
    pub specifiers: Specifiers<'a>,
}

impl<'a> Checker<'a> {
    /// Applies `steps` to the specified type, the last one first.
    pub fn derive(&mut self, specifiers: &Specifiers<'a>, steps: &[(Derivation<'a>, Loc)]) -> Qualified<'a> {
        let mut ty = specifiers.ty;
        if let Some(lanes) = specifiers.attributes.lanes {
            ty = self.vector_of(ty, lanes, specifiers.loc);
        }
        if let Some(bytes) = specifiers.attributes.vector_bytes {
            let each = ty.ty.element().map_or(1, |scalar| scalar.size() as u32);
            ty = match bytes % each {
                0 if (bytes / each).is_power_of_two() => self.vector_of(ty, bytes / each, specifiers.loc),
                _ => self.reject(specifiers.loc, format!("no vector of `{}` has {bytes} bytes", ty.ty)).ty.into(),
            };
        }
        for &(step, loc) in steps.iter().rev() {
            let derived = match step {
                _ if ty.ty.is_error() && !matches!(step, Derivation::Function(_)) => None,
                Derivation::Pointer(quals) => self.pointer(ty, loc).map(|ty| Qualified::from(ty).with(quals)),
                Derivation::Block(quals) => self.block_type(ty.ty, loc).map(|ty| Qualified::from(ty).with(quals)),
                Derivation::Array(length, _) => self.array(ty, length, loc),
                Derivation::Function(params) => {
                    let returns = self.result_type(ty, loc);
                    Some(Type::Function(self.arena.alloc(Signature { returns, params })).into())
                }
            };
            ty = derived.filter(|ty| self.check_extent(ty.ty, loc)).unwrap_or(Type::Error.into());
        }
        self.with_access(ty, specifiers)
    }

    /// Whether `ty` is within the limits.
    pub(super) fn check_extent(&mut self, ty: Type<'a>, loc: Loc) -> bool {
        let message = match () {
            _ if ty.depth() > limits::TYPE_DEPTH => {
                format!("this type nests more than {} levels deep", limits::TYPE_DEPTH)
            }
            _ if ty.size() > Some(limits::TYPE_BYTES) => {
                format!("this type is larger than {} bytes", limits::TYPE_BYTES)
            }
            _ => return true,
        };
        self.error(loc, message);
        false
    }

    fn vector_of(&mut self, element: Qualified<'a>, lanes: u32, loc: Loc) -> Qualified<'a> {
        match (element.ty, VECTOR_WIDTHS.into_iter().find(|&width| u32::from(width) == lanes)) {
            (Type::Scalar(scalar), Some(lanes)) if element.ty != Type::BOOL => {
                Qualified::from(Type::Vector(scalar, lanes)).with(element.quals)
            }
            (ty, _) => self.reject(loc, format!("there is no vector of {lanes} `{ty}`")).ty.into(),
        }
    }

    /// Applies `pipe` and the access qualifiers.
    fn with_access(&mut self, ty: Qualified<'a>, specifiers: &Specifiers<'a>) -> Qualified<'a> {
        let (access, loc) = (specifiers.access, specifiers.loc);
        let with = match ty.ty {
            Type::Error => return ty,
            _ if specifiers.is_pipe && (ty.ty.size().is_none() || ty.ty.pointee().is_some()) => {
                self.reject(loc, format!("a pipe cannot hold `{}`", ty.ty)).ty
            }
            _ if specifiers.is_pipe && access == Some(Access::ReadWrite) => {
                self.reject_with(loc, "a pipe cannot be `read_write`", "make it `read_only` or `write_only`").ty
            }
            _ if specifiers.is_pipe => {
                let pipe = Type::Pipe(self.arena.alloc(ty), access.unwrap_or(Access::ReadOnly));
                return Qualified::from(pipe).with(ty.quals);
            }
            _ if access.is_none() => return ty,
            Type::Opaque(Opaque::Image(..))
                if access == Some(Access::ReadWrite) && !self.has(Extension::__opencl_c_read_write_images) =>
            {
                self.reject_with(loc, "an image cannot be `read_write` here", names::NEEDS_2).ty
            }
            Type::Opaque(Opaque::Image(kind, old)) => Type::Opaque(Opaque::Image(kind, access.unwrap_or(old))),
            Type::Pipe(packet, old) => Type::Pipe(packet, access.unwrap_or(old)),
            other => {
                let message = format!("only images and pipes have an access qualifier, but this is `{other}`");
                self.error(loc, message).help("remove it; `const` makes a buffer read-only");
                other
            }
        };
        Qualified { ty: with, ..ty }
    }

    fn pointer(&mut self, target: Qualified<'a>, loc: Loc) -> Option<Type<'a>> {
        self.check_pointer_target(target.ty, loc).then(|| self.pointer_to(target.with(Quals::of(self.default_space()))))
    }

    fn block_type(&mut self, function: Type<'a>, loc: Loc) -> Option<Type<'a>> {
        self.check_blocks(loc);
        match function {
            Type::Function(signature) => return Some(Type::Block(signature)),
            _ => self
                .error(loc, "`^` declares a block, which needs a list of parameters")
                .help("write it as `int (^name)(int)`"),
        };
        None
    }

    pub fn check_blocks(&mut self, loc: Loc) {
        if !self.has(Extension::__opencl_c_device_enqueue) {
            self.error(loc, "blocks are not available").help(names::NEEDS_2);
        }
    }

    fn array(&mut self, element: Qualified<'a>, length: Option<Ex<'a>>, loc: Loc) -> Option<Qualified<'a>> {
        if !self.check_array_element(element.ty, loc) {
            return None;
        }
        let length = match length {
            Some(length) => Some(self.array_length(length)?),
            None => None,
        };
        Some(self.array_of(element, length))
    }

    pub(super) fn array_of(&self, element: Qualified<'a>, length: Option<u64>) -> Qualified<'a> {
        let array = Array { element: Qualified { quals: Quals::default(), ..element }, length };
        Qualified::from(Type::Array(self.arena.alloc(array))).with(element.quals)
    }

    fn array_length(&mut self, length: Ex<'a>) -> Option<u64> {
        if length.ty.is_integer() && self.try_integer(length).is_none() {
            self.error(length.loc, "variable-length arrays are not allowed in OpenCL C")
                .note("this length is not a constant")
                .help("use a constant, such as a macro set with `-D`, or pass a `local` or `global` buffer");
            return None;
        }
        let value = self.integer(length, "the length of an array")?;
        if value < 0 {
            self.error(length.loc, format!("the length of an array cannot be negative, but this is {value}"));
        }
        u64::try_from(value).ok()
    }

    /// The parameter that `declared` makes. `outermost` is the step that gave its type.
    pub fn parameter(&mut self, declared: &Declared<'a>, outermost: Option<Derivation<'a>>) -> Param<'a> {
        let Declared { name, loc, mut ty, specifiers } = *declared;
        if let Type::Array(array) = ty.ty {
            let quals = if let Some(Derivation::Array(_, quals)) = outermost { quals } else { Quals::default() };
            // Clang takes such an array to be private even where a plain pointer is generic, and programs count on it.
            let target = array.element.with(ty.quals).with(Quals::of(Space::Private));
            ty = Qualified::from(self.pointer_to(target)).with(quals);
        }
        if specifiers.storage.is_some() {
            self.error(specifiers.loc, "a parameter cannot be `static`, `extern` or a typedef");
        }
        if !self.check_parameter(ty, loc) {
            ty.ty = Type::Error;
        }
        ty.quals.space = Some(Space::Private);
        Param { name, loc, ty, or_scalar: specifiers.attributes.or_scalar }
    }

    pub fn declare_typedef(&mut self, name: Symbol, declared: &Declared<'a>) {
        let Declared { loc, mut ty, specifiers, .. } = *declared;
        let inherited = ty.alias.copied().unwrap_or_default();
        let align = specifiers.attributes.packing.aligned.or(inherited.align);
        ty.alias = Some(self.arena.alloc(Alias { name: self.text(name), align, ..inherited }));
        if let Type::Record(record) = ty.ty {
            record.name.set(record.name.get().or(Some(self.text(name))));
        }
        match self.scopes.own(name) {
            Some((Meaning::Type(old), _)) if old.quals == ty.quals && old.ty.is_compatible(ty.ty) => {}
            _ => self.bind_new(name, Meaning::Type(self.arena.alloc(ty)), loc),
        }
    }

    /// Reports a storage class that the selected version lacks.
    pub fn check_storage_class(&mut self, word: &str, loc: Loc) {
        if matches!(word, "auto" | "register") {
            self.error(loc, format!("the storage class `{word}` is not allowed in OpenCL C"))
                .help("remove it; it changes nothing");
        } else if word != "typedef" && self.options.version < Version::Cl12 {
            let message = format!("the storage class `{word}` is not allowed in OpenCL C {}", self.options.version);
            self.error(loc, message).help("remove it, or build with `-cl-std=CL1.2` or later");
        }
    }
}
