//! The built-in library as the front end sees it: its table of overloads, and how its own source is compiled.
//!
//! In the library's source, every function that is not `static` is a built-in, and every function may be overloaded.
//! A first pass over all files gathers the built-ins' signatures, so that the second can call any from anywhere.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weft_ir::{Access, EntityRef, Linkage, Module};
use weft_preprocess::{Includes, MathOptions, Options, Version};

use crate::check::{Builtin, Mode};
use crate::tree::Function;
use crate::types::{Opaque, Quals, Scalar, Type};
use crate::{Preprocessed, Table, parse, stack};

/// The overloads of each built-in function, by name.
#[derive(Clone, Copy)]
pub struct Library<'b>(pub Table<'b>);

impl Library<'_> {
    pub const EMPTY: Self = Self(Table::EMPTY);

    pub(crate) fn overloads(self, name: &str) -> Vec<Overload> {
        let decode = |bytes| postcard::from_bytes(bytes).expect("the library's table was written by this build");
        self.0.get(name).map(decode).unwrap_or_default()
    }

    /// Whether `name` is a built-in whose overloads all give floats.
    pub(crate) fn is_math(self, name: &str) -> bool {
        let gives_floats =
            |overload: &Overload| matches!(overload.returns, StoredType::Lanes(scalar, _) if scalar.is_float());
        let overloads = self.overloads(name);
        !overloads.is_empty() && overloads.iter().all(gives_floats)
    }

    /// The answer to `__has_builtin(name)`.
    pub(crate) fn has_builtin(self, name: &str) -> bool {
        name.strip_prefix("__builtin_").is_some_and(|stem| {
            parse::is_keyword(name) || Builtin::named(stem, self).is_some() || self.0.get(name).is_some()
        })
    }
}

/// Which forms of a built-in there are, beside the one that is written.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Shape {
    #[default]
    AsWritten,
    /// One for each vector width.
    Elementwise,
    /// One for each vector width, whose lanes are -1 for true.
    Relational,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Overload {
    pub shape: Shape,
    pub since: u32,
    pub returns: StoredType,
    /// Each with whether it may stay a scalar.
    pub params: Vec<(StoredType, bool)>,
}

/// A type outside any one compilation.
#[derive(Serialize, Deserialize)]
pub(crate) enum StoredType {
    Void,
    Lanes(Scalar, u8),
    Atomic(Scalar),
    Opaque(Opaque),
    Pointer(Box<StoredType>, Quals),
    Pipe(Box<StoredType>, Access),
    /// Whatever struct the caller knows by this typedef or tag.
    Record(String),
}

impl StoredType {
    fn new(ty: Type) -> Option<Self> {
        Some(match ty {
            Type::Void => Self::Void,
            Type::Scalar(scalar) | Type::Vector(scalar, _) => Self::Lanes(scalar, ty.lanes()),
            Type::Atomic(scalar) => Self::Atomic(scalar),
            Type::Opaque(opaque) => Self::Opaque(opaque),
            Type::Pointer(target) => Self::Pointer(Box::new(Self::new(target.ty)?), target.quals),
            Type::Pipe(packet, access) => Self::Pipe(Box::new(Self::new(packet.ty)?), access),
            Type::Record(record) => Self::Record(record.name.get()?.into()),
            Type::Error | Type::Array(_) | Type::Function(_) | Type::Block(_) => return None,
        })
    }
}

impl Overload {
    fn new(function: &Function) -> Option<Self> {
        let (traits, signature) = (function.traits.get(), function.signature.get());
        let params = signature.params.iter().map(|param| Some((StoredType::new(param.ty.ty)?, param.or_scalar)));
        let (returns, params) = (StoredType::new(signature.returns)?, params.collect::<Option<_>>()?);
        Some(Self { shape: traits.shape, since: traits.since, returns, params })
    }
}

/// The built-ins of the files read so far.
#[derive(Default)]
pub struct Signatures {
    overloads: BTreeMap<String, Vec<Overload>>,
    /// The file that defines each name of the IR.
    files: BTreeMap<String, String>,
}

impl Signatures {
    /// The bytes of a [`Library`]'s table.
    pub fn table(&self) -> Vec<u8> {
        let encode = |overloads| postcard::to_stdvec(overloads).expect("every overload can be serialised");
        Table::build(&self.overloads.iter().map(|(name, overloads)| (name.clone(), encode(overloads))).collect())
    }
}

/// One file of the library's source, after the first pass.
pub struct SourceFile {
    name: String,
    unit: Preprocessed,
}

fn options() -> Options {
    let math = MathOptions::CORRECTLY_ROUNDED_DIVIDE_SQRT;
    Options { version: Version::Cl31, math, warnings_are_errors: true, ..Options::default() }
}

impl SourceFile {
    /// Adds the file's built-ins to `signatures`. An error is a build log.
    pub fn read(
        name: &str,
        source: &[u8],
        includes: &dyn Includes,
        signatures: &mut Signatures,
    ) -> Result<Self, String> {
        let mut unit = stack::fresh(|| Preprocessed::new(name, source, &options(), includes, Library::EMPTY));
        stack::fresh(|| {
            unit.check(&options(), Mode::Signatures, Library::EMPTY, |checker| {
                for function in checker.definitions.iter().filter(|function| function.traits.get().is_builtin) {
                    let (symbol, loc) = (function.symbol(), function.loc.get());
                    if let Some(other) = signatures.files.insert(symbol.clone(), name.into()) {
                        checker.diagnostics.error(loc, format!("`{symbol}` is already defined in {other}"));
                    }
                    match Overload::new(function) {
                        Some(overload) => signatures.overloads.entry(function.name.into()).or_default().push(overload),
                        None => _ = checker.diagnostics.error(loc, "a built-in cannot take a block or an array"),
                    }
                }
            })
        });
        if unit.session.diagnostics.has_errors() {
            Err(unit.session.log())
        } else {
            Ok(Self { name: name.into(), unit })
        }
    }

    /// A module that exports the file's built-ins and imports those that they call, even from this file. Everything
    /// else in it is shared under a name of its own, so that a program gets one copy however many built-ins use it.
    pub fn compile(mut self, library: Library) -> Result<Module, String> {
        let module = stack::fresh(|| self.unit.check(&options(), Mode::Library, library, |checker| checker.lower()));
        let mut module = module.ok_or_else(|| self.unit.session.log())?;
        for function in module.functions.values_mut().filter(|function| function.linkage == Linkage::Internal) {
            (function.name, function.linkage) = (format!("{}:{}", self.name, function.name), Linkage::Shared);
        }
        for (id, global) in module.globals.iter_mut().filter(|(_, global)| global.linkage != Linkage::Import) {
            (global.name, global.linkage) = (format!("{}:{}.{}", self.name, global.name, id.index()), Linkage::Shared);
        }
        Ok(module)
    }
}
