//! Names in expressions, and what to say about one that means nothing.

use weft_preprocess::{Loc, Symbol, Version};

use super::{Checker, Meaning, predefined};
use crate::tree::{Ex, Kind, Variable};
use crate::types::{Scalar, Type};

/// Names from C and CUDA, and what OpenCL C has instead.
const FOREIGN: &[(&[&str], &str)] = &[
    (&["malloc", "calloc", "realloc", "free", "alloca"], "a kernel cannot allocate memory; pass it a buffer"),
    (&["memcpy", "memmove", "memset", "strlen", "strcpy"], "the C library is not available; write a loop"),
    (&["threadIdx"], "use `get_local_id(dimension)`"),
    (&["blockIdx"], "use `get_group_id(dimension)`"),
    (&["blockDim"], "use `get_local_size(dimension)`"),
    (&["gridDim"], "use `get_num_groups(dimension)`"),
    (&["__syncthreads"], "use `barrier(CLK_LOCAL_MEM_FENCE)`"),
    (&["__global__"], "use `kernel`"),
    (&["__shared__"], "use `local`"),
    (&["__device__"], "leave it out: every function runs on the device"),
    (&["int8_t", "int16_t", "int32_t", "int64_t"], "`char`, `short`, `int` and `long` have 8, 16, 32 and 64 bits"),
    (
        &["uint8_t", "uint16_t", "uint32_t", "uint64_t"],
        "`uchar`, `ushort`, `uint` and `ulong` have 8, 16, 32 and 64 bits",
    ),
    (&["generic", "pipe", "enqueue_kernel", "to_global", "to_local", "to_private"], NEEDS_2),
];

pub const NEEDS_2: &str = "it needs OpenCL C 2.0 or later; build with `-cl-std=CL2.0` or `-cl-std=CL3.0`";

/// The one of `names` that `name` is most likely a slip for.
pub fn nearest<'n>(name: &str, names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    const LONGEST: usize = 64;
    let tolerance = if name.len() > LONGEST { 0 } else { (name.len() / 3).min(3) };
    let close = names.filter(|other| tolerance > 0 && other.len().abs_diff(name.len()) <= tolerance && *other != name);
    let best = close.map(|other| (strsim::osa_distance(name, other), other)).min()?;
    (best.0 <= tolerance).then_some(best.1)
}

impl<'a> Checker<'a> {
    /// A name in an expression. Anything that can only be called is judged by [`Self::call`].
    pub fn name(&mut self, symbol: Symbol, loc: Loc) -> Ex<'a> {
        let name = self.text(symbol);
        match self.meaning(symbol) {
            Meaning::Variable(variable) => self.variable(variable, loc),
            Meaning::Constant(bits, scalar) => self.literal(bits, Type::Scalar(scalar), loc),
            Meaning::Functions(overloads) => self.node(Kind::Callee(name, overloads), Type::Void, loc),
            Meaning::Type(_) => self.reject(loc, format!("`{name}` is a type, but a value is needed here")),
            Meaning::Error => self.invalid(loc),
            _ if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self.frames.first().map_or("", |frame| frame.name);
                self.string(function.as_bytes(), loc)
            }
            _ if self.is_callable(name) => self.node(Kind::Callee(name, &[]), Type::Void, loc),
            _ => {
                self.undeclared(symbol, loc, "name");
                self.invalid(loc)
            }
        }
    }

    pub(super) fn variable(&mut self, variable: &'a Variable<'a>, loc: Loc) -> Ex<'a> {
        let mut ty = variable.ty.get();
        let is_outer = variable.level > 0 && (variable.level as usize) < self.frames.len();
        if is_outer && variable.global.is_none() {
            if let Type::Block(_) = ty.ty {
                let message = format!("a block cannot capture `{}`, which is another block", variable.name);
                return self.reject_with(loc, message, "define it inside this block, or at program scope");
            }
            self.capture(variable);
            ty.quals.is_const = true;
        }
        self.object(Kind::Variable(variable), ty.ty, Some(ty.quals), loc)
    }

    /// Reports that `symbol` is no `what`, once.
    pub fn undeclared(&mut self, symbol: Symbol, loc: Loc, what: &str) {
        let name = self.text(symbol);
        let help = if self.diagnostics.is_full() { None } else { self.advice(name, what) };
        let error = self.error(loc, format!("the {what} `{name}` is not declared"));
        help.map(|help| error.help(help));
        if let Meaning::Nothing = self.meaning(symbol) {
            self.scopes.predefine(symbol, Meaning::Error);
        }
    }

    fn advice(&mut self, name: &'a str, what: &str) -> Option<String> {
        if let Some((_, advice)) = FOREIGN.iter().find(|(names, _)| names.contains(&name)) {
            return Some(advice.to_string());
        }
        if predefined::first_version(name).is_some_and(|version| version >= Version::Cl20)
            || self.library.0.get(name).is_some()
        {
            return Some(NEEDS_2.into());
        }
        if let Some(plain) = name.strip_suffix('f').filter(|plain| self.library.0.get(plain).is_some()) {
            return Some(format!("built-in functions are overloaded for every type; write `{plain}`"));
        }
        if let Some(vector) = name.strip_prefix("make_").filter(|vector| Type::named(vector).is_some()) {
            return Some(format!("a vector is written `({vector})(...)`"));
        }
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(scalar) = nearest(base, Scalar::names().map(|name| -> &str { name })).filter(|_| what == "type") {
            return Some(format!("did you mean `{scalar}{}`?", &name[base.len()..]));
        }
        let own = self.scopes.declared().map(|symbol| self.text(symbol));
        let builtins = self.library.0.names().filter(|name| !name.starts_with("__"));
        nearest(name, own.chain(builtins)).map(|other| format!("did you mean `{other}`?"))
    }

    /// Declares `name` in the innermost scope, unless that has it already.
    pub(super) fn bind_new(&mut self, name: Symbol, meaning: Meaning<'a>, loc: Loc) {
        if let Some((_, first)) = self.scopes.own(name) {
            self.redeclared(name, loc, first, "is already declared in this scope");
        }
        self.scopes.bind(name, meaning, loc);
    }

    pub(super) fn redeclared(&mut self, name: Symbol, loc: Loc, first: Loc, fault: &str) {
        let message = format!("`{}` {fault}", self.text(name));
        self.error(loc, message).label(first, "the earlier declaration");
    }
}
