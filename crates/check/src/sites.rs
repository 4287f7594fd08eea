//! What an instrumented kernel asks of the checker, and the tables that give its requests their meaning.
//!
//! A request is a [`weft_ir::Service::Check`] with the words `item, subject, base, offset, value, unset`. The first is
//! what [`Action::Enter`] gave, and the second a [`Subject`]. The rest depend on the site's [`Action`].

use weft_ir::{AtomicOp, ImageKind, Space, Span};

/// A site and an object, as one word. Code keeps the object's half with each pointer, and adds the site's at an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subject(pub u64);

impl Subject {
    /// The object is in private memory, which only the code itself can reach.
    pub const PRIVATE: u64 = 1 << 63;
    /// It is private, and has a twin that says which of its bits are set.
    pub const TWINNED: u64 = 1 << 62;
    pub const GLOBAL: u64 = 1 << 61;
    pub const OBJECT_SHIFT: u32 = 32;

    pub fn new(site: usize, object: usize) -> Self {
        Self(site as u64 | (object as u64) << Self::OBJECT_SHIFT)
    }

    pub fn site(self) -> usize {
        self.0 as u32 as usize
    }

    pub fn object(self) -> usize {
        ((self.0 & (Self::GLOBAL - 1)) >> Self::OBJECT_SHIFT) as usize
    }
}

/// The first objects of every kernel. Null has no bytes, and neither has what a wild pointer points to.
pub const NULL: usize = 0;
pub const WILD: usize = 1;
/// Memory about which nothing is known, from the address 0 on.
pub const UNCHECKED: usize = 2;

/// The site of [`Action::Enter`].
pub const ENTER: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Starts a work-item. `item` is the launch, `base` the group's linear id and `offset` the linear local id.
    Enter,
    /// The local object is at `base`, so that [`Self::Find`] can find it.
    Place,
    /// Gives the object that `base` points into, as its half of a subject.
    Find(Space),
    /// Gives what the last request had no room for: an offset after [`Self::Find`], and the unset bits of a 64-bit read.
    Rest,
    /// Reads from `offset` in the object at `base`. Gives the value, and above it its unset bits.
    Read(Access),
    /// Writes `value`, of which the bits `unset` are uninitialised.
    Write(Access),
    /// Comes before an atomic whose operand has the bits `unset`. Gives [`MAY_RUN`] and [`OLD_IS_UNSET`].
    Atomic(Access, AtomicOp),
    /// An uninitialised value decides something. `value` is the subject of the access that read it.
    Decide(Decision),
    /// The object is given an uninitialised value, which the access with the subject `value` has read.
    Stain,
    DivideByZero,
    /// Comes before a barrier with the fence flags `value`, or before a collective.
    Meet(Meeting),
    /// The same for a sub-group, of which the work-items in the mask `offset` are here.
    MeetSubGroup(Meeting),
    /// The coordinates `base`, `offset` and `value` lie outside the image.
    MissImage {
        writes: bool,
    },
}

pub const MAY_RUN: u64 = 1;
pub const OLD_IS_UNSET: u64 = 2;

pub const LOCAL_FENCE: u64 = 1;
pub const GLOBAL_FENCE: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u8,
    pub align: u16,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manner {
    Plain,
    /// Part of an asynchronous copy, which no one work-item makes.
    ByGroup,
    Volatile,
    /// An atomic whose result is unused, or the read that prepares an atomic.
    Atomic,
    /// An atomic whose result may tell that another work-item is done.
    Acquiring,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    Branch,
    Address,
    Output,
    Collective,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meeting {
    Barrier,
    Collective,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub span: Span,
    pub action: Action,
}

/// What the code does through some pointers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub reads: bool,
    pub writes: bool,
    /// Every access covers whole, aligned runs of this many bytes.
    pub grain: u8,
    /// The strictest alignment that an access needs.
    pub align: u16,
}

impl Usage {
    pub const NONE: Self = Self { reads: false, writes: false, grain: 8, align: 1 };

    pub fn and(self, other: Self) -> Self {
        Self {
            reads: self.reads || other.reads,
            writes: self.writes || other.writes,
            grain: self.grain.min(other.grain),
            align: self.align.max(other.align),
        }
    }
}

/// Something that a kernel's pointers can point into.
#[derive(Clone, Debug)]
pub struct Object {
    /// Empty for a temporary.
    pub name: Box<str>,
    pub space: Space,
    pub home: Home,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    /// The kernel's pointer argument with this number.
    Argument(usize),
    Image(usize, ImageKind, weft_ir::Access),
    /// It has this size, and only the code knows where it is.
    Variable(u64),
    /// A program-scope variable's address and size.
    Stored(u64, u64),
}

/// What lets a work-item hand its accesses over to one that acquires them with an atomic.
#[derive(Clone, Copy, Debug, Default)]
pub struct Releases {
    /// A fence, an ordered atomic, or one that could open a lock.
    pub by_item: bool,
    pub by_fence: bool,
    /// A barrier, which gathers a group's accesses for one of its work-items to announce.
    pub by_group: bool,
}

pub struct Tables {
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
    /// The number of parameters that the kernel had.
    pub params: usize,
    /// What is done through pointers that were found in memory or made from integers.
    pub found: Usage,
    pub releases: Releases,
    pub sub_group_size: u32,
}

/// The places in the words that the kernel's new parameter points to.
pub mod words {
    pub const LAUNCH: usize = 0;

    /// The bytes of an argument's object that may be read with no request.
    pub const fn limit(param: usize) -> usize {
        1 + 2 * param
    }

    /// Where the argument points in its object.
    pub const fn offset(param: usize) -> usize {
        2 + 2 * param
    }

    pub const fn count(params: usize) -> usize {
        limit(params)
    }
}
