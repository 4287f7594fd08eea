//! The macros that every program starts with. They are looked up by name, so there is nothing to set up.

use std::borrow::Cow;

use super::headers::Search;
use crate::{Extension, MathOptions, Options, Version};

/// A name that the preprocessor works out itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Special {
    Line,
    File,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude(Search),
    HasBuiltin,
    /// An operator of `#if` that is true for these names, which may have underscores around them.
    Has(&'static [&'static str]),
}

const ATTRIBUTES: &[&str] = &[
    "aligned",
    "always_inline",
    "const",
    "endian",
    "ext_vector_type",
    "noinline",
    "nosvm",
    "opencl_unroll_hint",
    "overloadable",
    "packed",
    "pure",
    "reqd_work_group_size",
    "unused",
    "vec_type_hint",
    "vector_size",
    "work_group_size_hint",
];
const FEATURES: &[&str] = &["attribute_ext_vector_type", "attribute_overloadable", "c_static_assert"];

impl Special {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "__LINE__" => Self::Line,
            "__FILE__" => Self::File,
            "__COUNTER__" => Self::Counter,
            "__INCLUDE_LEVEL__" => Self::IncludeLevel,
            "_Pragma" => Self::Pragma,
            "__has_include" => Self::HasInclude(Search::All),
            "__has_include_next" => Self::HasInclude(Search::Next),
            "__has_attribute" => Self::Has(ATTRIBUTES),
            "__has_builtin" => Self::HasBuiltin,
            "__has_feature" | "__has_extension" => Self::Has(FEATURES),
            "__has_c_attribute" | "__has_declspec_attribute" | "__has_warning" => Self::Has(&[]),
            _ => return None,
        })
    }
}

/// The parameter list (empty if there is none) and the body of the predefined macro `name`.
pub(super) fn definition(name: &str, options: &Options) -> Option<(&'static str, Cow<'static, str>)> {
    let body = match name {
        "__kernel_exec" | "kernel_exec" => {
            let body = "__kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(T)))";
            return Some(("(X, T)", body.into()));
        }
        "ATOMIC_VAR_INIT" if options.version >= Version::Cl20 => return Some(("(value)", "(value)".into())),
        "__OPENCL_C_VERSION__" => options.version.number().to_string().into(),
        "__OPENCL_VERSION__" => Version::Cl31.number().to_string().into(),
        "__IMAGE_SUPPORT__" if options.extensions.contains(Extension::__opencl_c_images) => "1".into(),
        "__FAST_RELAXED_MATH__" if options.math.contains(MathOptions::FAST_RELAXED_MATH) => "1".into(),
        "__FINITE_MATH_ONLY__" => u8::from(options.math.contains(MathOptions::FINITE_MATH_ONLY)).to_string().into(),
        _ if name.starts_with("cl_") || name.starts_with("__opencl_c_") => {
            Extension::from_name(name).filter(|&extension| has_macro(extension, options)).map(|_| "1")?.into()
        }
        _ if name.starts_with(|first: char| first.is_ascii_lowercase()) => return None,
        _ if name.starts_with("M_") => math_constant(name)?.into(),
        _ => constant(name).or_else(|| since_2_0(name).filter(|_| options.version >= Version::Cl20))?.into(),
    };
    Some(("", body))
}

fn has_macro(extension: Extension, options: &Options) -> bool {
    // Features that an extension brings exist in any version of the language.
    let of_extension =
        ["_ext_", "_integer_dot_product_", "_kernel_clock_"].iter().any(|part| extension.name().contains(part));
    options.extensions.contains(extension)
        && (!extension.is_feature() || options.version >= Version::Cl20 || of_extension)
}

