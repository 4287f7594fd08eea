//! `#pragma` and `_Pragma`.

use super::Preprocessor;
use crate::lexer::Lexer;
use crate::{Extension, Loc, Symbol, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, name: Token) {
        let [open, string, close] = [(); 3].map(|()| self.next_expanded());
        if (open.kind, string.kind, close.kind) != (TokenKind::LParen, TokenKind::String, TokenKind::RParen) {
            self.error(name.loc, "`_Pragma` takes one string in parentheses");
            return;
        }
        let quoted = self.text(string).trim_start_matches('L');
        let pieces = quoted[1..quoted.len() - 1].split("\\\\").map(|piece| piece.replace("\\\"", "\""));
        let text = pieces.collect::<Vec<_>>().join("\\");
        if self.spend_bytes(text.len(), name.loc) {
            let words = Lexer::tokens(&text, name.loc, &mut self.session.symbols);
            self.pragma(name.loc, words);
        }
    }

    /// Obeys a pragma, passes it on to the parser, or drops it as unknown.
    pub(super) fn pragma(&mut self, loc: Loc, mut words: Vec<Token>) {
        let word = |index: usize| words.get(index).map_or("", |&word| self.text(word));
        // How many words to keep from expansion.
        let fixed = match (word(0), word(1)) {
            ("OPENCL", "EXTENSION") => {
                self.check_extension(&words);
                words.len()
            }
            ("OPENCL", _) | ("STDC", "FP_CONTRACT") | ("clang", "fp") => words.len(),
            ("unroll" | "nounroll", _) => 1,
            ("clang", "loop") => 2,
            ("once", _) => return self.read_once.push(self.file.text.clone()),
            ("push_macro" | "pop_macro", "(") => {
                let (push, name) = (word(0) == "push_macro", word(2).trim_matches('"').to_owned());
                return self.save_or_restore(push, &name);
            }
            ("weft", "preprocessed") => {
                self.expands = false;
                return self.meanings.clear();
            }
            _ => return,
        };
        let rest = words.split_off(fixed);
        words.extend(self.expand_all(&rest));
        // A nested `_Pragma` or a stray character would break up the pragma.
        words.retain(|&word| word.kind != TokenKind::Other && self.special(word).is_none());
        if !self.stopped {
            self.pending.push(Token::new(TokenKind::PragmaEnd, Symbol::default(), loc));
            self.pending.extend(words.iter().rev().map(|&word| Token { flags: word.flags | Token::PAINTED, ..word }));
            self.pending.push(Token::new(TokenKind::Pragma, Symbol::default(), loc));
        }
    }

    fn save_or_restore(&mut self, save: bool, name: &str) {
        let name = self.session.symbols.intern(name);
        let current = self.meaning(name).clone();
        let saved = self.saved_meanings.entry(name).or_default();
        if save {
            saved.push(current);
        } else if let Some(meaning) = saved.pop() {
            self.set_meaning(name, meaning);
        }
    }

    fn check_extension(&mut self, words: &[Token]) {
        let texts: Vec<&str> = words.iter().map(|&word| self.text(word)).collect();
        let supported = |name| Extension::from_name(name).is_some_and(|known| self.options.extensions.contains(known));
        let (at, message) = match texts[2..] {
            [name, ":", "enable"] if name != "all" && !supported(name) => {
                (2, format!("the device does not support the extension `{name}`, so this pragma is ignored"))
            }
            [_, ":", "enable" | "disable" | "begin" | "end", ..] => return,
            _ => (1, "this pragma is ignored; its form is `OPENCL EXTENSION name : enable`".into()),
        };
        self.session.diagnostics.warning(words[at].loc, message);
    }
}
