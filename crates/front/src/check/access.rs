//! Reaching objects and their parts: `*`, `&`, subscripts, members and swizzles.

use smallvec::SmallVec;
use weft_preprocess::Loc;

use super::{Checker, names};
use crate::records::Record;
use crate::tree::{Ex, Kind};
use crate::types::{Opaque, Qualified, Quals, Type, VECTOR_WIDTHS};

/// The lanes that `name` picks from a vector of `lanes`, or what is wrong with it.
fn swizzle(name: &str, lanes: u8) -> Result<SmallVec<[u8; 16]>, String> {
    let half = lanes.div_ceil(2);
    let letters = |set: &str| name.chars().map(|c| set.find(c).map(|lane| lane as u8)).collect::<Option<_>>();
    let picked: Option<SmallVec<_>> = match name {
        "lo" => return Ok((0..half).collect()),
        "hi" => return Ok((half..2 * half).collect()),
        "even" => return Ok((0..half).map(|lane| 2 * lane).collect()),
        "odd" => return Ok((0..half).map(|lane| 2 * lane + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| c.to_digit(16).map(|lane| lane as u8)).collect(),
            None => letters("xyzw").or_else(|| letters("rgba")),
        },
    };
    match picked {
        None => Err("elements are named by `xyzw`, by `rgba`, or by `s` and hexadecimal digits, without mixing".into()),
        Some(picked) if picked.iter().any(|&lane| lane >= lanes) => Err(format!("it has only {lanes} elements")),
        Some(picked) if picked.len() == 1 || VECTOR_WIDTHS.iter().any(|&n| usize::from(n) == picked.len()) => {
            Ok(picked)
        }
        Some(picked) => Err(format!("no vector has {} elements", picked.len())),
    }
}

impl<'a> Checker<'a> {
    pub fn deref(&mut self, pointer: Ex<'a>, loc: Loc) -> Ex<'a> {
        let pointer = self.value(pointer);
        match pointer.ty {
            Type::Pointer(target) => self.object(Kind::Deref(pointer), target.ty, Some(target.quals), loc),
            Type::Error => pointer,
            ty => self.reject(loc, format!("`*` needs a pointer, but this is `{ty}`")),
        }
    }

    pub fn address_of(&mut self, e: Ex<'a>, loc: Loc) -> Ex<'a> {
        match (e.kind, e.ty) {
            (_, Type::Error) => e,
            (Kind::Callee(name, _), _) => self.function_as_value(name, loc),
            (Kind::Deref(pointer), _) => self.node(Kind::Convert(pointer), pointer.ty, loc),
            (Kind::Swizzle(..) | Kind::Lane(..), _) => {
                let help = "cast the address of the whole vector to a pointer to its element type";
                self.reject_with(loc, "an element of a vector has no address", help)
            }
            (_, Type::Opaque(Opaque::Image(..) | Opaque::Sampler) | Type::Block(_) | Type::Pipe(..)) => {
                self.reject_with(loc, format!("there are no pointers to `{}`", e.ty), "pass the value itself")
            }
            _ if e.object.is_none() => {
                self.reject(loc, "`&` needs a variable or another object, but this is only a value")
            }
            (Kind::Variable(variable), _) => self.address_as(e, variable.ty.get()),
            _ => self.address_as(e, e.ty.into()),
        }
    }

    pub fn subscript(&mut self, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Ex<'a> {
        let (base, index) = if a.ty.is_integer() && !b.ty.is_integer() { (b, a) } else { (a, b) };
        let index = self.value(index);
        match base.ty {
            _ if base.ty.is_error() || index.ty.is_error() => self.invalid(loc),
            _ if !index.ty.is_integer() => {
                self.reject(index.loc, format!("an index must be an integer, but this is `{}`", index.ty))
            }
            Type::Array(array) => {
                let quals = base.object.or(Some(Quals::default()));
                self.object(Kind::Element(base, self.convert(index, Type::LONG)), array.element.ty, quals, loc)
            }
            Type::Vector(scalar, lanes) => {
                let kind = match self.try_constant_lane(index, lanes) {
                    Some(lane) => Kind::Swizzle(base, self.list(&[lane])),
                    None => Kind::Lane(base, self.convert(index, Type::INT)),
                };
                self.object(kind, Type::Scalar(scalar), base.object, loc)
            }
            Type::Pointer(_) => {
                let element = self.offset(base, index, 1, loc);
                self.deref(element, loc)
            }
            Type::Opaque(Opaque::Image(..)) => {
                self.reject_with(loc, "an image cannot be indexed", "use `read_imagef`, `write_imagef` and their kin")
            }
            ty => self.reject(loc, format!("only arrays, pointers and vectors can be indexed, but this is `{ty}`")),
        }
    }

    fn try_constant_lane(&mut self, index: Ex<'a>, lanes: u8) -> Option<u8> {
        let Kind::Literal(lane) = index.kind else { return None };
        u8::try_from(lane).ok().filter(|&lane| lane < lanes)
    }

    /// `pointer` moved by `steps` of what it points to, forwards or backwards as `direction` is 1 or -1.
    pub(super) fn offset(&mut self, pointer: Ex<'a>, steps: Ex<'a>, direction: i64, loc: Loc) -> Ex<'a> {
        match self.stride(pointer.ty, loc) {
            Some(size) => {
                self.node(Kind::Offset(pointer, self.convert(steps, Type::LONG), size * direction), pointer.ty, loc)
            }
            None => self.invalid(loc),
        }
    }

    pub(super) fn stride(&mut self, pointer: Type<'a>, loc: Loc) -> Option<i64> {
        let target = pointer.pointee()?.ty;
        let size = if target.is_void() { Some(1) } else { target.size() };
        if size.is_none() {
            self.error(loc, format!("`{pointer}` cannot be moved, since the size of `{target}` is not known"));
        }
        size.map(|size| size as i64)
    }

    pub fn arrow(&mut self, pointer: Ex<'a>, name: &'a str, loc: Loc) -> Ex<'a> {
        let pointer = self.value(pointer);
        if pointer.ty.pointee().is_none() && !pointer.ty.is_error() {
            return self.reject_with(
                loc,
                format!("`->` needs a pointer, but this is `{}`", pointer.ty),
                "write `.` instead",
            );
        }
        let object = self.deref(pointer, pointer.loc);
        self.member(object, name, loc)
    }

