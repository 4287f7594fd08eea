//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Extensions;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Version {
    Cl10 = 100,
    Cl11 = 110,
    #[default]
    Cl12 = 120,
    Cl20 = 200,
    Cl30 = 300,
    Cl31 = 310,
}

impl Version {
    pub const ALL: [Self; 6] = [Self::Cl10, Self::Cl11, Self::Cl12, Self::Cl20, Self::Cl30, Self::Cl31];

    /// The value of `__OPENCL_C_VERSION__`, such as 120.
    pub const fn number(self) -> u32 {
        self as u32
    }

    pub const fn major(self) -> u32 {
        self.number() / 100
    }

    pub const fn minor(self) -> u32 {
        self.number() / 10 % 10
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}

bitflags::bitflags! {
    /// The options that bear on floating-point results. Parsing sets the ones that another implies.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct MathOptions: u8 {
        const SINGLE_PRECISION_CONSTANT = 1;
        const DENORMS_ARE_ZERO = 1 << 1;
        const CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 2;
        const MAD_ENABLE = 1 << 3;
        const NO_SIGNED_ZEROS = 1 << 4;
        const UNSAFE_MATH = 1 << 5;
        const FINITE_MATH_ONLY = 1 << 6;
        const FAST_RELAXED_MATH = 1 << 7;
    }
}

const UNSAFE_MATH: MathOptions = MathOptions::UNSAFE_MATH
    .union(MathOptions::MAD_ENABLE)
    .union(MathOptions::NO_SIGNED_ZEROS)
    .union(MathOptions::DENORMS_ARE_ZERO);
const FAST_MATH: MathOptions = UNSAFE_MATH.union(MathOptions::FINITE_MATH_ONLY).union(MathOptions::FAST_RELAXED_MATH);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Definition {
    /// `-D head=body`, where the head is a name with or without parameters.
    Define { head: String, body: String },
    /// `-U name`
    Undefine(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    pub version: Version,
    /// What the device supports. No option sets it; the default is everything in the table.
    pub extensions: Extensions,
    /// The program is for the checker, which wants its lines and its uninitialised variables. No option sets it.
    pub checked: bool,
    pub definitions: Vec<Definition>,
    pub include_folders: Vec<PathBuf>,
    pub math: MathOptions,
    pub opt_disable: bool,
    /// See [`Options::needs_uniform_groups`].
    pub uniform_work_group_size: bool,
    pub no_subgroup_ifp: bool,
    pub kernel_arg_info: bool,
    pub debug: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
}

/// A sentence that names the option at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionsError(pub String);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Compile,
    Link,
    Both,
}

type Switch = (&'static str, Stage, fn(&mut Options));

const SWITCHES: &[Switch] = &[
    ("-cl-single-precision-constant", Stage::Compile, |o| o.math |= MathOptions::SINGLE_PRECISION_CONSTANT),
    ("-cl-denorms-are-zero", Stage::Both, |o| o.math |= MathOptions::DENORMS_ARE_ZERO),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Stage::Compile, |o| {
        o.math |= MathOptions::CORRECTLY_ROUNDED_DIVIDE_SQRT
    }),
    ("-cl-opt-disable", Stage::Compile, |o| o.opt_disable = true),
    ("-cl-strict-aliasing", Stage::Compile, |_| {}),
    ("-cl-uniform-work-group-size", Stage::Compile, |o| o.uniform_work_group_size = true),
    ("-cl-no-subgroup-ifp", Stage::Both, |o| o.no_subgroup_ifp = true),
    ("-cl-mad-enable", Stage::Compile, |o| o.math |= MathOptions::MAD_ENABLE),
    ("-cl-no-signed-zeros", Stage::Both, |o| o.math |= MathOptions::NO_SIGNED_ZEROS),
    // Older editions of the specification spell it so.
    ("-cl-no-signed-zeroes", Stage::Both, |o| o.math |= MathOptions::NO_SIGNED_ZEROS),
    ("-cl-unsafe-math-optimizations", Stage::Both, |o| o.math |= UNSAFE_MATH),
    ("-cl-finite-math-only", Stage::Both, |o| o.math |= MathOptions::FINITE_MATH_ONLY),
    ("-cl-fast-relaxed-math", Stage::Both, |o| o.math |= FAST_MATH),
    ("-cl-kernel-arg-info", Stage::Compile, |o| o.kernel_arg_info = true),
    ("-w", Stage::Compile, |o| o.no_warnings = true),
    ("-Werror", Stage::Compile, |o| o.warnings_are_errors = true),
    ("-g", Stage::Compile, |o| o.debug = true),
    ("-create-library", Stage::Link, |o| o.create_library = true),
    ("-enable-link-options", Stage::Link, |o| o.enable_link_options = true),
];

