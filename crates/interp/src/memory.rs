//! Memory as separate objects, so that every access can be checked.

use weft_ir::{self as ir, Space};

use crate::FaultKind;

/// An address is an object's number above this many bits of offset.
const OFFSET_BITS: u32 = 40;

struct Object {
    name: Box<str>,
    space: Space,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Memory {
    objects: Vec<Object>,
    /// Addresses of private objects that are gone.
    vacant: Vec<u64>,
}

/// The index of the nearest object, and the offset from its start.
fn split(address: u64) -> (usize, i64) {
    let number = address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
    ((number as usize).wrapping_sub(1), address.wrapping_sub(number << OFFSET_BITS) as i64)
}

impl Memory {
    /// Adds an object, and gives its address.
    pub fn add(&mut self, name: &str, space: Space, bytes: Vec<u8>) -> u64 {
        let object = Object { name: name.into(), space, bytes };
        if let Some(address) = self.vacant.pop() {
            self.objects[split(address).0] = object;
            return address;
        }
        self.objects.push(object);
        (self.objects.len() as u64) << OFFSET_BITS
    }

    /// The whole of the object that `add` put at `address`.
    pub fn bytes(&self, address: u64) -> &[u8] {
        &self.objects[split(address).0].bytes
    }

    pub fn bytes_mut(&mut self, address: u64) -> &mut [u8] {
        &mut self.objects[split(address).0].bytes
    }

    pub(crate) fn remove(&mut self, address: u64) {
        self.objects[split(address).0].bytes = Vec::new();
        self.vacant.push(address);
    }

    pub(crate) fn space(&self, address: u64) -> Option<Space> {
        self.objects.get(split(address).0).map(|object| object.space)
    }

    pub(crate) fn load(&self, address: u64, size: usize, access: ir::Memory) -> Result<u64, FaultKind> {
        let (index, offset) = self.check(address, size, access)?;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.objects[index].bytes[offset..][..size]);
        Ok(u64::from_le_bytes(bytes))
    }

    pub(crate) fn store(&mut self, address: u64, size: usize, access: ir::Memory, bits: u64) -> Result<(), FaultKind> {
        let (index, offset) = self.check(address, size, access)?;
        let object = &mut self.objects[index];
        if object.space == Space::Constant {
            return Err(FaultKind::WriteToConstant(object.name.to_string()));
        }
        object.bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    fn check(&self, address: u64, size: usize, access: ir::Memory) -> Result<(usize, usize), FaultKind> {
        let (index, offset) = split(address);
        let Some(Object { name, bytes, .. }) = self.objects.get(index) else {
            return Err(FaultKind::WildPointer { address, size });
        };
        if offset < 0 || offset as usize + size > bytes.len() {
            return Err(FaultKind::OutOfBounds { object: name.to_string(), offset, size, length: bytes.len() });
        }
        if offset % i64::from(access.align) != 0 {
            return Err(FaultKind::Misaligned { object: name.to_string(), offset, align: access.align });
        }
        Ok((index, offset as usize))
    }
}