fn math_constant(name: &str) -> Option<String> {
    use std::f64::consts;
    let (stem, suffix) = match name.rsplit_once('_')? {
        (stem, "F") => (stem, "f"),
        (stem, "H") => (stem, "h"),
        _ => (name, ""),
    };
    let value = match stem {
        "M_E" => consts::E,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "M_PI" => consts::PI,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_SQRT2" => consts::SQRT_2,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

fn constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "__STDC__" | "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__WEFTCL__" => "1",
        "__STDC_VERSION__" => "199901L",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        // Fixed, so that equal sources give equal programs.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void *)0)",

        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "INFINITY" | "HUGE_VALF" => "(__builtin_inff())",
        "HUGE_VAL" => "(__builtin_inf())",
        "NAN" => "(__builtin_nanf(\"\"))",
        "FLT_RADIX" | "DBL_RADIX" | "HALF_RADIX" => "2",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_EPSILON" => "0x1.0p-23f",
        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1.0p-1022",
        "DBL_EPSILON" => "0x1.0p-52",
        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1.0p-14h",
        "HALF_EPSILON" => "0x1.0p-10h",

        "CLK_LOCAL_MEM_FENCE" => "1",
        "CLK_GLOBAL_MEM_FENCE" => "2",
        "CLK_IMAGE_MEM_FENCE" => "4",

        "CLK_NORMALIZED_COORDS_FALSE" | "CLK_ADDRESS_NONE" => "0",
        "CLK_NORMALIZED_COORDS_TRUE" => "1",
        "CLK_ADDRESS_CLAMP_TO_EDGE" => "2",
        "CLK_ADDRESS_CLAMP" => "4",
        "CLK_ADDRESS_REPEAT" => "6",
        "CLK_ADDRESS_MIRRORED_REPEAT" => "8",
        "CLK_FILTER_NEAREST" => "0x10",
        "CLK_FILTER_LINEAR" => "0x20",

        // Channel orders and types have the values of the host's constants.
        "CLK_R" => "0x10B0",
        "CLK_A" => "0x10B1",
        "CLK_RG" => "0x10B2",
        "CLK_RA" => "0x10B3",
        "CLK_RGB" => "0x10B4",
        "CLK_RGBA" => "0x10B5",
        "CLK_BGRA" => "0x10B6",
        "CLK_ARGB" => "0x10B7",
        "CLK_INTENSITY" => "0x10B8",
        "CLK_LUMINANCE" => "0x10B9",
        "CLK_Rx" => "0x10BA",
        "CLK_RGx" => "0x10BB",
        "CLK_RGBx" => "0x10BC",
        "CLK_DEPTH" => "0x10BD",
        "CLK_sRGB" => "0x10BF",
        "CLK_sRGBx" => "0x10C0",
        "CLK_sRGBA" => "0x10C1",
        "CLK_sBGRA" => "0x10C2",
        "CLK_ABGR" => "0x10C3",
        "CLK_SNORM_INT8" => "0x10D0",
        "CLK_SNORM_INT16" => "0x10D1",
        "CLK_UNORM_INT8" => "0x10D2",
        "CLK_UNORM_INT16" => "0x10D3",
        "CLK_UNORM_SHORT_565" => "0x10D4",
        "CLK_UNORM_SHORT_555" => "0x10D5",
        "CLK_UNORM_INT_101010" => "0x10D6",
        "CLK_SIGNED_INT8" => "0x10D7",
        "CLK_SIGNED_INT16" => "0x10D8",
        "CLK_SIGNED_INT32" => "0x10D9",
        "CLK_UNSIGNED_INT8" => "0x10DA",
        "CLK_UNSIGNED_INT16" => "0x10DB",
        "CLK_UNSIGNED_INT32" => "0x10DC",
        "CLK_HALF_FLOAT" => "0x10DD",
        "CLK_FLOAT" => "0x10DE",
        "CLK_UNORM_INT_101010_2" => "0x10E0",
        "CLK_UNORM_INT_2_101010_EXT" => "0x10E5",
        "CLK_UNSIGNED_INT_RAW10_EXT" => "0x10E3",
        "CLK_UNSIGNED_INT_RAW12_EXT" => "0x10E4",
        "CLK_UNSIGNED_INT10X6_EXT" => "0x10E6",
        "CLK_UNSIGNED_INT12X4_EXT" => "0x10E7",
        "CLK_UNSIGNED_INT14X2_EXT" => "0x10E8",
        "CLK_UNORM_INT10X6_EXT" => "0x10E1",
        "CLK_UNORM_INT12X4_EXT" => "0x10E9",
        "CLK_UNORM_INT14X2_EXT" => "0x10EA",
        _ => return None,
    })
}

fn since_2_0(name: &str) -> Option<&'static str> {
    Some(match name {
        "ATOMIC_FLAG_INIT" | "CL_COMPLETE" | "CLK_SUCCESS" | "CLK_ENQUEUE_FLAGS_NO_WAIT" => "0",
        "CL_RUNNING" | "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" | "CLK_PROFILING_COMMAND_EXEC_TIME" => "1",
        "CL_SUBMITTED" | "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" => "2",
        "CL_QUEUED" => "3",
        "CLK_OUT_OF_RESOURCES" => "(-5)",
        "CLK_INVALID_ARG_SIZE" => "(-51)",
        "CLK_INVALID_EVENT_WAIT_LIST" => "(-57)",
        "CLK_EVENT_ALLOCATION_FAILURE" => "(-100)",
        "CLK_ENQUEUE_FAILURE" => "(-101)",
        "CLK_INVALID_QUEUE" => "(-102)",
        "CLK_INVALID_NDRANGE" => "(-160)",
        "CLK_DEVICE_QUEUE_FULL" => "(-161)",
        "CLK_NULL_EVENT" => "(__weft_opaque(clk_event_t, 0))",
        "CLK_NULL_QUEUE" => "(__weft_opaque(queue_t, 0))",
        "CLK_NULL_RESERVE_ID" => "(__weft_opaque(reserve_id_t, ~0UL))",
        _ => return None,
    })
}
