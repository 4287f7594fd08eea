//! The answers to queries.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use smallvec::SmallVec;
use weft_runtime::handle::{self, Object};
use weft_runtime::process::lock;
use weft_runtime::{Error, Result, ensure, error};

use crate::entry::call;
use crate::ffi::{Handle, Out};

/// The bytes of an answer. Its constructors are named for the C types.
#[derive(Default)]
pub struct Value(SmallVec<[u8; 64]>);

pub fn bytes(bytes: &[u8]) -> Value {
    Value(bytes.into())
}

pub fn uints(values: impl IntoIterator<Item = u32>) -> Value {
    Value(values.into_iter().flat_map(u32::to_ne_bytes).collect())
}

pub fn ulongs(values: impl IntoIterator<Item = u64>) -> Value {
    Value(values.into_iter().flat_map(u64::to_ne_bytes).collect())
}

pub fn sizes(values: impl IntoIterator<Item = usize>) -> Value {
    Value(values.into_iter().flat_map(usize::to_ne_bytes).collect())
}

pub fn int(value: i32) -> Value {
    bytes(&value.to_ne_bytes())
}

pub fn uint(value: u32) -> Value {
    uints([value])
}

pub fn ulong(value: u64) -> Value {
    ulongs([value])
}

pub fn size(value: usize) -> Value {
    sizes([value])
}

pub fn properties(list: &[u64]) -> Value {
    ulongs(list.iter().copied())
}

pub fn flag(value: bool) -> Value {
    uint(value.into())
}

pub fn text(value: impl AsRef<[u8]>) -> Value {
    let mut value = bytes(value.as_ref());
    value.0.push(0);
    value
}

/// Pointers to C strings, which the application may keep.
pub fn lasting_texts(texts: impl IntoIterator<Item = &'static str>) -> Value {
    static COPIES: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let mut copies = lock(&COPIES);
    sizes(texts.into_iter().map(|text| copies.entry(text).or_insert_with(|| format!("{text}\0")).as_ptr() as usize))
}

pub fn handles<'a, T: Object>(objects: impl IntoIterator<Item = &'a Arc<T>>) -> Value {
    sizes(objects.into_iter().map(handle::of))
}

/// A handle, or null.
pub fn object<'a, T: Object>(object: impl Into<Option<&'a Arc<T>>>) -> Value {
    size(object.into().map_or(0, handle::of))
}

pub fn references<T: Object>(object: &Arc<T>) -> Value {
    uint(object.identity().references())
}

/// An array of `cl_name_version`.
pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, (u32, u32, u32))>) -> Value {
    let entry = |(name, (major, minor, patch)): (&'a str, _)| {
        let name = name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
        make_version(major, minor, patch).to_ne_bytes().into_iter().chain(name)
    };
    Value(entries.into_iter().flat_map(entry).collect())
}

pub fn unknown(name: cl_uint) -> Error {
    error!(CL_INVALID_VALUE, "param_name {name:#x} is not a supported query")
}

/// Defines the entry point whose answers `$answer` gives, from the object and the arguments that follow it.
macro_rules! query {
    ($entry:ident, $answer:ident($object:ty, $($name:ident: $type:ty),*)) => {
        pub extern "C" fn $entry(
            object: Handle<$object>,
            $($name: $type,)*
            room: usize,
            value: $crate::ffi::Out<u8>,
            size_out: $crate::ffi::Out<usize>,
        ) -> cl_int {
            Reply(room, value, size_out).query(object, |object| $answer(object, $($name),*))
        }
    };
}
pub(crate) use query;

/// Where an answer goes: the room for it, the place, and the place for its size.
#[derive(Clone, Copy)]
pub struct Reply(pub usize, pub Out<u8>, pub Out<usize>);

impl Reply {
    /// The whole of an entry point that answers queries.
    pub fn query<T: Object>(self, handle: Handle<T>, answer: impl FnOnce(&Arc<T>) -> Result<Value>) -> cl_int {
        call(handle, |object| self.give(&answer(object)?))
    }

    pub fn give(self, answer: &Value) -> Result {
        self.announce(answer.0.len())?;
        self.1.set_all(&answer.0);
        Ok(())
    }

    /// Checks that an answer of this size fits, and gives the size.
    pub fn announce(self, size: usize) -> Result {
        let Self(room, place, size_out) = self;
        ensure!(
            place.is_null() || room >= size,
            CL_INVALID_VALUE,
            "the value takes {size} bytes, but param_value_size is {room}"
        );
        size_out.set(size);
        Ok(())
    }
}