/// Tuning for other compilers, which changes no program's meaning.
fn is_ignored(word: &str) -> bool {
    ["-cl-nv-", "-Wno-"].iter().any(|prefix| word.starts_with(prefix))
        || ["-O0", "-O1", "-O2", "-O3", "-Wall", "-Wextra"].contains(&word)
}

impl Options {
    /// Parses the options of a build or a compilation.
    pub fn parse(text: &str) -> Result<Self, OptionsError> {
        Self::parse_for(Stage::Compile, text).map_err(OptionsError)
    }

    /// Parses the options of a link.
    pub fn parse_link(text: &str) -> Result<Self, OptionsError> {
        Self::parse_for(Stage::Link, text).map_err(OptionsError)
    }

    /// Whether the local size must divide the global size.
    pub fn needs_uniform_groups(&self) -> bool {
        self.uniform_work_group_size || self.version < Version::Cl20
    }

    fn parse_for(stage: Stage, text: &str) -> Result<Self, String> {
        let mut options = Self::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let switch = SWITCHES.iter().find(|switch| switch.0 == word);
            let wanted = switch.map_or(Stage::Compile, |switch| switch.1);
            let mut value = |what: &str| match &word[2..] {
                "" => words.next().ok_or_else(|| format!("the option `{word}` needs {what} after it")),
                joined => Ok(joined.to_owned()),
            };
            if let Some((_, _, apply)) = switch {
                apply(&mut options);
            } else if word.starts_with("-D") {
                options.definitions.push(definition(&value("a macro's name")?)?);
            } else if word.starts_with("-U") {
                options.definitions.push(Definition::Undefine(macro_head(&value("a macro's name")?)?));
            } else if word.starts_with("-I") {
                let folder = value("a folder")?;
                let unquoted = folder.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
                options.include_folders.push(unquoted.unwrap_or(&folder).into());
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                options.version = version(name)?;
            } else if is_ignored(&word) {
                continue;
            } else if word.starts_with('-') {
                return Err(format!("`{word}` is not a known option"));
            } else {
                return Err(format!("`{word}` is not an option; put double quotes around a value that has spaces"));
            }
            match (stage, wanted) {
                (Stage::Compile, Stage::Link) => return Err(format!("`{word}` is an option for linking only")),
                (Stage::Link, Stage::Compile) => {
                    return Err(format!("`{word}` is an option for compiling, not linking"));
                }
                _ => {}
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err("`-enable-link-options` needs `-create-library`".into());
        }
        Ok(options)
    }
}

fn version(name: &str) -> Result<Version, String> {
    Version::ALL.into_iter().find(|version| name.eq_ignore_ascii_case(&format!("CL{version}"))).ok_or_else(|| {
        let known = Version::ALL.map(|version| format!("CL{version}")).join(", ");
        format!("`-cl-std={name}` names no version of OpenCL C; use one of {known}")
    })
}

fn macro_head(head: &str) -> Result<String, String> {
    match head.chars().next() {
        Some(first) if first.is_alphabetic() || matches!(first, '_' | '$') => Ok(head.to_owned()),
        _ => Err(format!("`{head}` after `-D` or `-U` is not a macro's name")),
    }
}

fn definition(text: &str) -> Result<Definition, String> {
    let (head, body) = text.split_once('=').unwrap_or((text, "1"));
    Ok(Definition::Define { head: macro_head(head)?, body: body.to_owned() })
}

/// Splits at white space. Double quotes group and vanish; a backslash escapes a double quote or a space. Single quotes
/// at the start of a value group but stay, since they make a character constant. No shell splits like this, but
/// programs written for other implementations depend on each rule.
fn split(text: &str) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        if c.is_ascii_whitespace() && !quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        let starts_value = word.is_empty() || word == "-I" || word.ends_with('=');
        match c {
            '"' => quoted = !quoted,
            '\\' if rest.starts_with('"') || (rest.starts_with(' ') && !quoted) => {
                word.push_str(&rest[..1]);
                rest = &rest[1..];
            }
            '\'' if starts_value && !quoted => {
                let length = rest.find('\'').map_or(0, |at| at + 1);
                word.push(c);
                word.push_str(&rest[..length]);
                rest = &rest[length..];
            }
            _ => word.push(c),
        }
    }
    if quoted {
        return Err(format!("the double quote in the option `{}` is never closed", word.unwrap_or_default()));
    }
    words.extend(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}
