//! Refusing a spec that makes no sense or is past a limit.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::{Spec, Terms};
use crate::faults::Fault;

const MAX_TERMS: u16 = 20;
const MAX_ENTRIES: u16 = 20;
const MAX_VALUES: u16 = 9;
const MAX_NAME: usize = 16;

/// What is wrong with a spec, and under which key.
#[derive(Debug, PartialEq, Eq)]
pub struct Invalid {
    pub key: &'static str,
    pub cause: String,
}

fn require(holds: bool, key: &'static str, cause: impl FnOnce() -> String) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid { key, cause: cause() }) }
}

fn within(
    key: &'static str,
    value: Option<impl Into<u16>>,
    range: RangeInclusive<u16>,
) -> Result<(), Invalid> {
    require(value.is_none_or(|value| range.contains(&value.into())), key, || {
        format!("it must be from {} to {}", range.start(), range.end())
    })
}

impl Spec {
    pub fn validate(&self) -> Result<(), Invalid> {
        self.validate_cluster()?;
        self.validate_bounds()?;
        self.validate_faults()?;
        self.validate_expectations()
    }

    fn validate_cluster(&self) -> Result<(), Invalid> {
        let names = &self.cluster.servers.0;
        for name in names {
            let plain =
                name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
            require(
                plain && (1..=MAX_NAME).contains(&name.chars().count()),
                "cluster.servers",
                || {
                    format!(
                        "{name:?} is not a name: use 1 to {MAX_NAME} letters, digits, dots, dashes or underscores"
                    )
                },
            )?;
        }
        let repeated = names.iter().duplicates_by(|name| name.to_lowercase()).next();
        require(repeated.is_none(), "cluster.servers", || {
            format!("two servers are named {}", repeated.iter().join(""))
        })?;
        within("cluster.election-quorum", self.cluster.election_quorum, 1..=names.len() as u16)?;
        within("cluster.commit-quorum", self.cluster.commit_quorum, 1..=names.len() as u16)
    }

    fn validate_bounds(&self) -> Result<(), Invalid> {
        let bounds = &self.bounds;
        match (bounds.terms, self.crosses_terms()) {
            (Terms::UpTo(highest), _) => {
                require((1..=MAX_TERMS).contains(&highest), "bounds.terms", || {
                    format!("it must be from 1 to {MAX_TERMS}, or \"unbounded\"")
                })?
            }
            (Terms::Unbounded, Some((feature, remedy))) => require(false, "bounds.terms", || {
                format!(
                    "{feature} rules out unbounded terms: set bounds.terms to a number, or {remedy}"
                )
            })?,
            (Terms::Unbounded, None) => {}
        }
        within("bounds.entries", Some(bounds.entries), 0..=MAX_ENTRIES)?;
        within("bounds.values", Some(bounds.values), 1..=MAX_VALUES)?;
        within("bounds.candidates", bounds.candidates, 1..=self.cluster.servers.0.len() as u16)?;
        within("bounds.fallback-terms", Some(bounds.fallback_terms), 1..=MAX_TERMS)
    }

    /// A fault in a feature that is off could never show, and its spec would seem to hold.
    fn validate_faults(&self) -> Result<(), Invalid> {
        for fault in &self.protocol.faults {
            let (is_on, setting) = match fault {
                Fault::VoteNotDurable => (self.failures.crashes, "failures.crashes = true"),
                Fault::FollowerCommitPastVerifiedPrefix => {
                    (self.bounds.tell_commit, "bounds.tell-commit = true")
                }
                _ => continue,
            };
            require(is_on, "protocol.faults", || format!("the fault {fault} needs {setting}"))?;
        }
        Ok(())
    }

    fn validate_expectations(&self) -> Result<(), Invalid> {
        if let Some(listed) = &self.properties {
            require(!listed.is_empty(), "properties", || {
                "it lists nothing to check: leave it out to check all".into()
            })?;
            if let Some(expected) = self.expect.violates {
                require(listed.contains(&expected), "expect.violates", || {
                    format!("{expected} is not among `properties`")
                })?;
            }
        }
        require(
            self.expect.violates.is_none() || self.expect.reaches.is_empty(),
            "expect.reaches",
            || {
                "a search ends at its violation, so it cannot also be required to reach milestones"
                    .into()
            },
        )
    }
}
