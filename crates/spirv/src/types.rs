//! SPIR-V's types, with their layout in memory and the scalars that their values are made of.

use std::rc::Rc;

use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use weft_ir::{self as ir, Access, ImageKind, Space};

use crate::binary::{Id, Instruction};
use crate::unit::Unit;
use crate::{Result, ensure, error};

/// The specification's own limit.
const MOST_NESTING: u32 = 255;
/// No object is larger than the address space that processors have.
const MOST_BYTES: u64 = 1 << 48;
/// A value with more parts than this can only stay in memory.
const MOST_WEIGHT: u64 = 1 << 17;

pub type Ty = Rc<Type>;

pub enum Kind {
    /// A type without values: void, a function, or a struct that is not defined.
    Void,
    /// A number or boolean in one or more lanes.
    Lanes(ir::Type, u8),
    Array(Ty, u64),
    /// The members and their offsets.
    Struct(Vec<(Ty, u64)>),
    /// The target may be defined later.
    Pointer(Space, Option<Id>),
    Image(ImageKind, Access),
    Sampler,
    SampledImage(Ty),
    Pipe(Access),
    Queue,
    /// An opaque 64-bit value, with its name in OpenCL C.
    Token(&'static str),
}

pub struct Type {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// The number of scalars in a value.
    pub leaf_count: u64,
    /// The number of its scalars and composites, empty ones too: the cost of a walk over it.
    pub weight: u64,
    depth: u32,
}

/// One scalar of a value, and its place in memory. A boolean takes a byte there.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub ty: ir::Type,
    pub offset: u64,
}

fn bytes(ty: ir::Type) -> u64 {
    ty.bits().div_ceil(8).into()
}

impl Type {
    fn plain(kind: Kind, size: u64, leaf_count: u64) -> Ty {
        Rc::new(Self { kind, size, align: size.max(1) as u32, leaf_count, weight: leaf_count.max(1), depth: 0 })
    }

    pub fn void() -> Ty {
        Self::plain(Kind::Void, 0, 0)
    }

    pub fn pointer_to_anything(space: Space) -> Ty {
        Self::plain(Kind::Pointer(space, None), 8, 1)
    }

    pub fn sampler() -> Ty {
        Self::plain(Kind::Sampler, 4, 1)
    }

    pub fn lanes_of(lane: ir::Type, count: u8) -> Ty {
        Self::plain(Kind::Lanes(lane, count), bytes(lane) * u64::from(count.next_power_of_two()), count.into())
    }

    fn array(element: Ty, length: u64) -> Result<Ty> {
        let times = |count: u64| count.saturating_mul(length);
        let (size, leaf_count, weight) = (times(element.size), times(element.leaf_count), times(element.weight));
        let (align, depth) = (element.align, element.depth + 1);
        Self { kind: Kind::Array(element, length), size, align, leaf_count, weight: weight.saturating_add(1), depth }
            .limited()
    }

    fn structure(members: Vec<Ty>, is_packed: bool) -> Result<Ty> {
        let mut whole = Self { kind: Kind::Void, size: 0, align: 1, leaf_count: 0, weight: 1, depth: 0 };
        let mut placed = Vec::with_capacity(members.len());
        for member in members {
            let align = if is_packed { 1 } else { member.align };
            let offset = whole.size.next_multiple_of(align.into());
            ensure!(offset <= MOST_BYTES, "the type is larger than memory");
            (whole.size, whole.align) = (offset + member.size, whole.align.max(align));
            (whole.leaf_count, whole.depth) = (whole.leaf_count + member.leaf_count, whole.depth.max(member.depth + 1));
            whole.weight = whole.weight.saturating_add(member.weight);
            placed.push((member, offset));
        }
        Self { kind: Kind::Struct(placed), size: whole.size.next_multiple_of(whole.align.into()), ..whole }.limited()
    }

    /// Whether a value of one can stand for the other without harm. Equal types may be declared several times.
    pub fn is_like(&self, other: &Self) -> bool {
        let measures = |ty: &Self| (ty.size, ty.leaf_count, ty.weight, ty.depth);
        measures(self) == measures(other)
    }

    fn limited(self) -> Result<Ty> {
        ensure!(self.size <= MOST_BYTES, "the type is larger than memory");
        ensure!(self.depth <= MOST_NESTING, "types are nested more than {MOST_NESTING} deep");
        Ok(Rc::new(self))
    }

