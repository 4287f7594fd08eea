//! The preprocessor's state, and the flow of tokens through it.

mod condition;
mod definition;
mod directives;
mod expansion;
mod headers;
mod pragmas;
mod predefined;

use std::fmt::Write;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::definition::{Macro, Meaning};
use self::directives::Conditional;
pub(crate) use self::expansion::quote;
use self::headers::Header;
use self::predefined::Special;
use crate::lexer::Lexer;
use crate::sources::Text;
use crate::{Definition, Diagnostic, Includes, Loc, Options, Session, Symbol, Token, TokenKind, limits};

/// Turns the file `name` into tokens, of which the last is `End`. Faults go to the session's diagnostics.
///
/// `has_builtin` answers `__has_builtin`, since only the compiler knows.
pub fn preprocess(
    name: &str,
    source: &[u8],
    options: &Options,
    includes: &dyn Includes,
    has_builtin: &dyn Fn(&str) -> bool,
    session: &mut Session,
) -> Vec<Token> {
    session.diagnostics.follow(options);
    let mut preprocessor = Preprocessor {
        session,
        options,
        includes,
        has_builtin,
        file: OpenFile::default(),
        outer_files: Vec::new(),
        conditionals: Vec::new(),
        headers: FxHashMap::default(),
        read_once: Vec::new(),
        meanings: Vec::new(),
        saved_meanings: FxHashMap::default(),
        pending: Vec::new(),
        active: Vec::new(),
        spare_lists: Vec::new(),
        spent: Spent::default(),
        counter: 0,
        expands: true,
        stopped: false,
    };
    if preprocessor.admit(source.len(), Loc::NONE) {
        preprocessor.file = preprocessor.open(name.into(), Arc::new(Text::new(source)));
        preprocessor.define_options();
    }
    preprocessor.run(source.len().min(1 << 20) / 3)
}

struct OpenFile {
    path: PathBuf,
    text: Arc<Text>,
    lexer: Lexer,
    /// Where its first token is, which is where an include guard would start.
    first_token: Option<Loc>,
    /// How many conditionals were open when it was entered.
    outer_conditionals: usize,
    /// How many `-I` folders `#include_next` leaves out.
    folders_passed: usize,
}

impl Default for OpenFile {
    fn default() -> Self {
        let (text, lexer) = (Arc::new(Text::new(b"")), Lexer::new(Loc::NONE));
        Self { path: PathBuf::new(), text, lexer, first_token: None, outer_conditionals: 0, folders_passed: 0 }
    }
}

/// How much of each limit is used.
#[derive(Default)]
struct Spent {
    includes: usize,
    header_bytes: usize,
    nesting: usize,
    tokens: usize,
    /// The value of `tokens` when the outermost macro in progress began.
    tokens_before_use: usize,
    made_bytes: usize,
}

struct Preprocessor<'a> {
    session: &'a mut Session,
    options: &'a Options,
    includes: &'a dyn Includes,
    has_builtin: &'a dyn Fn(&str) -> bool,
    file: OpenFile,
    outer_files: Vec<OpenFile>,
    conditionals: Vec<Conditional>,
    headers: FxHashMap<PathBuf, Header>,
    read_once: Vec<Arc<Text>>,
    /// By symbol.
    meanings: Vec<Meaning>,
    saved_meanings: FxHashMap<Symbol, Vec<Meaning>>,
    /// Tokens to read before the file, the next one last. An `End` fences off a list that is expanded on its own.
    pending: Vec<Token>,
    /// Macros being rescanned, each with the length that `pending` has once its tokens are gone.
    active: Vec<(usize, Rc<Macro>)>,
    /// Emptied lists, kept for their memory.
    spare_lists: Vec<Vec<Token>>,
    spent: Spent,
    counter: u32,
    /// False in text that is already preprocessed.
    expands: bool,
    /// Set by an error after which going on is pointless. Every read then gives `End`.
    stopped: bool,
}

