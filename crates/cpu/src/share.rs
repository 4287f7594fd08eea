//! How many of its hardware threads a process takes, where an MPI launcher has started others beside it.

use std::fs;

use crate::host;

/// What Open MPI and Hydra (MPICH, Intel MPI) tell each rank: how many run on this machine, and which it is.
const LAUNCHERS: [(&str, &str); 2] =
    [("OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"), ("MPI_LOCALNRANKS", "MPI_LOCALRANKID")];

/// One of the processes that a launcher has started on this machine.
pub struct Rank {
    pub index: usize,
    ranks: usize,
    /// The hardware threads that they have between them.
    launcher_cpus: usize,
}

impl Rank {
    pub fn of_this_process() -> Option<Self> {
        let number = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        LAUNCHERS.into_iter().find_map(|(ranks_variable, index_variable)| {
            let (ranks, index) = (number(ranks_variable)?, number(index_variable)?);
            (index < ranks).then(|| Self {
                index,
                ranks,
                launcher_cpus: host::allowed_cpus(launcher(ranks_variable)).len(),
            })
        })
    }

    /// The threads for a rank that is allowed on `allowed` hardware threads, of which a quota pays for `paid`.
    ///
    /// A launcher may bind each rank to cores of its own, to a socket that it shares, or not at all. An equal part of
    /// the launcher's own threads is right in each case.
    pub fn threads(&self, allowed: usize, paid: usize) -> usize {
        let for_all = if paid < allowed { paid } else { self.launcher_cpus.max(allowed) };
        (for_all / self.ranks).clamp(1, paid)
    }
}

/// The nearest ancestor that was not started with `variable`. Those in between are wrappers, bound like this process.
fn launcher(variable: &str) -> libc::pid_t {
    let parent = |process: &libc::pid_t| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let is_wrapper = |process: &libc::pid_t| {
        let environment = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(variable.as_bytes()))
    };
    let first = std::os::unix::process::parent_id().cast_signed();
    std::iter::successors(Some(first), parent).find(|process| !is_wrapper(process)).unwrap_or(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_divide_the_launchers_threads() {
        for (binding, ranks, allowed, paid, threads) in [
            ("none", 4, 64, 64, 16),
            ("none, with a remainder", 6, 64, 64, 10),
            ("a socket for two", 4, 32, 32, 16),
            ("a socket each", 2, 32, 32, 32),
            ("a core each", 2, 1, 1, 1),
            ("more ranks than threads", 100, 64, 64, 1),
            ("a quota for all", 4, 64, 8, 2),
        ] {
            assert_eq!(Rank { index: 0, ranks, launcher_cpus: 64 }.threads(allowed, paid), threads, "{binding}");
        }
    }
}
