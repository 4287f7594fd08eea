//! Types as people read them, in diagnostics and in the names of overloaded functions.

use std::fmt::{self, Display, Formatter};

use weft_ir::Space;

use crate::types::{Opaque, Qualified, Signature, Type};

impl Opaque {
    pub fn name(self) -> String {
        match self {
            Self::Image(kind, _) => kind.to_string(),
            Self::Sampler => "sampler_t".into(),
            Self::Event => "event_t".into(),
            Self::Queue => "queue_t".into(),
            Self::DeviceEvent => "clk_event_t".into(),
            Self::ReserveId => "reserve_id_t".into(),
        }
    }
}

impl Display for Type<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Error => f.write_str("?"),
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Vector(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Self::Atomic(scalar) => write!(f, "atomic_{}", scalar.name()),
            Self::Opaque(Opaque::Image(kind, access)) => write!(f, "{access} {kind}"),
            Self::Opaque(opaque) => f.write_str(&opaque.name()),
            Self::Pointer(target) if matches!(target.ty, Self::Array(_)) => write!(f, "{target} (*)"),
            Self::Pointer(target) => write!(f, "{target} *"),
            Self::Array(_) => {
                write!(f, "{}", self.innermost())?;
                let mut ty = *self;
                while let Self::Array(array) = ty {
                    write!(f, "[{}]", array.length.map(|length| length.to_string()).unwrap_or_default())?;
                    ty = array.element.ty;
                }
                Ok(())
            }
            Self::Record(record) => {
                f.write_str(record.name.get().unwrap_or(if record.is_union { "union {...}" } else { "struct {...}" }))
            }
            Self::Function(signature) => write!(f, "{} {signature}", signature.returns),
            Self::Block(signature) => write!(f, "{} (^){signature}", signature.returns),
            Self::Pipe(packet, access) => write!(f, "{access} pipe {}", packet.ty),
        }
    }
}

impl Display for Qualified<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_pointer = self.ty.pointee().is_some();
        let space = self.quals.space.filter(|&space| !(is_pointer && space == Space::Private));
        let space = space.map(|space| space.to_string());
        let words = [self.quals.is_const.then_some("const"), self.quals.is_volatile.then_some("volatile")];
        let mut words = words.into_iter().chain([space.as_deref()]).flatten();
        if is_pointer {
            write!(f, "{}", self.ty)?;
            return words.try_for_each(|word| write!(f, " {word}"));
        }
        words.try_for_each(|word| write!(f, "{word} "))?;
        write!(f, "{}", self.ty)
    }
}

/// The parameters' types, in parentheses.
impl Display for Signature<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&type_list(self.params.iter().map(|param| param.ty.ty)))
    }
}

pub fn type_list<'a>(types: impl Iterator<Item = Type<'a>>) -> String {
    format!("({})", types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", "))
}

impl Qualified<'_> {
    /// The name that the source gave it, without qualifiers or spaces around a star.
    pub fn written_name(self) -> String {
        match (self.alias.filter(|alias| !alias.name.is_empty()), self.ty) {
            (_, Type::Pipe(packet, _)) => packet.written_name(),
            (Some(alias), _) => alias.name.into(),
            (None, Type::Pointer(target)) => target.written_name() + "*",
            (None, Type::Opaque(opaque)) => opaque.name(),
            (None, ty) => ty.to_string(),
        }
    }
}
