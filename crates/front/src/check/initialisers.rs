//! Initialisers: braces, designators and strings become values at offsets.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use weft_preprocess::Loc;

use super::Checker;
use super::conversions::Purpose;
use crate::stack;
use crate::tree::{Ex, Init, Kind};
use crate::types::{Qualified, Scalar, Type};

/// An initialiser as it is written.
#[derive(Clone, Copy)]
pub enum Initialiser<'a> {
    Value(Ex<'a>),
    List(&'a [(&'a [(Designator<'a>, Loc)], Initialiser<'a>)], Loc),
}

impl Initialiser<'_> {
    pub fn loc(&self) -> Loc {
        match self {
            Self::Value(value) => value.loc,
            Self::List(_, loc) => *loc,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Designator<'a> {
    Member(&'a str),
    /// The first and last index.
    Elements(i128, i128),
}

/// A place within an aggregate.
#[derive(Clone, Copy)]
struct Level<'a> {
    ty: Type<'a>,
    offset: u64,
    index: u64,
}

type Path<'a> = SmallVec<[Level<'a>; 4]>;

impl<'a> Level<'a> {
    fn enter((ty, offset): (Type<'a>, u64)) -> Self {
        Self { ty, offset, index: 0 }
    }

    /// The type and offset of the part that is next, if any is left.
    fn part(self) -> Option<(Type<'a>, u64)> {
        match self.ty {
            Type::Array(array) if array.length.is_none_or(|length| self.index < length) => {
                let distance = self
                    .index
                    .checked_mul(array.element.ty.size()?)
                    .filter(|&bytes| bytes <= crate::limits::TYPE_BYTES)?;
                Some((array.element.ty, self.offset + distance))
            }
            Type::Record(record) => {
                let field = record.fields().get(self.index as usize).filter(|field| field.ty.ty.size().is_some())?;
                Some((field.ty.ty, self.offset + field.offset))
            }
            _ => None,
        }
    }

    fn is_union(self) -> bool {
        matches!(self.ty, Type::Record(record) if record.is_union)
    }

    fn advance(&mut self) {
        self.index = if self.is_union() { u64::MAX } else { self.index + 1 };
    }
}

#[derive(Default)]
struct Flattened<'a> {
    items: Vec<(u64, Ex<'a>)>,
    has_gaps: bool,
    /// Where the furthest item ends.
    end: u64,
    /// The bytes of each object that may have had items before, after the index of its first new one.
    renewed: Vec<(usize, Range<u64>)>,
}

impl<'a> Flattened<'a> {
    fn push(&mut self, offset: u64, value: Ex<'a>) {
        self.end = self.end.max(offset + value.ty.size().unwrap_or(0));
        self.items.push((offset, value));
    }

