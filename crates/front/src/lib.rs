//! OpenCL C to IR.
//!
//! The parser calls the checker as it goes, which builds a typed tree in an arena. Once the whole unit is known to be
//! valid, the functions that are exported, and those that they reach, are lowered.

#![forbid(unsafe_code)]

mod check;
pub mod library;
pub mod limits;
mod lower;
mod parse;
mod records;
mod stack;
mod table;
mod tree;
mod type_names;
mod types;

use bumpalo::Bump;
use weft_ir::Module;
use weft_preprocess::{Includes, Options, Session, Token};

use check::{Checker, Mode};
pub use library::Library;
pub use table::Table;

/// What came of one translation unit.
pub struct Compilation {
    /// Absent if there was an error. Built-ins are imports.
    pub module: Option<Module>,
    /// Errors and warnings for a person; empty if there are none.
    pub log: String,
    unit: Preprocessed,
}

impl Compilation {
    /// Source that needs no header, and compiles to the same program under the same options less their `-D`.
    pub fn preprocessed(&self) -> String {
        weft_preprocess::print(&self.unit.tokens, &self.unit.session)
    }
}

/// Compiles the translation unit `source`, which diagnostics call `name`.
pub fn compile(name: &str, source: &[u8], options: &Options, includes: &dyn Includes, library: Library) -> Compilation {
    stack::fresh(|| {
        let mut unit = Preprocessed::new(name, source, options, includes, library);
        let module = unit.check(options, Mode::Program, library, |checker| checker.lower());
        Compilation { module, log: unit.session.log(), unit }
    })
}

struct Preprocessed {
    session: Session,
    tokens: Vec<Token>,
}

impl Preprocessed {
    fn new(name: &str, source: &[u8], options: &Options, includes: &dyn Includes, library: Library) -> Self {
        let mut session = Session::default();
        parse::intern_keywords(&mut session.symbols);
        let has_builtin = |name: &str| library.has_builtin(name);
        let tokens = weft_preprocess::preprocess(name, source, options, includes, &has_builtin, &mut session);
        Self { session, tokens }
    }

    /// Parses and checks the tokens and, if they are valid, hands the result to `finish`.
    fn check<T>(
        &mut self,
        options: &Options,
        mode: Mode,
        library: Library,
        finish: impl FnOnce(Checker) -> T,
    ) -> Option<T> {
        if self.session.diagnostics.has_errors() {
            return None;
        }
        let arena = Bump::with_capacity(self.tokens.len().min(1 << 16) * 48);
        let checker = Checker::new(&arena, &mut self.session, options, mode, library);
        let mut checker = parse::translation_unit(&self.tokens, checker);
        checker.end_unit();
        let result = (!checker.diagnostics.has_errors()).then(|| finish(checker));
        // Lowering warns too, and `-Werror` makes an error of that.
        result.filter(|_| !self.session.diagnostics.has_errors())
    }
}
