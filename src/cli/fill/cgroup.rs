//! The memory limit of a Linux control group, as containers, systemd and Slurm set it.

use std::fs::read_to_string;
use std::path::Path;

/// The least limit of this process's groups and of their ancestors.
pub fn memory_limit() -> Option<u64> {
    least_limit(&read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// Each of `memberships` is `id:controllers:path`, with no controllers in version 2; see cgroups(7).
fn least_limit(memberships: &str, root: &Path) -> Option<u64> {
    let files = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, names): (_, &[_]) = match controllers {
            "" => ("", &["memory.max", "memory.high"]),
            _ if controllers.split(',').any(|it| it == "memory") => {
                (controllers, &["memory.limit_in_bytes"])
            }
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        Some(groups.flat_map(move |group| {
            names.iter().map(move |name| root.join(mount).join(group).join(name))
        }))
    });
    files.flatten().filter_map(|file| read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::least_limit;

    #[test]
    fn the_least_limit_of_a_group_and_its_ancestors_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("slurm/job/memory.max", "4000\n"),
            ("slurm/job/step/task/memory.max", "max\n"),
            ("slurm/other/memory.max", "10\n"),
            ("user/memory.high", "700\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/slurm/job/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |memberships| least_limit(memberships, root.path());
        assert_eq!(limit("0::/slurm/job/step/task\n"), Some(4000));
        assert_eq!(limit("0::/user/session.scope\n"), Some(700));
        assert_eq!(limit("5:cpu:/slurm/other\n4:memory:/slurm/job/step\n0::/\n"), Some(3000));
        assert_eq!(limit("0::/\n"), None);
    }
}
