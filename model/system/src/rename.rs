//! Renaming the servers and terms inside a value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{ServerId, Term, numbering};

/// New names, indexed by the old ones. A name past the end of its list stays as it is.
#[derive(Clone, Copy, Debug)]
pub struct Renaming<'a> {
    pub servers: &'a [ServerId],
    pub terms: &'a [u16],
}

impl<'a> Renaming<'a> {
    pub fn servers(servers: &'a [ServerId]) -> Self {
        Self {
            servers,
            terms: &[],
        }
    }

    pub fn terms(terms: &'a [u16]) -> Self {
        Self {
            servers: &[],
            terms,
        }
    }

    /// A renamed copy of `value`.
    pub fn of<T: Rename + Clone>(self, value: &T) -> T {
        let mut copy = value.clone();
        copy.rename(self);
        copy
    }
}

/// A value that may mention servers and terms. The audits notice a field that is left out.
pub trait Rename {
    fn rename(&mut self, to: Renaming<'_>);
}

/// Implements [`Rename`] for a struct by renaming the listed fields, or for a type with no names
/// in it when none is listed.
#[macro_export]
macro_rules! rename_fields {
    ($type:ty $(: $($field:tt),+)?) => {
        impl $crate::Rename for $type {
            #[inline]
            fn rename(&mut self, _to: $crate::Renaming<'_>) {
                $($($crate::Rename::rename(&mut self.$field, _to);)+)?
            }
        }
    };
}

rename_fields!(());
rename_fields!(bool);
rename_fields!(u8);

impl Rename for ServerId {
    #[inline]
    fn rename(&mut self, to: Renaming<'_>) {
        *self = to.servers.get(self.index()).copied().unwrap_or(*self);
    }
}

impl Rename for Term {
    #[inline]
    fn rename(&mut self, to: Renaming<'_>) {
        if let Some(&number) = to.terms.get(usize::from(self.0)) {
            *self = numbering::term(number);
        }
    }
}

impl<T: Rename> Rename for Option<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.iter_mut().for_each(|value| value.rename(to));
    }
}

impl<T: Rename> Rename for Box<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        T::rename(self, to);
    }
}

impl<T: Rename + Clone> Rename for Arc<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        Arc::make_mut(self).rename(to);
    }
}

impl<T: Rename> Rename for Vec<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.iter_mut().for_each(|value| value.rename(to));
    }
}

impl<A: Rename, B: Rename> Rename for (A, B) {
    fn rename(&mut self, to: Renaming<'_>) {
        self.0.rename(to);
        self.1.rename(to);
    }
}

impl<T: Rename + Ord> Rename for BTreeSet<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        *self = renamed_items(std::mem::take(self), to);
    }
}

impl<K: Rename + Ord, V: Rename> Rename for BTreeMap<K, V> {
    fn rename(&mut self, to: Renaming<'_>) {
        *self = renamed_items(std::mem::take(self), to);
    }
}

fn renamed_items<T: Rename, C: IntoIterator<Item = T> + FromIterator<T>>(
    items: C,
    to: Renaming<'_>,
) -> C {
    let renamed = items.into_iter().map(|mut item| {
        item.rename(to);
        item
    });
    renamed.collect()
}
