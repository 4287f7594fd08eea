//! What the host sees of a kernel.

use std::collections::BTreeMap;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{FuncId, Space, Type};

/// An entry point. Its function returns nothing and has one parameter for each of `params`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub function: FuncId,
    pub params: Vec<KernelParam>,
    pub attributes: KernelAttributes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelAttributes {
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// How many sub-groups a work-group must have.
    pub required_sub_groups: Option<u32>,
    /// By a pointer parameter's index, the offset of the last byte that its memory may have.
    pub max_byte_offsets: BTreeMap<usize, u64>,
    /// The global size need not be a multiple of the group size.
    pub non_uniform_groups: bool,
    /// The attributes as `CL_KERNEL_ATTRIBUTES` reports them.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParam {
    pub name: String,
    /// The type as `CL_KERNEL_ARG_TYPE_NAME` reports it.
    pub type_name: String,
    pub qualifiers: Qualifiers,
    pub kind: ParamKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParamKind {
    /// An integer or float.
    Scalar(Type),
    /// A vector, struct or union. The function gets a constant pointer to its bytes.
    Bytes { size: u32, align: u32 },
    /// A pointer to global, constant or local memory.
    Pointer(Space),
    /// The function gets a constant pointer to an [`crate::image::Descriptor`].
    Image(ImageKind, Access),
    /// The function gets an `i32` of [`crate::image::sampler`] bits.
    Sampler,
    /// The function gets a global pointer to the pipe's memory.
    Pipe(Access),
    /// The function gets a global pointer that stands for an on-device queue.
    Queue,
}

impl ParamKind {
    /// The type of the function's parameter.
    pub fn ty(self) -> Type {
        match self {
            Self::Scalar(ty) => ty,
            Self::Pointer(space) => Type::ptr(space),
            Self::Bytes { .. } | Self::Image(..) => Type::ptr(Space::Constant),
            Self::Sampler => Type::I32,
            Self::Pipe(_) | Self::Queue => Type::ptr(Space::Global),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// An image type, which prints as its name in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, strum::EnumIter)]
pub enum ImageKind {
    #[strum(serialize = "image1d_t")]
    D1,
    #[strum(serialize = "image1d_buffer_t")]
    D1Buffer,
    #[strum(serialize = "image1d_array_t")]
    D1Array,
    #[strum(serialize = "image2d_t")]
    D2,
    #[strum(serialize = "image2d_array_t")]
    D2Array,
    #[strum(serialize = "image2d_depth_t")]
    D2Depth,
    #[strum(serialize = "image2d_array_depth_t")]
    D2ArrayDepth,
    #[strum(serialize = "image3d_t")]
    D3,
}

bitflags! {
    /// The qualifiers of a pointer parameter.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const RESTRICT = 2;
        const VOLATILE = 4;
    }
}
