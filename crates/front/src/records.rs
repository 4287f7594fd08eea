//! Structs and unions, and how they are laid out.

use std::cell::Cell;

use bumpalo::Bump;
use weft_preprocess::Loc;

use crate::types::{Qualified, Scalar, Type};

/// Two records are the same type only if they are the same declaration.
pub struct Record<'a> {
    pub is_union: bool,
    /// Such as `struct point`. One without a tag takes the name of its first typedef.
    pub name: Cell<Option<&'a str>>,
    layout: Cell<Option<&'a Layout<'a>>>,
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Empty for a struct or union whose members count as members of this one.
    pub name: &'a str,
    pub loc: Loc,
    pub ty: Qualified<'a>,
    pub offset: u64,
}

/// The attributes of a record or of one member.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub packed: bool,
    pub aligned: Option<u32>,
}

pub struct Layout<'a> {
    pub fields: &'a [Field<'a>],
    /// Every name that can follow a dot, sorted, with the index of the field that is or holds it.
    names: &'a [(&'a str, usize)],
    pub size: u64,
    pub align: u32,
    pub depth: u32,
    pub has_const: bool,
    /// A member, at any depth, that the host cannot lay out.
    pub unportable: Option<&'a Field<'a>>,
    /// A member, at any depth, that is a pointer.
    pub pointer: Option<&'a Field<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(is_union: bool, name: Option<&'a str>) -> Self {
        Self { is_union, name: Cell::new(name), layout: Cell::new(None) }
    }

    /// Nothing until it is defined.
    pub fn layout(&self) -> Option<&'a Layout<'a>> {
        self.layout.get()
    }

    pub fn fields(&self) -> &'a [Field<'a>] {
        self.layout().map_or(&[], |layout| layout.fields)
    }

    pub fn define(&self, arena: &'a Bump, members: &[(Field<'a>, Packing)], packing: Packing) -> &'a Layout<'a> {
        let (mut size, mut align) = (0u64, packing.aligned.unwrap_or(1));
        let fields: &[Field] = arena.alloc_slice_fill_iter(members.iter().map(|&(field, own)| {
            let natural = if own.packed || packing.packed { 1 } else { field.ty.align() };
            let field_align = natural.max(own.aligned.unwrap_or(1));
            let offset = if self.is_union { 0 } else { size.next_multiple_of(field_align.into()) };
            // Past the limit, only the fact that it is too large matters.
            size = size.max(offset + field.ty.ty.size().unwrap_or(0)).min(2 * crate::limits::TYPE_BYTES);
            align = align.max(field_align);
            Field { offset, ..field }
        }));
        let mut names = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            match field.nested().filter(|_| field.name.is_empty()) {
                Some(inner) => names.extend(inner.names.iter().map(|&(name, _)| (name, index))),
                None => names.push((field.name, index)),
            }
        }
        names.sort_unstable();
        let find = |is_one: fn(Qualified) -> bool, nested: fn(&Layout<'a>) -> Option<&'a Field<'a>>| {
            fields.iter().find_map(|field| if is_one(field.ty) { Some(field) } else { nested(field.nested()?) })
        };
        let layout = arena.alloc(Layout {
            fields,
            names: arena.alloc_slice_copy(&names),
            size: size.next_multiple_of(align.into()),
            align,
            depth: 1 + fields.iter().map(|field| field.ty.ty.depth()).max().unwrap_or(0),
            has_const: fields.iter().any(|f| f.ty.quals.is_const || f.nested().is_some_and(|inner| inner.has_const)),
            unportable: find(is_unportable, |layout| layout.unportable),
            pointer: find(|ty| ty.ty.innermost().pointee().is_some(), |layout| layout.pointer),
        });
        self.layout.set(Some(layout));
        layout
    }
}

/// Whether the host has no way to give a value of this type.
pub fn is_unportable(ty: Qualified) -> bool {
    match ty.ty {
        Type::Array(array) => is_unportable(array.element),
        Type::Scalar(Scalar::Bool) => true,
        _ => ty.alias.is_some_and(|alias| alias.is_device_sized),
    }
}

impl<'a> Field<'a> {
    fn nested(&self) -> Option<&'a Layout<'a>> {
        if let Type::Record(record) = self.ty.ty.innermost() { record.layout() } else { None }
    }
}

impl<'a> Layout<'a> {
    /// The index of the field that is called `name`, or of the nameless one that holds it.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.binary_search_by_key(&name, |entry| entry.0).ok().map(|found| self.names[found].1)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.names.iter().map(|entry| entry.0)
    }

    /// A name that two members have, and the later of them.
    pub fn repeated(&self) -> Option<(&'a str, &'a Field<'a>)> {
        self.names.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[1].0, &self.fields[pair[1].1]))
    }
}
