//! Source text as a tree whose parts can be simplified.

use std::fmt;

use super::types::Type;

/// A node may give way to one of the same kind within it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Value(Type),
    Condition,
    Statement,
    /// A loop or block that something jumps out of. Its statements mean something else outside it.
    Target,
    Fixed,
}

#[derive(Clone)]
pub struct Node {
    kind: Kind,
    /// Each `@` stands for the next child.
    text: String,
    children: Vec<Node>,
    /// What may always stand in its place.
    simplest: Vec<String>,
}

impl Node {
    fn new(kind: Kind, text: impl Into<String>, children: impl Into<Vec<Self>>, simplest: &[&str]) -> Self {
        let (text, children) = (text.into(), children.into());
        assert_eq!(text.matches('@').count(), children.len(), "{text}");
        Self { kind, text, children, simplest: simplest.iter().map(|&text| text.into()).collect() }
    }

    pub(super) fn value(ty: Type, text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Value(ty), text, children, &[&format!("(({ty})1)")])
    }

    pub(super) fn condition(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Condition, text, children, &["0", "1"])
    }

    pub(super) fn statement(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Statement, text, children, &[""])
    }

    pub(super) fn sequence(statements: Vec<Self>) -> Self {
        Self::statement("@".repeat(statements.len()), statements)
    }

    /// Text that can go only once nothing refers to it; until then the source does not compile without it.
    pub(super) fn declaration(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Fixed, text, children, &[""])
    }

    /// An index for reading, where the first element would do as well.
    pub(super) fn index(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Fixed, text, children, &["0"])
    }

    pub(super) fn fixed(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Fixed, text, children, &[])
    }

    pub(super) fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Makes the source as short as it can while `still_fails` holds.
    pub fn shrink(&mut self, still_fails: &mut impl FnMut(&str) -> bool) {
        while self.shrink_at(&mut Vec::new(), still_fails) {}
    }

    fn at(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |node, &index| &mut node.children[index])
    }

    fn shrink_at(&mut self, path: &mut Vec<usize>, still_fails: &mut impl FnMut(&str) -> bool) -> bool {
        let node = self.at(path).clone();
        let mut candidates: Vec<Self> = node.simplest.iter().map(|text| Self::fixed(text, [])).collect();
        if !matches!(node.kind, Kind::Fixed | Kind::Target) {
            node.nearest(node.kind, &mut candidates);
        }
        let length = node.flat().len();
        let mut changed = candidates.into_iter().filter(|candidate| candidate.flat().len() < length).any(|candidate| {
            *self.at(path) = candidate;
            still_fails(&self.to_string())
        });
        if !changed {
            *self.at(path) = node;
        }
        // Uses go before their declarations can.
        for index in (0..self.at(path).children.len()).rev() {
            path.push(index);
            changed |= self.shrink_at(path, still_fails);
            path.pop();
        }
        changed
    }

    /// The outermost nodes of this kind within it.
    fn nearest(&self, kind: Kind, found: &mut Vec<Self>) {
        for child in self.children.iter().filter(|child| child.kind != Kind::Target) {
            if child.kind == kind {
                found.push(child.clone());
            } else {
                child.nearest(kind, found);
            }
        }
    }

    fn flat(&self) -> String {
        let children = self.children.iter().map(Self::flat).chain([String::new()]);
        self.text.split('@').zip(children).map(|(text, child)| text.to_owned() + &child).collect()
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut depth = 0;
        self.flat().lines().try_for_each(|line| {
            depth -= usize::from(line.starts_with('}'));
            let written = writeln!(f, "{}{line}", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
            written
        })
    }
}
