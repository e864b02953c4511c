//! How the process takes memory from the system.

/// The allocator asks Linux for huge pages, which makes a short run a little faster and a third larger. A process
/// that stays for hours is better off without them.
pub fn prefer_small_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
