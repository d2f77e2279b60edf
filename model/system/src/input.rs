//! What goes into an actor's step, and what comes out.

use serde::{Deserialize, Serialize};
use stateright::actor::Actor;

use crate::{Rename, Renaming, ServerId};

/// What makes an actor take a step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input<Msg, Timer> {
    Deliver { from: ServerId, message: Msg },
    Timer(Timer),
}

pub type InputOf<S> = Input<<S as Actor>::Msg, <S as Actor>::Timer>;

impl<Msg: Rename, Timer: Rename> Rename for Input<Msg, Timer> {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Deliver { from, message } => {
                from.rename(to);
                message.rename(to);
            }
            Self::Timer(timer) => timer.rename(to),
        }
    }
}

/// Messages with their recipients, sorted and without repeats.
pub type Sent<Msg> = Vec<(ServerId, Msg)>;
