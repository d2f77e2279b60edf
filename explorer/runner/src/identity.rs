//! Which protocol a result, a trace or a checkpoint is about.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    /// A digest of the protocol's source.
    pub digest: String,
}