    /// The IR type of each lane of a type that is no aggregate.
    pub fn lane(&self) -> Result<ir::Type> {
        Ok(match self.kind {
            Kind::Lanes(lane, _) => lane,
            Kind::Pointer(space, _) => ir::Type::ptr(space),
            Kind::Image(..) => ir::Type::ptr(Space::Constant),
            Kind::Sampler => ir::Type::I32,
            Kind::Pipe(_) | Kind::Queue => ir::Type::ptr(Space::Global),
            Kind::Token(_) => ir::Type::I64,
            _ => return Err(error!("a scalar or vector type is needed")),
        })
    }

    pub fn lanes(&self) -> u8 {
        if let Kind::Lanes(_, count) = self.kind { count } else { 1 }
    }

    pub fn leaves(&self) -> Result<Vec<Leaf>> {
        ensure!(self.weight <= MOST_WEIGHT, "a value has more than {MOST_WEIGHT} parts");
        let mut leaves = Vec::with_capacity(self.leaf_count as usize);
        self.add_leaves(0, &mut leaves).map(|()| leaves)
    }

    pub fn leaf_types(&self) -> Result<Vec<ir::Type>> {
        Ok(self.leaves()?.iter().map(|leaf| leaf.ty).collect())
    }

    fn add_leaves(&self, offset: u64, leaves: &mut Vec<Leaf>) -> Result<()> {
        match &self.kind {
            Kind::Void => {}
            Kind::Array(element, length) => {
                (0..*length).try_for_each(|index| element.add_leaves(offset + index * element.size, leaves))?
            }
            Kind::Struct(members) => members.iter().try_for_each(|(ty, at)| ty.add_leaves(offset + at, leaves))?,
            Kind::SampledImage(image) => {
                leaves.extend([Leaf { ty: image.lane()?, offset }, Leaf { ty: ir::Type::I32, offset: offset + 8 }])
            }
            _ => {
                let ty = self.lane()?;
                leaves.extend((0..self.leaf_count).map(|lane| Leaf { ty, offset: offset + lane * bytes(ty) }));
            }
        }
        Ok(())
    }

    /// The type of every part of an array or vector.
    pub fn element(&self) -> Result<Ty> {
        match &self.kind {
            Kind::Array(element, _) => Ok(element.clone()),
            &Kind::Lanes(lane, 2..) => Ok(Self::lanes_of(lane, 1)),
            _ => Err(error!("an index goes into a type without elements")),
        }
    }

    /// The type of a composite's part, and its offset in bytes.
    pub fn part(&self, index: u64) -> Result<(Ty, u64)> {
        ensure!(index < self.part_count(), "the index {index} is outside a composite of {}", self.part_count());
        match &self.kind {
            Kind::Struct(members) => Ok(members[index as usize].clone()),
            _ => self.element().map(|element| (element.clone(), index * element.size)),
        }
    }

    pub fn part_count(&self) -> u64 {
        match &self.kind {
            Kind::Struct(members) => members.len() as u64,
            Kind::Array(_, length) => *length,
            &Kind::Lanes(_, count @ 2..) => count.into(),
            _ => 0,
        }
    }

    /// The name in OpenCL C of a number or vector. SPIR-V's integers have no sign, so the caller chooses one.
    pub fn c_name(&self, is_signed: bool) -> Option<String> {
        let Kind::Lanes(lane, count) = self.kind else { return None };
        let name = match lane.scalar {
            ir::Scalar::I8 => "char",
            ir::Scalar::I16 => "short",
            ir::Scalar::I32 => "int",
            ir::Scalar::I64 => "long",
            ir::Scalar::F16 => "half",
            ir::Scalar::F32 => "float",
            ir::Scalar::F64 => "double",
            _ => "bool",
        };
        let sign = if lane.is_int() && !is_signed { "u" } else { "" };
        Some(if count == 1 { format!("{sign}{name}") } else { format!("{sign}{name}{count}") })
    }
}

pub fn space(i: &mut Instruction) -> Result<Space> {
    Ok(match i.choice(StorageClass::from_u32)? {
        StorageClass::UniformConstant => Space::Constant,
        StorageClass::Workgroup => Space::Local,
        StorageClass::CrossWorkgroup => Space::Global,
        // Each function keeps its own copy of the built-in variables that it reads.
        StorageClass::Function | StorageClass::Input => Space::Private,
        StorageClass::Generic => Space::Generic,
        other => return Err(error!("OpenCL has no storage class {other:?}")),
    })
}

fn access(i: &mut Instruction) -> Result<Access> {
    Ok(match i.choice(AccessQualifier::from_u32)? {
        AccessQualifier::ReadOnly => Access::ReadOnly,
        AccessQualifier::WriteOnly => Access::WriteOnly,
        AccessQualifier::ReadWrite => Access::ReadWrite,
    })
}