impl Preprocessor<'_> {
    fn run(&mut self, expected: usize) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(expected);
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Other => self.report_stray(token),
                TokenKind::Identifier if self.special(token) == Some(Special::Pragma) => self.pragma_operator(token),
                _ => tokens.push(token),
            }
            if tokens.len() > limits::TOKENS {
                self.stop(token.loc, format!("the program has more than the limit of {} tokens", limits::TOKENS));
            }
        }
        let loc = tokens.last().map_or(Loc::NONE, |last| last.loc);
        tokens.push(Token::new(TokenKind::End, Symbol::default(), loc));
        tokens
    }

    /// The next token after directives are obeyed, with macros left alone.
    #[inline(always)]
    fn next_raw(&mut self) -> Token {
        loop {
            self.leave_finished_macros();
            if let Some(token) = self.pending.pop() {
                return token;
            }
            if self.stopped {
                return Token::new(TokenKind::End, Symbol::default(), Loc::NONE);
            }
            let token = self.file.lexer.next::<true>(&self.file.text.bytes, &mut self.session.symbols);
            match token.kind {
                TokenKind::Hash if token.has(Token::STARTS_LINE) => self.directive(token.loc),
                TokenKind::End => self.close_file(),
                _ => return token,
            }
        }
    }

    #[inline(always)]
    fn leave_finished_macros(&mut self) {
        while let Some((_, finished)) = self.active.pop_if(|(floor, _)| *floor >= self.pending.len()) {
            finished.active.set(false);
        }
    }

    fn open(&mut self, path: PathBuf, text: Arc<Text>) -> OpenFile {
        let lexer = Lexer::new(self.session.sources.add_file(&path.to_string_lossy(), text.clone()));
        let first_token = lexer.peek(&text.bytes).map(|(_, loc)| loc);
        OpenFile { path, text, lexer, first_token, outer_conditionals: self.conditionals.len(), folders_passed: 0 }
    }

    /// Reads `text` before the rest of the current file.
    fn enter(&mut self, path: PathBuf, text: Arc<Text>, folders_passed: usize, loc: Loc) {
        if self.admit(text.bytes.len(), loc) {
            let file = OpenFile { folders_passed, ..self.open(path, text) };
            self.outer_files.push(std::mem::replace(&mut self.file, file));
        }
    }

    fn admit(&mut self, bytes: usize, loc: Loc) -> bool {
        if self.session.sources.size() + bytes > limits::SOURCE_BYTES {
            self.stop(loc, format!("the source is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
        }
        !self.stopped
    }

    fn close_file(&mut self) {
        if let Some(loc) = self.file.lexer.open_comment {
            self.error(loc, "this comment is never closed with `*/`");
        }
        for open in self.conditionals.split_off(self.file.outer_conditionals) {
            self.error(open.loc, "this conditional has no `#endif`");
        }
        match self.outer_files.pop() {
            Some(outer) => self.file = outer,
            None => self.stopped = true,
        }
    }

    /// Makes `-D` and `-U` a file of their own, so that diagnostics can point into it.
    fn define_options(&mut self) {
        let mut text = String::new();
        for definition in &self.options.definitions {
            let line = match definition {
                Definition::Define { head, body } => format!("#define {head} {body}"),
                Definition::Undefine(name) => format!("#undef {name}"),
            };
            let line = line.split(['\n', '\r']).next().unwrap_or_default();
            // A final backslash must not join the next definition.
            let _ = writeln!(text, "{line}{}", if line.trim_end().ends_with('\\') { "\n" } else { "" });
        }
        if !text.is_empty() {
            self.enter("<options>".into(), Arc::new(Text::new(text.as_bytes())), 0, Loc::NONE);
        }
    }

    #[cold]
    fn report_stray(&mut self, token: Token) {
        let text = self.text(token);
        let message = match text.trim_start_matches('L').chars().next().unwrap_or_default() {
            '"' => "this string is not closed before the end of the line".into(),
            '\'' => "this character constant is not closed before the end of the line".into(),
            char::REPLACEMENT_CHARACTER => "this byte is not UTF-8, and is outside any comment or string".into(),
            c if c.is_ascii_graphic() => format!("`{c}` has no meaning here"),
            c => format!("the character `{}` (U+{:04X}) has no meaning here", c.escape_debug(), u32::from(c)),
        };
        self.error(token.loc, message);
    }

    fn text(&self, token: Token) -> &str {
        token.text(&self.session.symbols)
    }

    /// The tokens as they were written, with one space wherever there was any.
    fn join(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.has(Token::AFTER_SPACE) && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.text(token));
        }
        text
    }

    #[cold]
    fn error(&mut self, loc: Loc, message: impl Into<String>) -> &mut Diagnostic {
        if self.session.diagnostics.is_full() {
            self.stopped = true;
            self.pending.clear();
        }
        self.session.diagnostics.error(loc, message)
    }

    /// Reports an error and gives up. Only the first such error is kept, since the rest follow from it.
    #[cold]
    fn stop(&mut self, loc: Loc, message: String) {
        if !self.stopped {
            self.error(loc, message);
        }
        self.stopped = true;
        self.pending.clear();
    }
}
