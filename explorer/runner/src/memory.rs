//! How much memory a search may use if the user does not say.

use sysinfo::{CGroupLimits, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// 80% of what this process could take without pushing anything else out, in bytes. On a system
/// that does not tell, there is no cap.
pub fn default_cap() -> u64 {
    let Ok(mut machine) = System::new() else {
        return u64::MAX;
    };
    machine.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // The root cgroup is the container's, in case the process's own cannot be read.
    let cgroup = own_cgroup(&mut machine).or_else(|| machine.cgroup_limits());
    let unused = machine.total_memory().saturating_sub(machine.used_memory());
    cap(machine.available_memory(), unused, cgroup)
}

/// The tightest limit of this process's cgroup and those above it, which is where systemd and Slurm
/// set theirs. It reads both versions of cgroups.
fn own_cgroup(machine: &mut System) -> Option<CGroupLimits> {
    let pid = sysinfo::get_current_pid().ok()?;
    let only_this = ProcessesToUpdate::Some(&[pid]);
    machine.refresh_processes_specifics(only_this, false, ProcessRefreshKind::nothing());
    machine.process(pid)?.cgroup_limits()
}

/// macOS counts other programs' active pages as `available`, so `unused` is the tighter figure there.
/// A cgroup's own free memory would leave out its page cache, which the system gives back when asked.
fn cap(available: u64, unused: u64, cgroup: Option<CGroupLimits>) -> u64 {
    let allowed = cgroup.map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    available.min(unused).min(allowed) / 5 * 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_other_programs_use_are_not_free() {
        assert_eq!(cap(15_000, 5_000, None), 4_000);
    }

    #[test]
    fn a_cgroup_allows_its_limit_less_what_its_processes_hold() {
        let limits = CGroupLimits {
            total_memory: 1_200,
            rss: 200,
            ..CGroupLimits::default()
        };
        assert_eq!(cap(15_000, 15_000, Some(limits)), 800);
    }
}
