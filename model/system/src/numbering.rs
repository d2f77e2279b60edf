//! The numbers behind terms, for the engine, and a record of what other code does with them.
//!
//! A protocol must not use this module. If it does, [`watch`] sees it.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

use crate::Term;

/// What a piece of code did with terms.
#[derive(Default)]
pub struct TermUsage {
    /// The comparisons that the code made, each listed at least once.
    pub compared: Vec<Comparison>,
    /// Each number that the code read from a term or made into one.
    pub revealed: Vec<u16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    pub numbers: [u16; 2],
    /// Whether the code learned which term is higher, and not only whether they are equal.
    pub ordered: bool,
}

thread_local! {
    static WATCHING: Cell<bool> = const { Cell::new(false) };
    /// Comparisons listed lately, which need not be listed again.
    static RECENT: [Cell<u64>; 32] = const { [const { Cell::new(0) }; 32] };
    static USAGE: RefCell<TermUsage> = RefCell::default();
}

/// Runs `code`, and replaces `usage` with what it did with terms.
pub fn watch<R>(usage: &mut TermUsage, code: impl FnOnce() -> R) -> R {
    usage.compared.clear();
    usage.revealed.clear();
    forget_recent();
    USAGE.with_borrow_mut(|current| std::mem::swap(current, usage));
    let outer = WATCHING.replace(true);
    let result = code();
    WATCHING.set(outer);
    forget_recent();
    USAGE.with_borrow_mut(|current| std::mem::swap(current, usage));
    result
}

/// Runs the engine's own `code`, which no [`watch`] sees.
pub fn unwatched<R>(code: impl FnOnce() -> R) -> R {
    let outer = WATCHING.replace(false);
    let result = code();
    WATCHING.set(outer);
    result
}

fn forget_recent() {
    RECENT.with(|recent| recent.iter().for_each(|slot| slot.set(0)));
}

/// The term with this number.
#[inline]
pub fn term(number: u16) -> Term {
    reveal(number);
    Term(number)
}

/// The number of this term.
#[inline]
pub fn number(term: Term) -> u16 {
    reveal(term.0);
    term.0
}

/// The numbers of the terms in `value`, once for each place that holds one.
///
/// They are found by hashing it, so a field that `Rename` forgets is still seen.
pub fn numbers_in(value: &impl Hash) -> Vec<u16> {
    struct Nowhere;
    impl Hasher for Nowhere {
        fn write(&mut self, _: &[u8]) {}
        fn finish(&self) -> u64 {
            0
        }
    }
    let mut usage = TermUsage::default();
    watch(&mut usage, || value.hash(&mut Nowhere));
    usage.revealed
}

#[inline]
pub(crate) fn reveal(number: u16) {
    if WATCHING.get() {
        USAGE.with_borrow_mut(|usage| usage.revealed.push(number));
    }
}

#[inline]
pub(crate) fn compared(a: Term, b: Term, ordered: bool) {
    if WATCHING.get() {
        let packed = u64::from(a.0) << 32 | u64::from(b.0) << 16 | u64::from(ordered);
        let slot = (packed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 59) as usize;
        if RECENT.with(|recent| recent[slot].replace(packed)) != packed {
            USAGE.with_borrow_mut(|usage| {
                usage.compared.push(Comparison {
                    numbers: [a.0, b.0],
                    ordered,
                })
            });
        }
    }
}

/// Runs `code`, and forgets the numbers that it revealed if it fails: the words of a panic may name a
/// term.
#[inline]
pub(crate) fn unless_failing<T, E>(code: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let earlier = USAGE.with_borrow(|usage| usage.revealed.len());
    code().inspect_err(|_| USAGE.with_borrow_mut(|usage| usage.revealed.truncate(earlier)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_route_to_the_number_is_seen() {
        let two = term(2);
        let five = term(5);
        let mut usage = TermUsage::default();
        assert!(watch(&mut usage, || two < five && five != two));
        let comparisons = [([2, 5], true), ([5, 2], false)]
            .map(|(numbers, ordered)| Comparison { numbers, ordered });
        assert_eq!(
            (&usage.compared[..], &usage.revealed[..]),
            (&comparisons[..], &[][..])
        );
        watch(&mut usage, || {
            (format!("{two} {five:?}"), number(two), term(7))
        });
        assert_eq!(usage.revealed, [2, 5, 2, 7]);
        assert_eq!(numbers_in(&(five, vec![Some(two), None])), [5, 2]);
    }
}
