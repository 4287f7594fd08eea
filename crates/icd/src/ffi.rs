//! The application's pointers, as they arrive in entry points.
//!
//! Values of these types come only from C callers, who must keep the specification's contract: a pointer is null or
//! valid for as many elements as the call's other arguments say. That is what makes their methods sound, provided
//! that entry points pass those counts. Nothing is assumed about the alignment of single values.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::slice;
use std::sync::Arc;

use opencl_sys::*;
use weft_runtime::handle::{self, Object};
use weft_runtime::memory::{Pitches, View};
use weft_runtime::{Result, ensure, error};

/// A handle that should name a `T`. It is checked when it is used, so it may hold any number.
#[repr(transparent)]
pub struct Handle<T>(pub usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T: Object> Handle<T> {
    pub const NULL: Self = Self::from_raw(0);

    pub const fn from_raw(raw: usize) -> Self {
        Self(raw, PhantomData)
    }

    pub fn of(object: &Arc<T>) -> Self {
        Self::from_raw(handle::of(object))
    }

    /// Gives the application a reference.
    pub fn retained(object: Arc<T>) -> Self {
        Self::from_raw(handle::retain(object))
    }

    pub fn get(self) -> Result<Arc<T>> {
        handle::lookup(self.0)
    }

    pub fn optional(self) -> Result<Option<Arc<T>>> {
        (self.0 != 0).then(|| self.get()).transpose()
    }
}

/// A pointer to one or more values that we read.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn read(self, name: &str) -> Result<T> {
        self.at(0).ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    /// The values are valid until the entry point returns.
    pub fn slice<'call>(self, count: usize) -> Option<&'call [T]> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, count) })
    }

    /// A list that is null exactly if its count is 0.
    pub fn list<'call>(self, count: cl_uint, name: &str) -> Result<&'call [T]> {
        ensure!(count == 0 || !self.is_null(), CL_INVALID_VALUE, "{name} is null, but its count is {count}");
        ensure!(count > 0 || self.is_null(), CL_INVALID_VALUE, "{name} is given, but its count is 0");
        Ok(self.slice(count as usize).unwrap_or_default())
    }

    pub fn non_empty<'call>(self, count: cl_uint, name: &str) -> Result<&'call [T]> {
        ensure!(count > 0, CL_INVALID_VALUE, "{name} is empty");
        self.list(count, name)
    }
}

pub fn objects<T: Object, C: FromIterator<Arc<T>>>(handles: &[Handle<T>]) -> Result<C> {
    handles.iter().map(|handle| handle.get()).collect()
}

impl In<u64> {
    /// Calls `visit` with each name and value of a list that ends with 0, and returns a copy with the 0. `visit` says
    /// whether it knows the name. `invalid` is the code for one that is unknown or repeated.
    pub fn properties(self, invalid: cl_int, mut visit: impl FnMut(u64, u64) -> Result<bool>) -> Result<Vec<u64>> {
        let mut copy = Vec::new();
        while let Some(name) = self.at(copy.len()) {
            if name == 0 {
                copy.push(0);
                break;
            }
            let repeated = copy.iter().step_by(2).any(|&earlier| earlier == name);
            ensure!(!repeated, invalid, "the property {name:#x} is given twice");
            let value = self.at(copy.len() + 1).unwrap_or_default();
            ensure!(visit(name, value)?, invalid, "the property {name:#x} is not supported here");
            copy.extend([name, value]);
        }
        Ok(copy)
    }
}

/// Checks a property whose value is a `cl_bool`, and says that it is known.
pub fn check_boolean(name: u64, value: u64) -> Result<bool> {
    ensure!(value <= 1, CL_INVALID_PROPERTY, "the property {name:#x} is {value}, not CL_TRUE or CL_FALSE");
    Ok(true)
}

impl In<c_char> {
    pub fn bytes<'call>(self) -> Option<&'call [u8]> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn text<'call>(self) -> Option<Cow<'call, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }
}

/// A pointer to one or more values that we write, unless it is null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// For the one query that reads its result argument.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn set(self, value: T) {
        self.set_at(0, value);
    }

    pub fn set_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }

    /// Gives as many of `values` as there is room for, and their whole number.
    pub fn fill(self, room: cl_uint, values: &[T], count: Out<cl_uint>) -> Result {
        ensure!(room > 0 || self.is_null(), CL_INVALID_VALUE, "num_entries is 0, but the list is not null");
        self.set_all(&values[..values.len().min(room as usize)]);
        count.set(values.len() as cl_uint);
        Ok(())
    }
}

/// The application's memory, which a command reads or writes when it runs.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct HostPtr(usize);

impl HostPtr {
    pub fn optional(self) -> Option<usize> {
        (self.0 != 0).then_some(self.0)
    }

    pub fn address(self, name: &str) -> Result<usize> {
        self.optional().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    pub fn view(self, name: &str, offset: usize, size: [usize; 3], pitches: Pitches) -> Result<View> {
        // SAFETY: see the module's comment; the contract lasts until the command has ended.
        Ok(unsafe { View::host(self.address(name)?.wrapping_add(offset), size, pitches) })
    }

    pub fn range(self, name: &str, size: usize) -> Result<View> {
        self.view(name, 0, [size, 1, 1], Pitches::default())
    }
}

/// A pointer that we only hand back to the application.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    /// An optional callback may not have data without a function.
    pub fn check<F>(self, callback: Option<F>) -> Result {
        ensure!(callback.is_some() || self.0 == 0, CL_INVALID_VALUE, "user_data is given, but pfn_notify is null");
        Ok(())
    }
}

pub fn required<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
}
