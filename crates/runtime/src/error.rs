//! A failure: the specified code, and a sentence that names the argument and the cause.

use std::fmt;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Boxed, so that a successful call's result stays small.
#[derive(Clone, Debug)]
pub struct Error(Box<(i32, String)>);

impl Error {
    #[cold]
    pub fn new(code: i32, sentence: fmt::Arguments) -> Self {
        Self(Box::new((code, sentence.to_string())))
    }

    pub fn code(&self) -> i32 {
        self.0.0
    }

    /// The same cause, where the specification asks for another code.
    pub fn with_code(mut self, code: i32) -> Self {
        self.0.0 = code;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

/// Makes an [`Error`] from a code and a format string.
#[macro_export]
macro_rules! error {
    ($code:expr, $($sentence:tt)+) => { $crate::Error::new($code, format_args!($($sentence)+)) };
}

/// Returns an [`Error`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => { if !$condition { $crate::fail!($($error)+) } };
}

/// Runs `body`, and turns a panic into an error, since none may reach the application.
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error!(opencl_sys::CL_OUT_OF_RESOURCES, "WeftCL has a fault of its own: {}", text.unwrap_or("a panic")))
    })
}

/// Writes a line to stderr if `WEFTCL_LOG` asks for errors.
pub fn log(line: fmt::Arguments) {
    use std::io::Write;
    if std::env::var("WEFTCL_LOG").is_ok_and(|topics| topics.split(',').any(|topic| topic == "errors")) {
        // A closed stderr is no reason to fail.
        let _ = std::io::stderr().write_all(format!("weftcl: {line}\n").as_bytes());
    }
}