    pub fn member(&mut self, e: Ex<'a>, name: &'a str, loc: Loc) -> Ex<'a> {
        match e.ty {
            Type::Error => e,
            Type::Vector(scalar, lanes) => match swizzle(name, lanes) {
                Ok(picked) => {
                    let ty = Type::lanes_of(scalar, picked.len() as u8);
                    self.object(Kind::Swizzle(e, self.list(&picked)), ty, e.object, loc)
                }
                Err(reason) => self.reject(loc, format!("`{}` has no `.{name}`: {reason}", e.ty)),
            },
            Type::Record(record) => match self.find_field(record, name, loc) {
                Some((ty, offset)) => {
                    self.object(Kind::Member(e, offset), ty.ty, e.object.map(|quals| quals.with(ty.quals)), loc)
                }
                None => self.invalid(loc),
            },
            Type::Pointer(_) => {
                self.reject_with(loc, format!("`{}` is a pointer, so it has no members", e.ty), "write `->` instead")
            }
            ty => self.reject(loc, format!("`{ty}` is not a struct, a union or a vector, so it has no `.{name}`")),
        }
    }

    fn find_field(&mut self, record: &'a Record<'a>, name: &str, loc: Loc) -> Option<(Qualified<'a>, u64)> {
        let (mut ty, mut offset) = (Qualified::from(Type::Record(record)), 0);
        while let Type::Record(record) = ty.ty {
            let field = record.fields()[self.field_position(record, name, loc)?];
            (ty, offset) = (field.ty.with(ty.quals), offset + field.offset);
            if !field.name.is_empty() {
                break;
            }
        }
        Some((ty, offset))
    }

    /// The index of the field that is called `name`, or of the nameless one that holds it.
    pub(super) fn field_position(&mut self, record: &'a Record<'a>, name: &str, loc: Loc) -> Option<usize> {
        let (ty, layout) = (Type::Record(record), record.layout());
        let position = layout.and_then(|layout| layout.position(name));
        match layout {
            _ if position.is_some() || self.diagnostics.is_full() => {}
            Some(layout) => {
                let error = self.error(loc, format!("`{ty}` has no member `{name}`"));
                names::nearest(name, layout.names()).map(|other| error.help(format!("did you mean `{other}`?")));
            }
            None => _ = self.error(loc, format!("`{ty}` is not defined, so it has no member `{name}`")),
        }
        position
    }

    /// `sizeof`.
    pub fn size_of(&mut self, ty: Type<'a>, loc: Loc) -> Ex<'a> {
        match ty.size() {
            Some(size) => self.literal(size, Type::ULONG, loc),
            None => self.reject(loc, format!("the size of `{ty}` is not known")),
        }
    }

    /// `vec_step`.
    pub fn step_of(&mut self, ty: Type<'a>, loc: Loc) -> Ex<'a> {
        if ty.is_aggregate() {
            return self.reject(loc, format!("`vec_step` needs a scalar or a vector, but this is `{ty}`"));
        }
        self.literal(ty.lanes().next_power_of_two().into(), Type::INT, loc)
    }

    /// The `ty` at address zero, whose members' addresses are their offsets.
    pub fn object_at_zero(&mut self, ty: Qualified<'a>, loc: Loc) -> Ex<'a> {
        let null = self.literal(0, self.pointer_to(ty.with(Quals::of(weft_ir::Space::Private))), loc);
        self.deref(null, loc)
    }
}
