//! The disk cache: bytes by key, shared by the user's processes.
//!
//! It is disposable, so every failure is a miss. An entry is renamed into place and carries a checksum, so a reader
//! never trusts half of one. Entries are spread over shards with a size limit each, so that a writer keeps the whole
//! bounded by looking at one small folder.

use std::fs::{self, DirBuilder, File};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use crate::build_id::build_id;

const SHARDS: u8 = 64;
const SHARD_BYTES: u64 = 8 << 20;
/// An entry's time of last use is kept only this exactly, so that most reads write nothing.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

/// What this build of WeftCL last put under `key`.
pub fn get(key: &[u8]) -> Option<Vec<u8>> {
    Entry::new(&folder()?, key)?.read()
}

pub fn put(key: &[u8], value: &[u8]) {
    if let Some(entry) = folder().and_then(|folder| Entry::new(&folder, key)) {
        // An unwritable or full cache only makes things slower.
        let _ = entry.write(value, SHARD_BYTES);
    }
}

/// An empty `WEFTCL_CACHE_DIR` turns the cache off.
fn folder() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("WEFTCL_CACHE_DIR") {
        return (!chosen.is_empty()).then(|| chosen.into());
    }
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("weftcl"))
}

/// The system ends a process that writes a larger one.
fn largest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

struct Entry {
    shard: PathBuf,
    name: blake3::Hash,
}

impl Entry {
    fn new(folder: &Path, key: &[u8]) -> Option<Self> {
        let name = blake3::Hasher::new().update(build_id()?).update(key).finalize();
        Some(Self { shard: folder.join(format!("{:02x}", name.as_bytes()[0] % SHARDS)), name })
    }

    fn path(&self) -> PathBuf {
        self.shard.join(self.name.to_string())
    }

    fn checksum(&self, value: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.name.as_bytes(), value)
    }

    fn read(&self) -> Option<Vec<u8>> {
        let mut file = File::open(self.path()).ok()?;
        let metadata = file.metadata().ok()?;
        // SAFETY: `geteuid` has no preconditions.
        let user = unsafe { libc::geteuid() };
        // Entries hold machine code, so one that another user could have written is not run.
        if metadata.uid() != user || metadata.mode() & 0o022 != 0 {
            return None;
        }
        let mut value = Vec::new();
        file.read_to_end(&mut value).ok()?;
        let checksum = value.split_off(value.len().checked_sub(blake3::OUT_LEN)?);
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = file.set_modified(SystemTime::now());
        }
        (self.checksum(&value) == checksum[..]).then_some(value)
    }

    fn write(&self, value: &[u8], shard_bytes: u64) -> io::Result<()> {
        let fits = ((value.len() + blake3::OUT_LEN) as u64) <= largest_file();
        let room = shard_bytes.checked_sub(value.len() as u64).filter(|_| fits).ok_or(io::ErrorKind::FileTooLarge)?;
        DirBuilder::new().recursive(true).mode(0o700).create(&self.shard)?;
        // Looking at every file costs more than a small entry saves. So a writer looks with a chance that grows with
        // its entry, on average each time a sixteenth of the shard has been written.
        let lot = u64::from_le_bytes(*self.name.as_bytes().last_chunk().expect("a hash has 32 bytes"));
        if lot % (shard_bytes / 16) < (value.len() as u64).max(4096) {
            self.evict(room)?;
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.shard)?;
        file.write_all(value)?;
        file.write_all(self.checksum(value).as_bytes())?;
        file.persist(self.path())?;
        Ok(())
    }

    /// Removes the shard's least recently used files until the rest fit in `room`. That includes what a killed writer
    /// left, but no file of the user's own, should the cache have been pointed at a folder that has some.
    fn evict(&self, room: u64) -> io::Result<()> {
        let ours = |name: &str| name.starts_with(".tmp") || blake3::Hash::from_hex(name).is_ok();
        let mut files: Vec<_> = fs::read_dir(&self.shard)?
            .flatten()
            .filter(|file| file.file_name().to_str().is_some_and(ours))
            .filter_map(|file| Some((file.metadata().ok()?, file.path())))
            .collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut kept = 0;
        for (metadata, path) in files {
            kept += metadata.len().next_multiple_of(metadata.blksize());
            if kept > room {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let entry = Entry::new(folder.path(), b"key").unwrap();
        assert_eq!(entry.read(), None);
        entry.write(b"value", SHARD_BYTES).unwrap();
        assert_eq!(entry.read().unwrap(), b"value");
        let whole = fs::read(entry.path()).unwrap();
        for damaged in [&whole[..whole.len() - 1], &whole[1..], &[]] {
            fs::write(entry.path(), damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }

    #[test]
    fn a_shard_stays_within_its_limit_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let (value, limit) = (vec![7; 300_000], 1 << 20);
        fs::write(folder.path().join("notes"), "mine").unwrap();
        for key in 0..10 {
            let entry = Entry { shard: folder.path().into(), name: blake3::hash(&[key]) };
            entry.write(&value, limit).unwrap();
            assert!(entry.read().is_some());
        }
        let sizes = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!((600_000..=limit).contains(&sizes.sum()));
        assert!(folder.path().join("notes").exists());
    }
}
