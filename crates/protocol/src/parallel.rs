//! Work that waits, on models, servers or other processes, done side by side.

use std::sync::Mutex;

use crate::locked;

/// Does `work` on each item, on at most `threads` threads. The results are in the items' order.
pub fn each<T: Send, R: Send>(
    items: Vec<T>,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let count = threads.min(items.len());
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || locked(&queue).next();
    let drain =
        || Vec::from_iter(std::iter::from_fn(next).map(|(index, item)| (index, work(item))));
    let mut results = std::thread::scope(|scope| {
        let workers = Vec::from_iter((1..count).map(|_| scope.spawn(drain)));
        let own = drain();
        let others = workers.into_iter().flat_map(|worker| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        Vec::from_iter(others.chain(own))
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
