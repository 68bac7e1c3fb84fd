//! Spreads work over all cores, with results in the order of the input.
//!
//! Do not call it while filling a `OnceLock` that parallel work may be the first to ask for: a thread that waits here
//! takes up other work, which would then wait for that lock.

use rayon::prelude::*;

/// With fewer items than this, starting the threads costs more than they save.
const WORTHWHILE: usize = 16;

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTHWHILE {
        return items.iter().map(work).collect();
    }
    map_indices(items.len(), &|index| work(&items[index]))
}

/// `dyn`, because compiling rayon's machinery again for each closure slows the build.
fn map_indices<R: Send>(count: usize, work: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
    start_pool();
    (0..count).into_par_iter().map(work).collect()
}

pub fn flat_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Vec<R> + Sync + Send) -> Vec<R> {
    map(items, work).into_iter().flatten().collect()
}

/// Deep enough for the deepest YAML and CEL that the limits let through, even in a debug build.
pub const STACK_BYTES: usize = 64 << 20;

fn start_pool() {
    static STARTED: std::sync::Once = std::sync::Once::new();
    // Building fails only if a global pool exists already, and then that pool is used.
    STARTED.call_once(|| drop(rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()));
}
