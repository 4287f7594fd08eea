//! Tokens as text.

use std::fmt::Write;

use crate::preprocessor::quote;
use crate::{Place, Session, Token, TokenKind};

/// Beyond these, a gap is cheaper to state with `#line`, or not worth keeping.
const MOST_BLANK_LINES: u32 = 8;
const WIDEST_INDENT: usize = 200;

/// Text that preprocesses back to `tokens` under any options and without any header, with each token on its line of
/// its file.
pub fn print(tokens: &[Token], session: &Session) -> String {
    let mut text = String::with_capacity(tokens.len() * 4);
    text.push_str("#pragma weft preprocessed");
    let mut here: Option<Place> = None;
    let mut line_start = 0;
    let mut previous = TokenKind::PragmaEnd;
    let mut in_pragma = false;
    for &token in tokens.iter().filter(|token| token.kind != TokenKind::End) {
        let mut column = 0;
        if !in_pragma {
            let place = session.sources.place(token.loc);
            let least = u32::from(token.kind == TokenKind::Pragma || previous == TokenKind::PragmaEnd);
            let same_file = here.filter(|here| here.file == place.file);
            let before = text.len();
            match same_file.and_then(|here| place.line.checked_sub(here.line)) {
                Some(gap) if (least..=MOST_BLANK_LINES).contains(&gap) => (0..gap).for_each(|_| text.push('\n')),
                _ if same_file.is_some() => _ = writeln!(text, "\n#line {}", place.line),
                _ => {
                    let name = quote(&session.sources.file_names()[place.file as usize]);
                    _ = writeln!(text, "\n#line {} {}", place.line, without_trigraphs(name));
                }
            }
            if text.len() > before {
                (line_start, previous) = (text.len(), TokenKind::End);
            }
            here = Some(place);
            column = (place.column as usize).saturating_sub(1);
        }
        let indent = if column <= WIDEST_INDENT { column.saturating_sub(text.len() - line_start) } else { 0 };
        let spaces = indent.max(usize::from(would_join(previous, token.kind)));
        (0..spaces).for_each(|_| text.push(' '));
        match token.text(&session.symbols) {
            spelling if token.kind == TokenKind::String => text.push_str(&without_trigraphs(spelling.into())),
            spelling => text.push_str(spelling),
        }
        in_pragma = token.kind == TokenKind::Pragma || (in_pragma && token.kind != TokenKind::PragmaEnd);
        previous = token.kind;
    }
    text.push('\n');
    text
}

fn without_trigraphs(mut string: String) -> String {
    while string.contains("??") {
        string = string.replace("??", "?\\?");
    }
    string
}

/// Whether tokens of these kinds could read as something else with no space between them.
fn would_join(left: TokenKind, right: TokenKind) -> bool {
    use TokenKind::*;
    let is_apart = |kind| {
        matches!(kind, LParen | RParen | LBracket | RBracket | LBrace | RBrace | Comma | Semicolon | PragmaEnd | End)
    };
    let is_word = |kind| matches!(kind, Identifier | Number | Char | String | Pragma);
    match (left, right) {
        (Number, Dot | Ellipsis | Plus | Minus | PlusPlus | MinusMinus | PlusEq | MinusEq | Arrow) => true,
        (Dot | Ellipsis, Number) | (Question, _) => true,
        _ => !is_apart(left) && !is_apart(right) && is_word(left) == is_word(right),
    }
}
