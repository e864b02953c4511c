//! How the process takes memory from the system.

use std::thread;

/// With more cores than this, huge pages cost more memory than their speed is worth.
const MAX_CORES_WITH_HUGE_PAGES: usize = 2;

/// The allocator asks Linux for huge pages. They take 3% off an audit, and cost a few MiB for each thread. A server
/// that stays for hours is better off without them.
pub fn choose_page_size(is_server: bool) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    if is_server || cores > MAX_CORES_WITH_HUGE_PAGES {
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}
