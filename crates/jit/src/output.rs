//! What devices write to the process's own streams.

use std::sync::LazyLock;

static STAGES: LazyLock<String> = LazyLock::new(|| std::env::var("WEFTCL_DUMP").unwrap_or_default());

/// Prints `text` to standard error if the user asked to see this stage.
pub fn dump(stage: &str, text: impl FnOnce() -> String) {
    if STAGES.split(',').any(|wanted| wanted == stage) {
        // Nobody can be told that standard error is closed.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (text() + "\n").as_bytes());
    }
}

/// Whether the user reads the compiler's output, and so wants it to run.
pub fn shows_code() -> bool {
    !matches!(&**STAGES, "" | "times")
}

/// Writes what kernels have printed through the C library's stream, which keeps the text in order with the application's own.
pub fn write_out(text: &mut Vec<u8>) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: the bytes are passed with their length, to a stream that the C library keeps.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
        text.clear();
    }
}
