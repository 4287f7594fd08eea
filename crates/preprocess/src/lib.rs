//! From build options and source bytes to tokens, and from a token's location back to a message for a person.

#![forbid(unsafe_code)]

mod diagnostics;
pub mod excerpt;
mod extensions;
mod includes;
mod lexer;
pub mod limits;
pub mod literal;
mod options;
mod preprocessor;
mod print;
mod sources;
mod symbols;
mod token;

pub use diagnostics::{Diagnostic, Diagnostics, Severity};
pub use extensions::{Extension, Extensions};
pub use includes::{FileSystem, Includes, NoIncludes};
pub use options::{Definition, MathOptions, Options, OptionsError, Version};
pub use preprocessor::preprocess;
pub use print::print;
pub use sources::{Loc, Place, Sources};
pub use symbols::{Symbol, Symbols};
pub use token::{Token, TokenKind};

/// The tables of one compilation, which its tokens point into.
#[derive(Default)]
pub struct Session {
    pub symbols: Symbols,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

impl Session {
    /// Every diagnostic so far, as the text of a build log.
    pub fn log(&self) -> String {
        self.diagnostics.render(&self.sources)
    }
}
