//! Spreads work over all cores, with results in the order of the input.
//!
//! Do not call it while filling a `OnceLock` that parallel work may be the first to ask for: a thread that waits here
//! takes up other work, which would then wait for that lock.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// With fewer items than this, starting the threads costs more than they save.
const WORTHWHILE: usize = 16;

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTHWHILE {
        return items.iter().map(work).collect();
    }
    let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::default()).collect();
    for_each_index(items.len(), &|index| {
        let result = work(&items[index]);
        *results[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    });
    results.into_iter().filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
}

/// Not generic, because compiling rayon's machinery again for each type slows the build.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    start_pool();
    (0..count).into_par_iter().for_each(work);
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
