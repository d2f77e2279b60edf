//! Finding the servers and terms inside a value, to rename or to show them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{ServerId, Shown, Term, numbering};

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
///
/// Derive it, and every field is renamed and shown:
///
/// ```
/// use raftcheck_system::{Rename, Renaming, ServerId, Shown};
///
/// #[derive(Clone, Debug, PartialEq, Rename)]
/// enum Phase {
///     Idle,
///     Following { leader: ServerId },
/// }
///
/// let [a, b] = [0, 1].map(ServerId);
/// let renamed = Renaming::servers(&[b, a]).of(&Phase::Following { leader: a });
/// assert_eq!(renamed, Phase::Following { leader: b });
/// let fields = Shown::record([("leader", Shown::Server(b))]);
/// assert_eq!(Shown::of(&renamed), Shown::case("following", fields));
/// ```
pub trait Rename {
    fn rename(&mut self, to: Renaming<'_>);

    /// The value's parts, for stories and expressions. Without them, a reader gets its `Debug` text.
    fn show(&self) -> Option<Shown> {
        None
    }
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

/// Implements [`Rename`] for types that hold no server and no term.
macro_rules! plain {
    ($($($type:ty),+ => $show:expr;)*) => {$($(
        impl Rename for $type {
            #[inline]
            fn rename(&mut self, _: Renaming<'_>) {}

            fn show(&self) -> Option<Shown> {
                let show: fn(&Self) -> Option<Shown> = $show;
                show(self)
            }
        }
    )+)*};
}

plain! {
    () => |()| Some(Shown::record([]));
    bool => |&flag| Some(Shown::Flag(flag));
    u8, u16, u32, i8, i16, i32 => |&number| Some(Shown::Number(number.into()));
    i64 => |&number| Some(Shown::Number(number));
    u64, usize => |&number| number.try_into().ok().map(Shown::Number);
    String => |text| Some(Shown::Text(text.clone()));
}

impl Rename for ServerId {
    #[inline]
    fn rename(&mut self, to: Renaming<'_>) {
        *self = to.servers.get(self.index()).copied().unwrap_or(*self);
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::Server(*self))
    }
}

impl Rename for Term {
    #[inline]
    fn rename(&mut self, to: Renaming<'_>) {
        if let Some(&number) = to.terms.get(usize::from(self.0)) {
            *self = numbering::term(number);
        }
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::Term(*self))
    }
}

impl<T: Rename> Rename for Option<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.iter_mut().for_each(|value| value.rename(to));
    }

    fn show(&self) -> Option<Shown> {
        self.as_ref().map_or(Some(Shown::Nothing), T::show)
    }
}

impl<T: Rename> Rename for Box<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        T::rename(self, to);
    }

    fn show(&self) -> Option<Shown> {
        T::show(self)
    }
}

impl<T: Rename + Clone> Rename for Arc<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        Arc::make_mut(self).rename(to);
    }

    fn show(&self) -> Option<Shown> {
        T::show(self)
    }
}

impl<T: Rename> Rename for Vec<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.iter_mut().for_each(|value| value.rename(to));
    }

    fn show(&self) -> Option<Shown> {
        let items: Option<_> = self.iter().map(T::show).collect();
        items.map(Shown::List)
    }
}

impl<A: Rename, B: Rename> Rename for (A, B) {
    fn rename(&mut self, to: Renaming<'_>) {
        self.0.rename(to);
        self.1.rename(to);
    }

    fn show(&self) -> Option<Shown> {
        Some(Shown::List(vec![self.0.show()?, self.1.show()?]))
    }
}

impl<T: Rename + Ord> Rename for BTreeSet<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        *self = renamed_items(std::mem::take(self), to);
    }

    fn show(&self) -> Option<Shown> {
        let items: Option<Vec<_>> = self.iter().map(T::show).collect();
        items.map(Shown::set)
    }
}

impl<K: Rename + Ord, V: Rename> Rename for BTreeMap<K, V> {
    fn rename(&mut self, to: Renaming<'_>) {
        *self = renamed_items(std::mem::take(self), to);
    }

    fn show(&self) -> Option<Shown> {
        let entry = |(key, value): (&K, &V)| key.show().zip(value.show());
        let entries: Option<Vec<_>> = self.iter().map(entry).collect();
        entries.map(Shown::map)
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
