//! What this machine has room for.

use std::path::Path;

/// What a worker takes beside its module's memory, and what the gateway takes, for ordinary files.
const BESIDE_A_MODULE: u64 = 128 << 20;
const GATEWAY_BYTES: u64 = 256 << 20;

/// Two for each core, or as many as can fill `module_memory` without the kernel's killing one.
pub fn usual_workers(module_memory: u64) -> u64 {
    let by_cores = std::thread::available_parallelism().map_or(2, |cores| cores.get() as u64 * 2);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    workers_within(memory_limit(Path::new("/sys/fs/cgroup"), &groups), module_memory).min(by_cores)
}

fn workers_within(limit: Option<u64>, module_memory: u64) -> u64 {
    limit.map_or(u64::MAX, |limit| (limit.saturating_sub(GATEWAY_BYTES) / (module_memory + BESIDE_A_MODULE)).max(1))
}

/// The lowest limit on this process's cgroup or one above it. Each line of `groups` is `ID:CONTROLLERS:PATH`.
fn memory_limit(root: &Path, groups: &str) -> Option<u64> {
    let own_groups = groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
        ("", path) => Some((root.to_owned(), path, "memory.max")),
        ("memory", path) => Some((root.join("memory"), path, "memory.limit_in_bytes")),
        _ => None,
    });
    let files = own_groups
        .flat_map(|(root, path, file)| Path::new(path).ancestors().map(move |group| root.join(group).join(file)));
    files.filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_decides_its_workers() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in
            [("a/b/memory.max", "max"), ("a/memory.max", "2147483648"), ("memory/memory.limit_in_bytes", "1000")]
        {
            let file = root.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, format!("{limit}\n")).unwrap();
        }
        let workers = |groups| workers_within(memory_limit(root.path(), groups), 512 << 20);
        assert_eq!(workers("0::/a/b\n"), 2);
        assert_eq!(workers("5:cpu:/a\n4:memory:/docker/1\n"), 1);
        assert_eq!(workers("0::/c\n"), u64::MAX);
    }
}
