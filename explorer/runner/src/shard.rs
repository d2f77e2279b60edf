//! Splitting a suite among parallel jobs.

use std::cmp::Reverse;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MAX_SHARDS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Shards are numbered from 1.
    pub number: usize,
    pub of: usize,
}

/// What a shard's report says of the whole suite, so that a merge can tell if a shard is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardManifest {
    #[serde(flatten)]
    pub shard: Shard,
    /// Every spec of every shard, in order.
    pub suite: Vec<String>,
    /// What was found wrong on reading the suite, and so is in no shard's results.
    pub failures: Vec<String>,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(number, of)| Some((number.trim().parse().ok()?, of.trim().parse().ok()?)));
        match parts {
            Some((number, of @ ..=MAX_SHARDS)) if (1..=of).contains(&number) => {
                Ok(Self { number, of })
            }
            _ => Err(format!(
                "write it as K/N, with K from 1 to N and N up to {MAX_SHARDS}, as in 2/8"
            )),
        }
    }
}

impl Shard {
    /// Whether each of the specs of these `sizes` is this shard's. The largest go first, each to the
    /// shard that has least, so every job works out the same split.
    pub fn takes(self, sizes: &[u64]) -> Vec<bool> {
        let mut loads = vec![0; self.of];
        let mut is_own = vec![false; sizes.len()];
        for (place, size) in sizes
            .iter()
            .enumerate()
            .sorted_by_key(|(_, size)| Reverse(**size))
        {
            let lightest = loads.iter().position_min().expect("there is a shard");
            loads[lightest] = size.saturating_add(loads[lightest] + 1);
            is_own[place] = lightest + 1 == self.number;
        }
        is_own
    }
}
