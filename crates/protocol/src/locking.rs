//! A panic on one thread must not keep the others from what they share.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
