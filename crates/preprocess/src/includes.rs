//! Where headers come from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::limits;

/// The compiler's only way to the outside. The preprocessor does the searching: beside the including file, then among
/// the embedded headers, then in each `-I` folder, then in the working folder.
pub trait Includes {
    /// The header that was handed over under `name`, as `clCompileProgram` allows.
    fn embedded(&self, _name: &str) -> Option<&[u8]> {
        None
    }

    /// The contents of a file. [`io::ErrorKind::NotFound`] lets the search go on.
    fn read(&self, _path: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// Finds nothing.
pub struct NoIncludes;

impl Includes for NoIncludes {}

/// The machine's files, behind any embedded headers.
#[derive(Clone, Debug, Default)]
pub struct FileSystem {
    /// Names and contents. Of two with one name, the first counts.
    pub embedded: Vec<(String, Vec<u8>)>,
}

impl Includes for FileSystem {
    fn embedded(&self, name: &str) -> Option<&[u8]> {
        let wanted = Path::new(name);
        let same = |given: &str| Path::new(given.strip_prefix("./").unwrap_or(given)) == wanted;
        self.embedded.iter().find(|(given, _)| given == name || same(given)).map(|(_, text)| &text[..])
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // A pipe or a device could block, or never end.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        if metadata.len() > limits::SOURCE_BYTES as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
