//! What devices share in making code for a launch: a kernel's source, what launches reveal, and a place to compile.

pub mod background;
pub mod facts;
mod output;
pub mod report;
mod source;
mod survey;

pub use background::{compiling, in_known_state};
pub use output::{dump, shows_code, write_out};
pub use source::Source;
pub use survey::Survey;
