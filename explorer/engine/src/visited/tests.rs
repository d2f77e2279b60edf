//! The visited set against an ordered set, and under the schedules of shuttle.

use std::collections::BTreeSet;
use std::time::Duration;

use super::*;
use crate::checkpoint::{self, Saving};
use crate::intern::digest;
use crate::sync::{interleave, on_threads};
use crate::visited::DiskTier;

/// Inserts with no recent keys, so that the tables themselves answer. Gives the places of the new
/// ones.
fn insert(visited: &Visited, sums: impl IntoIterator<Item = Fingerprint>) -> Vec<usize> {
    let sums: Vec<_> = sums.into_iter().collect();
    let mut new = Vec::new();
    visited.insert_all(
        &mut Inserter::new(),
        &sums,
        &Capacity::default(),
        &Control::default(),
        |place| new.push(place),
    );
    new
}

fn sum(seed: u64) -> Fingerprint {
    Fingerprint {
        low: digest(&seed) as u64,
        high: (digest(&seed) >> 64) as u64,
    }
}

#[test]
fn it_agrees_with_an_ordered_set_as_it_grows() {
    let visited = &Visited::new();
    let mut twin = BTreeSet::new();
    let draw = |turn: u64| sum(digest(&turn) as u64 % 3_000_000);
    for batch in 0..400 {
        let sums: Vec<_> = (0..5_000)
            .map(|turn| draw(batch * 5_000 + turn % 4_000))
            .collect();
        let new: Vec<usize> = (0..sums.len())
            .filter(|&place| twin.insert(sums[place]))
            .collect();
        assert_eq!(insert(visited, sums), new);
    }
    assert_eq!(visited.len(), twin.len() as u64);
    assert!(visited.tables.read().slots() >= SMALL);
}

#[test]
fn each_key_is_new_to_one_thread() {
    let visited = Visited::new();
    let batch = |batch: u64| insert(&visited, (0..4_000).map(|turn| sum(batch * 4_000 + turn)));
    let new: usize = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| (0..200).flat_map(batch).count()));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    assert_eq!((new, visited.len()), (800_000, 800_000));
}

#[test]
fn keys_go_to_a_checkpoint_from_memory_and_from_disk() {
    let mut visited = Visited::new();
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(insert(&visited, (0..610_000).map(sum)).len(), 610_000);
    let capacity = Capacity {
        scratch: Some(folder.path().to_owned()),
        ..Capacity::default()
    };
    let mut on_disk = DiskTier::default();
    let duplicates = on_disk.duplicates(visited.segments()).unwrap();
    on_disk
        .absorb(&capacity, visited.segments(), &duplicates)
        .unwrap();
    for (mut disk, mut memory) in [(DiskTier::default(), visited), (on_disk, Visited::new())] {
        let path = folder.path().join("saved");
        let saving = Saving {
            path,
            label: String::new(),
            every: Duration::MAX,
        };
        saving
            .write(|out| disk.save(memory.segments(), out))
            .unwrap();
        let mut file = checkpoint::open(&saving.path).unwrap();
        let empty = Visited::for_keys(610_000, &capacity, &Control::default());
        let (back, _) = DiskTier::restore(&mut file, empty, &capacity).unwrap();
        assert!(
            insert(&back, (0..900_000).map(sum))
                .into_iter()
                .eq(610_000..900_000)
        );
    }
}

#[test]
fn one_crowded_table_loses_nothing() {
    let visited = Visited::new();
    let sums = || (1..=5_000).map(|low| Fingerprint { low, high: 0 });
    assert_eq!(insert(&visited, sums()).len(), 5_000);
    assert_eq!(insert(&visited, sums()).len(), 0);
}

#[test]
fn the_bits_that_pick_a_table_tell_states_apart() {
    let sums = (0..1 << TABLE_BITS).map(|table| Fingerprint {
        low: 7,
        high: table << 54,
    });
    assert_eq!(insert(&Visited::new(), sums).len(), 1 << TABLE_BITS);
}

/// Three threads insert two keys that they share and one each of their own. All five belong in one slot,
/// and their table has room for three.
fn race_to_overflow_a_table(visited: &Visited) {
    let sum = |low| Fingerprint { low, high: 0 };
    let old = 10..10 + FIRST_SLOTS as u64 - 3;
    insert(visited, old.clone().map(sum));
    let keys = [[1, 4, 5], [4, 2, 5], [4, 5, 3]];
    let new_to = |thread: usize| {
        let places = insert(visited, keys[thread].map(sum));
        places
            .into_iter()
            .map(|place| keys[thread][place])
            .collect::<Vec<_>>()
    };
    let mut new = on_threads(keys.len(), new_to).concat();
    new.sort_unstable();
    assert_eq!(
        new,
        [1, 2, 3, 4, 5],
        "each key is new to exactly one thread"
    );
    assert_eq!(visited.len(), FIRST_SLOTS as u64 + 2);
    assert!(
        insert(visited, old.chain(new).map(sum)).is_empty(),
        "no key is lost"
    );
}

#[test]
fn under_any_schedule_each_key_is_new_once_as_the_tables_grow() {
    interleave(200, || {
        let visited = Visited::new();
        race_to_overflow_a_table(&visited);
        assert_eq!(
            visited.tables.read().slots(),
            4 * FIRST_SLOTS,
            "it grows once"
        );
    });
}