    /// Drops the items that lie in an object which was initialised anew after them.
    fn drop_overridden(&mut self) {
        // The ends of the bytes that later objects cover, by their starts. No two overlap.
        let mut covered = BTreeMap::<u64, u64>::new();
        let mut is_kept = vec![true; self.items.len()];
        self.renewed.sort_by_key(|&(first, _)| first);
        for (index, &(offset, _)) in self.items.iter().enumerate().rev() {
            while let Some((_, mut bytes)) = self.renewed.pop_if(|(first, _)| *first > index) {
                while let Some((&start, &end)) =
                    covered.range(..bytes.end).next_back().filter(|(_, end)| **end > bytes.start)
                {
                    covered.remove(&start);
                    bytes = start.min(bytes.start)..end.max(bytes.end);
                }
                covered.insert(bytes.start, bytes.end);
            }
            is_kept[index] = covered.range(..=offset).next_back().is_none_or(|(_, &end)| end <= offset);
        }
        let mut is_kept = is_kept.into_iter();
        self.items.retain(|_| is_kept.next() == Some(true));
    }
}

/// The bytes of `value`, if it is a string that can initialise a `ty`.
fn string_for<'a>(ty: Type, value: Ex<'a>) -> Option<&'a [u8]> {
    match (ty, value.kind) {
        (Type::Array(array), Kind::String(string))
            if matches!(array.element.ty, Type::Scalar(Scalar::Char | Scalar::UChar)) =>
        {
            Some(string.bytes)
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    /// Checks `initialiser` against `ty`, and gives that type with its length, if it had none.
    pub(super) fn initialiser(
        &mut self,
        ty: Qualified<'a>,
        initialiser: &Initialiser<'a>,
    ) -> (&'a Init<'a>, Qualified<'a>) {
        if let (&Initialiser::Value(value), false) = (initialiser, ty.ty.is_aggregate()) {
            let item = (0, self.initial_value(ty.ty, value));
            return (self.arena.alloc(Init { items: self.list(&[item]), is_complete: true }), ty);
        }
        let mut flat = Flattened::default();
        let length = self.flatten(&mut flat, ty.ty, 0, initialiser);
        flat.drop_overridden();
        let ty = match ty.ty {
            Type::Array(array) if array.length.is_none() => self.array_of(array.element.with(ty.quals), Some(length)),
            _ => ty,
        };
        (self.arena.alloc(Init { items: self.list(&flat.items), is_complete: !flat.has_gaps }), ty)
    }

    fn initial_value(&mut self, ty: Type<'a>, value: Ex<'a>) -> Ex<'a> {
        let plain = if let Type::Atomic(scalar) = ty { Type::Scalar(scalar) } else { ty };
        self.coerce(value, plain, Purpose::Initialiser)
    }

    /// Adds the items for the object of type `ty` at `offset`. For an array, gives how many elements that takes.
    fn flatten(&mut self, flat: &mut Flattened<'a>, ty: Type<'a>, offset: u64, initialiser: &Initialiser<'a>) -> u64 {
        match (*initialiser, ty) {
            (_, Type::Error) => {}
            (
                Initialiser::Value(value) | Initialiser::List(&[([], Initialiser::Value(value))], _),
                Type::Array(array),
            ) if let Some(bytes) = string_for(ty, value) => {
                let length = array.length.unwrap_or(bytes.len() as u64);
                if bytes.len() as u64 - 1 > length {
                    self.diagnostics.warning(value.loc, format!("this string is cut to fit `{ty}`"));
                }
                for (index, &byte) in (0..length).zip(bytes) {
                    flat.push(offset + index, self.literal(byte.into(), array.element.ty, value.loc));
                }
                flat.has_gaps |= length > bytes.len() as u64;
                return length;
            }
            (Initialiser::Value(value), Type::Array(_)) if !value.ty.is_error() => {
                self.forbid(
                    value.loc,
                    "an array is initialised with a list in braces",
                    "write `{ first, second, ... }`",
                );
            }
            (Initialiser::Value(value), _) => flat.push(offset, self.initial_value(ty, value)),
            (Initialiser::List(items, _), Type::Array(_) | Type::Record(_)) => {
                return stack::deeper(|| self.flatten_list(flat, Level::enter((ty, offset)), items));
            }
            (Initialiser::List([], loc), _) => flat.push(offset, self.literal(0, ty, loc)),
            (Initialiser::List(items, loc), _) if items.iter().any(|item| !item.0.is_empty()) => {
                self.error(loc, format!("`{ty}` is not a struct or an array, so its initialiser has no designators"));
            }
            (Initialiser::List(items, loc), Type::Vector(..)) => flat.push(offset, self.braced_vector(ty, items, loc)),
            (Initialiser::List([(_, first), rest @ ..], _), _) => {
                stack::deeper(|| self.flatten(flat, ty, offset, first));
                rest.first().inspect(|(_, excess)| self.warn_of_excess(ty, excess));
            }
        }
        0
    }

    fn braced_vector(
        &mut self,
        ty: Type<'a>,
        items: &[(&'a [(Designator<'a>, Loc)], Initialiser<'a>)],
        loc: Loc,
    ) -> Ex<'a> {
        let part = |mut item: &Initialiser<'a>| loop {
            match item {
                Initialiser::Value(value) => return *value,
                Initialiser::List([([], inner)], _) => item = inner,
                Initialiser::List(_, loc) => return self.reject(*loc, "an element of a vector takes one value"),
            }
        };
        let parts: SmallVec<[Ex; 16]> = items.iter().map(|(_, item)| item).map(part).collect();
        match parts[..] {
            [only] if matches!(only.kind, Kind::Literal(0)) && !only.ty.is_vector() => self.initial_value(ty, only),
            _ => self.compose(ty, &parts, loc),
        }
    }

    fn warn_of_excess(&mut self, ty: Type<'a>, excess: &Initialiser<'a>) {
        self.diagnostics.warning(excess.loc(), format!("`{ty}` has no room for this initialiser, so it is ignored"));
    }

    fn flatten_list(
        &mut self,
        flat: &mut Flattened<'a>,
        whole: Level<'a>,
        items: &[(&'a [(Designator<'a>, Loc)], Initialiser<'a>)],
    ) -> u64 {
        let mut path: Path = smallvec![whole];
        let mut length = 0;
        for (designators, item) in items {
            let mut repeats = 1;
            if !designators.is_empty() {
                flat.has_gaps = true;
                path.truncate(1);
                let Some(count) = self.designate(&mut path, designators) else { return length };
                repeats = count;
            }
            let depth = path.len();
            for repeat in 0..repeats {
                if repeat > 0 && path.len() > depth {
                    path.truncate(depth);
                    path[depth - 1].advance();
                }
                let Some((ty, offset)) = Self::next_part(flat, &mut path, item) else {
                    self.warn_of_excess(whole.ty, item);
                    return length;
                };
                let first = flat.items.len();
                if let Some(size) = ty.size().filter(|&size| size > 0 && offset < flat.end && ty.is_aggregate()) {
                    flat.renewed.push((first, offset..offset + size));
                }
                length = length.max(path[0].index.saturating_add(1));
                self.flatten(flat, ty, offset, item);
                let weight = || flat.items[first..].iter().map(|(_, value)| 1 + u64::from(value.cost)).sum::<u64>();
                if repeat > 0 && !self.spend_on_ranges(weight().saturating_sub(1), item.loc()) {
                    return length;
                }
                path.last_mut().map(Level::advance);
            }
        }
        leave_finished(&mut path);
        let is_unbounded = matches!(whole.ty, Type::Array(array) if array.length.is_none());
        flat.has_gaps |= path.len() > 1 || (path[0].part().is_some() && !is_unbounded);
        length
    }

    /// Moves to the part that `item` initialises, entering aggregates whose braces are left out.
    fn next_part(flat: &mut Flattened<'a>, path: &mut Path<'a>, item: &Initialiser<'a>) -> Option<(Type<'a>, u64)> {
        leave_finished(path);
        loop {
            let level = *path.last()?;
            let (ty, offset) = level.part()?;
            flat.has_gaps |= level.is_union();
            match item {
                Initialiser::Value(value) if ty.is_aggregate() && string_for(ty, value).is_none() => {
                    if value.ty.is_error() || (matches!(ty, Type::Record(_)) && value.ty == ty) {
                        return Some((ty, offset));
                    }
                    path.push(Level::enter((ty, offset)));
                }
                _ => return Some((ty, offset)),
            }
        }
    }

    /// Follows `designators` from the one level in `path`, and tells how many parts in a row they name.
    fn designate(&mut self, path: &mut Path<'a>, designators: &[(Designator<'a>, Loc)]) -> Option<usize> {
        let mut count = 1;
        for (step, &(designator, loc)) in designators.iter().enumerate() {
            if count > 1 {
                self.error(loc, "nothing can follow a range in a designator");
                return None;
            }
            if step > 0 {
                path.push(Level::enter(path.last()?.part()?));
            }
            loop {
                let level = path.last_mut()?;
                match (designator, level.ty) {
                    (Designator::Member(name), Type::Record(record)) => {
                        level.index = self.field_position(record, name, loc)? as u64;
                        if record.fields()[level.index as usize].name.is_empty() {
                            let inner = Level::enter(level.part()?);
                            path.push(inner);
                            continue;
                        }
                    }
                    (Designator::Elements(first, last), Type::Array(_)) => {
                        let has =
                            |index| u64::try_from(index).is_ok_and(|index| Level { index, ..*level }.part().is_some());
                        if !has(first) || !has(last) || last < first {
                            self.error(loc, format!("this designator lies outside `{}`", level.ty));
                            return None;
                        }
                        (level.index, count) = (first as u64, self.range(first, last, loc)?.count());
                    }
                    (_, Type::Error) => return None,
                    (_, ty) => {
                        self.error(loc, format!("this designator does not suit `{ty}`"))
                            .help("members are `.name`, and elements are `[index]`");
                        return None;
                    }
                }
                break;
            }
        }
        Some(count)
    }
}

/// Steps out of the inner aggregates that are full.
fn leave_finished(path: &mut Path) {
    while path.len() > 1 && path[path.len() - 1].part().is_none() {
        path.pop();
        path.last_mut().map(Level::advance);
    }
}