fn image(i: &mut Instruction) -> Result<Kind> {
    let (_sampled_type, dim, is_depth, is_array) =
        (i.word()?, i.choice(Dim::from_u32)?, i.word()? == 1, i.word()? == 1);
    let (samples, _sampled, _format) = (i.word()?, i.word()?, i.word()?);
    ensure!(samples == 0, "multisampled images are not supported");
    let kind = match (dim, is_array, is_depth) {
        (Dim::Dim1D, false, false) => ImageKind::D1,
        (Dim::Dim1D, true, false) => ImageKind::D1Array,
        (Dim::DimBuffer, false, false) => ImageKind::D1Buffer,
        (Dim::Dim2D, false, false) => ImageKind::D2,
        (Dim::Dim2D, true, false) => ImageKind::D2Array,
        (Dim::Dim2D, false, true) => ImageKind::D2Depth,
        (Dim::Dim2D, true, true) => ImageKind::D2ArrayDepth,
        (Dim::Dim3D, false, false) => ImageKind::D3,
        _ => return Err(error!("OpenCL has no such image type")),
    };
    Ok(Kind::Image(kind, access(i)?))
}

impl Unit<'_> {
    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.types.get(&id).cloned().ok_or_else(|| error!("%{id} is no type that was defined before"))
    }

    /// What a pointer type points to.
    pub fn target(&self, pointer: &Type) -> Result<Ty> {
        match pointer.kind {
            Kind::Pointer(_, Some(target)) => self.ty(target),
            Kind::Pointer(_, None) => Ok(Type::void()),
            _ => Err(error!("a pointer is needed")),
        }
    }

    /// Reads the definition of a type, and tells whether the instruction was one.
    pub fn define_type(&mut self, i: &mut Instruction) -> Result<bool> {
        let mut rest = *i;
        let Some(id) = rest.optional() else { return Ok(false) };
        let Some(ty) = self.new_type(id, &mut rest)? else { return Ok(false) };
        self.types.insert(id, ty);
        Ok(true)
    }

    fn new_type(&mut self, id: Id, i: &mut Instruction) -> Result<Option<Ty>> {
        let word = |kind| Type::plain(kind, 8, 1);
        Ok(Some(match i.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeOpaque => Type::void(),
            Op::TypeBool => Type::lanes_of(ir::Type::BOOL, 1),
            Op::TypeInt => match i.word()? {
                bits @ (8 | 16 | 32 | 64) => Type::lanes_of(ir::Type::int(bits), 1),
                bits => return Err(error!("OpenCL has no integer of {bits} bits")),
            },
            Op::TypeFloat => match (i.word()?, i.optional()) {
                (16, None) => Type::lanes_of(ir::Type::F16, 1),
                (32, None) => Type::lanes_of(ir::Type::F32, 1),
                (64, None) => Type::lanes_of(ir::Type::F64, 1),
                (bits, _) => return Err(error!("OpenCL has no such float of {bits} bits")),
            },
            Op::TypeVector => match (&self.ty(i.word()?)?.kind, i.word()?) {
                (&Kind::Lanes(lane, 1), count @ (2 | 3 | 4 | 8 | 16)) => Type::lanes_of(lane, count as u8),
                _ => return Err(error!("a vector has 2, 3, 4, 8 or 16 numbers or booleans")),
            },
            Op::TypeArray => Type::array(self.ty(i.word()?)?, self.number(i.word()?)?)?,
            Op::TypeStruct => {
                let is_packed = self.annotations.has(id, Decoration::CPacked);
                self.has_packed_structs |= is_packed;
                Type::structure(i.operands.iter().map(|&member| self.ty(member)).collect::<Result<_>>()?, is_packed)?
            }
            Op::TypePointer => word(Kind::Pointer(space(i)?, Some(i.word()?))),
            // Until its definition it is only a member of structs, and needs no target.
            Op::TypeForwardPointer => Type::pointer_to_anything(space(i)?),
            Op::TypeImage => word(image(i)?),
            Op::TypeSampler => Type::sampler(),
            Op::TypeSampledImage => {
                let image = self.ty(i.word()?)?;
                ensure!(matches!(image.kind, Kind::Image(..)), "an image type is needed");
                Type::plain(Kind::SampledImage(image), 16, 2)
            }
            Op::TypePipe => word(Kind::Pipe(access(i)?)),
            Op::TypeQueue => word(Kind::Queue),
            Op::TypeEvent => word(Kind::Token("event_t")),
            Op::TypeDeviceEvent => word(Kind::Token("clk_event_t")),
            Op::TypeReserveId => word(Kind::Token("reserve_id_t")),
            _ => return Ok(None),
        }))
    }
}
