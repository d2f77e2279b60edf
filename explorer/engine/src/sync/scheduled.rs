//! The real primitives, each with a point before every operation at which shuttle may switch threads.
//! Outside [`interleave`] they only pass each call on.
//!
//! Shuttle runs one thread at a time, so it finds faults of order and not those of weak memory.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::ops::Index;
use std::sync::atomic::{self, Ordering};
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, Runner};

thread_local! {
    /// Shuttle's threads are coroutines on the thread that runs the test, so they all see this.
    static IS_SCHEDULED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `test` under this many random `schedules`, and as many that switch threads only a few times.
pub fn interleave(schedules: usize, test: fn()) {
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.failure_persistence = FailurePersistence::None;
    IS_SCHEDULED.set(true);
    Runner::new(RandomScheduler::new_from_seed(1, schedules), config.clone()).run(test);
    Runner::new(PctScheduler::new_from_seed(1, 3, schedules), config).run(test);
    IS_SCHEDULED.set(false);
}

/// Runs `work` on this many of shuttle's `threads` at once, each with its number.
pub fn on_threads<R: Send>(threads: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let work = &work;
    shuttle::thread::scope(|scope| {
        let handles: Vec<_> = (0..threads)
            .map(|thread| scope.spawn(move || work(thread)))
            .collect();
        handles
            .into_iter()
            .map(|handle| handle.join().unwrap())
            .collect()
    })
}

fn may_switch() {
    if IS_SCHEDULED.get() && !std::thread::panicking() {
        shuttle::thread::sleep(Duration::ZERO);
    }
}

/// Takes a lock. To block on it would block all of shuttle's threads, so they yield instead.
fn acquire<Guard>(try_lock: impl Fn() -> Option<Guard>, lock: impl FnOnce() -> Guard) -> Guard {
    if !IS_SCHEDULED.get() {
        return lock();
    }
    may_switch();
    loop {
        match try_lock() {
            Some(guard) => return guard,
            None => shuttle::thread::yield_now(),
        }
    }
}

#[derive(Default)]
pub struct Mutex<T>(parking_lot::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn lock(&self) -> parking_lot::MutexGuard<'_, T> {
        acquire(|| self.0.try_lock(), || self.0.lock())
    }
}

pub struct RwLock<T>(parking_lot::RwLock<T>);

impl<T> RwLock<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn read(&self) -> parking_lot::RwLockReadGuard<'_, T> {
        acquire(|| self.0.try_read(), || self.0.read())
    }

    pub fn write(&self) -> parking_lot::RwLockWriteGuard<'_, T> {
        acquire(|| self.0.try_write(), || self.0.write())
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

/// Its mutex makes a second thread yield, where the real lock would block it.
pub struct OnceLock<T>(std::sync::OnceLock<T>, Mutex<()>);

impl<T> OnceLock<T> {
    pub fn new() -> Self {
        Self(std::sync::OnceLock::new(), Mutex::new(()))
    }

    pub fn get(&self) -> Option<&T> {
        may_switch();
        self.0.get()
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        let _making = self.1.lock();
        self.0.get_or_init(make)
    }
}

macro_rules! scheduled_atomic {
    ($name:ident($int:ty): $($method:ident($($argument:ident: $type:ty),*) -> $result:ty),*) => {
        /// It has the layout of the real atomic, so that it can lie in a mapping.
        #[repr(transparent)]
        pub struct $name(atomic::$name);

        impl $name {
            pub fn new(value: $int) -> Self {
                Self(value.into())
            }

            $(pub fn $method(&self, $($argument: $type),*) -> $result {
                may_switch();
                self.0.$method($($argument),*)
            })*
        }
    };
}

scheduled_atomic!(AtomicU32(u32):
    load(order: Ordering) -> u32,
    store(value: u32, order: Ordering) -> ()
);
scheduled_atomic!(AtomicU64(u64):
    load(order: Ordering) -> u64,
    fetch_add(value: u64, order: Ordering) -> u64,
    compare_exchange(old: u64, new: u64, success: Ordering, failure: Ordering) -> Result<u64, u64>
);

pub struct AppendOnlyVec<T>(append_only_vec::AppendOnlyVec<T>);

impl<T> AppendOnlyVec<T> {
    pub fn new() -> Self {
        Self(append_only_vec::AppendOnlyVec::new())
    }

    pub fn push(&self, value: T) -> usize {
        may_switch();
        self.0.push(value)
    }

    pub fn len(&self) -> usize {
        may_switch();
        self.0.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        may_switch();
        self.0.iter()
    }
}

impl<T> Index<usize> for AppendOnlyVec<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        may_switch();
        &self.0[index]
    }
}

pub struct DashMap<K, V, S>(dashmap::DashMap<K, V, S>);

impl<K: Eq + Hash, V, S: BuildHasher + Clone + Default> Default for DashMap<K, V, S> {
    fn default() -> Self {
        Self(dashmap::DashMap::default())
    }
}

impl<K: Eq + Hash, V, S: BuildHasher + Clone> DashMap<K, V, S> {
    pub fn insert(&self, key: K, value: V) -> Option<V> {
        may_switch();
        self.0.insert(key, value)
    }

    pub fn get(&self, key: &K) -> Option<dashmap::mapref::one::Ref<'_, K, V>> {
        may_switch();
        self.0.get(key)
    }
}
