//! Splits the text form into lines of tokens.

use std::str::FromStr;

use super::Error;

pub type Result<T> = std::result::Result<T, Error>;

pub fn is_word(c: char) -> bool {
    !c.is_whitespace() && !"()[]{},:=;!@\"".contains(c)
}

/// The rest of one line, which is read token by token.
#[derive(Clone, Copy)]
pub struct Line<'t> {
    number: usize,
    rest: &'t str,
}

/// The lines that hold more than a comment.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    (1..).zip(text.lines()).map(|(number, rest)| Line { number, rest }).filter(|line| !line.is_empty()).collect()
}

impl<'t> Line<'t> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { line: self.number, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.peek() {
            "" => self.error(format!("expected {what} before the end of the line")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    /// The next word or mark, or nothing at the end.
    pub fn peek(&self) -> &'t str {
        let rest = self.rest.trim_start();
        match rest.chars().next() {
            None | Some(';') => "",
            Some(first) if is_word(first) => rest.split(|c| !is_word(c)).next().unwrap_or(rest),
            Some(_) => &rest[..1],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.peek().is_empty()
    }

    pub fn take(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = &self.rest.trim_start()[token.len()..];
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The next word, as `meaning` understands it.
    pub fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        let word = Some(self.peek()).filter(|word| word.starts_with(is_word));
        let meaning = word.and_then(meaning).ok_or_else(|| self.expected(what))?;
        self.take();
        Ok(meaning)
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.word(what, |word| word.parse().ok())
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.parse("a number")
    }

    pub fn size_and_align(&mut self) -> Result<(u64, u32)> {
        let size = self.expect("size").and_then(|()| self.number())?;
        Ok((size, self.expect("align").and_then(|()| self.number())?))
    }

    pub fn string(&mut self) -> Result<String> {
        self.expect("\"")?;
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        while let Some(c) = chars.next() {
            match c {
                '"' => {
                    self.rest = chars.as_str();
                    return Ok(text);
                }
                '\\' => text.extend(chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })),
                _ => text.push(c),
            }
        }
        Err(self.error("the string does not end"))
    }

    /// The name after an `@`.
    pub fn symbol(&mut self) -> Result<String> {
        self.expect("@")?;
        if self.peek() == "\"" { self.string() } else { self.parse("a name") }
    }

    /// Items between commas, up to one of the tokens in `ends` or the end of the line.
    pub fn list<T>(&mut self, ends: &[&str], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.is_empty() && !ends.contains(&self.peek()) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list between the two `brackets`, or an empty one if none is opened.
    pub fn bracketed<T>(&mut self, brackets: [&str; 2], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat(brackets[0]) {
            return Ok(Vec::new());
        }
        let items = self.list(&brackets[1..], item)?;
        self.expect(brackets[1]).map(|()| items)
    }
}
