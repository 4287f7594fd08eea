//! Checks one access, and makes it unless it is a stray one.

use weft_ir::{AtomicOp, Space};

use super::group::Group;
use crate::report::Event;
use crate::sites::{Access, Decision, MAY_RUN, OLD_IS_UNSET, Subject, WILD};

/// Who makes an access, and where.
#[derive(Clone, Copy)]
pub struct At {
    pub place: usize,
    pub subject: Subject,
    pub base: u64,
    pub offset: u64,
}

impl At {
    fn address(self) -> u64 {
        self.base.wrapping_add(self.offset)
    }

    pub fn is_aligned(self, access: Access) -> bool {
        self.address() & (u64::from(access.align) - 1) == 0
    }

    /// # Safety
    /// The bytes can be read.
    #[inline]
    pub unsafe fn load(self, bytes: u8) -> u64 {
        let address = self.address() as *const u8;
        // SAFETY: the caller vouches for it.
        unsafe {
            match bytes {
                1 => address.read().into(),
                2 => address.cast::<u16>().read_unaligned().into(),
                4 => address.cast::<u32>().read_unaligned().into(),
                _ => address.cast::<u64>().read_unaligned(),
            }
        }
    }

    /// # Safety
    /// The bytes can be written.
    #[inline]
    pub unsafe fn store(self, bytes: u8, value: u64) {
        let address = self.address() as *mut u8;
        // SAFETY: the caller vouches for it.
        unsafe {
            match bytes {
                1 => address.write(value as u8),
                2 => address.cast::<u16>().write_unaligned(value as u16),
                4 => address.cast::<u32>().write_unaligned(value as u32),
                _ => address.cast::<u64>().write_unaligned(value),
            }
        }
    }
}

#[derive(PartialEq)]
enum Verdict {
    Sound,
    /// It is made, as it would be without the checker, but has no place in the shadow.
    Misaligned,
    Suppressed,
}

impl Group<'_> {
    #[inline(always)]
    fn judge(&mut self, at: At, access: Access, writes: bool) -> Verdict {
        let target = &self.targets[at.subject.object()];
        let is_sound = target.holds(at.offset, access.bytes.into())
            && at.is_aligned(access)
            && !(writes && target.is_read_only)
            && at.subject.0 & Subject::PRIVATE == 0;
        if is_sound { Verdict::Sound } else { self.condemn(at.place, at.subject, at.base, at.offset, access, writes) }
    }

    #[cold]
    fn condemn(
        &mut self,
        place: usize,
        subject: Subject,
        base: u64,
        offset: u64,
        access: Access,
        writes: bool,
    ) -> Verdict {
        let (at, target) = (At { place, subject, base, offset }, &self.targets[subject.object()]);
        let is_private = subject.0 & Subject::PRIVATE != 0;
        let (event, verdict) = match target.size {
            _ if subject.object() == WILD => (Event::Wild(at.address()), Verdict::Suppressed),
            0 if target.is_global() => (Event::Null(offset), Verdict::Suppressed),
            size if !target.holds(offset, access.bytes.into()) => {
                (Event::Outside { offset: offset as i64, size }, Verdict::Suppressed)
            }
            _ if is_private => (Event::Misaligned(offset), Verdict::Suppressed),
            _ if writes && target.named.space == Space::Constant => (Event::ReadOnly, Verdict::Suppressed),
            _ if at.is_aligned(access) => (Event::ReadOnly, Verdict::Sound),
            _ => (Event::Misaligned(offset), Verdict::Misaligned),
        };
        self.note(place, subject, offset >> 63, event);
        verdict
    }

    /// # Safety
    /// The object is at `at.base`.
    #[inline(always)]
    pub unsafe fn read(&mut self, at: At, access: Access) -> u64 {
        match self.judge(at, access, false) {
            Verdict::Sound => self.record_read(at, access),
            Verdict::Misaligned => {}
            Verdict::Suppressed => return self.items[at.place].answer_read(0, 0, access),
        }
        let unset = self.targets[at.subject.object()].unset(at.offset, access.bytes.into());
        // SAFETY: the bytes lie in the object.
        self.items[at.place].answer_read(unsafe { at.load(access.bytes) }, unset, access)
    }

    /// # Safety
    /// The object is at `at.base`.
    #[inline(always)]
    pub unsafe fn write(&mut self, at: At, access: Access, value: u64, unset: u64) {
        // SAFETY: these are only called for bytes that lie in the object, which is not constant.
        let (is_same, store) = unsafe { (|| at.load(access.bytes) == value, || at.store(access.bytes, value)) };
        match self.judge(at, access, true) {
            Verdict::Sound => self.record_write(at, access, is_same, store),
            Verdict::Misaligned => store(),
            Verdict::Suppressed => return,
        }
        self.targets[at.subject.object()].set_unset(at.offset, access.bytes.into(), unset);
    }

    #[inline(always)]
    pub fn atomic(&mut self, at: At, access: Access, op: AtomicOp, is_operand_unset: bool) -> u64 {
        // One that crosses a cache line would stall the whole machine, or be refused.
        match self.judge(at, access, op != AtomicOp::Load) {
            Verdict::Sound if op == AtomicOp::Load => self.record_read(at, access),
            Verdict::Sound => self.record_write(at, access, || false, || {}),
            _ => return 0,
        }
        let (target, bytes) = (&self.targets[at.subject.object()], access.bytes.into());
        let was_unset = target.unset(at.offset, bytes) != 0;
        let keeps_unset = was_unset && !matches!(op, AtomicOp::Store | AtomicOp::Exchange);
        let is_output = keeps_unset && op != AtomicOp::Load && target.is_global();
        let is_unset = is_operand_unset || keeps_unset && !is_output;
        if is_unset != was_unset {
            target.set_unset(at.offset, bytes, if is_unset { u64::MAX } else { 0 });
        }
        if is_output {
            self.decide(at.place, at.subject.site(), at.subject, Decision::Output);
        }
        if was_unset && !is_output { MAY_RUN | OLD_IS_UNSET } else { MAY_RUN }
    }
}
