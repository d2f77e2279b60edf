//! Saving a search, and going on from a saved one.

use std::io;
use std::time::Instant;

use raftcheck_system::System;

use super::attempt::FIRST_AUDIT;
use super::{Driver, Strategy};
use crate::checkpoint::{self, put_json};
use crate::control::Stop;
use crate::memo::Memo;
use crate::options::Order;
use crate::traverse::{self, Search, SearchContext};

impl<S: System> Driver<'_, S> {
    /// A search at the first state, or where the checkpoint left it.
    ///
    /// A checkpoint does not hold the messages that cross terms. So searches begin afresh until they have learnt
    /// the same ones again, which the first audits do.
    pub(super) fn begin<'s>(
        &mut self,
        memo: &Memo<'_, S>,
        context: SearchContext<'s>,
    ) -> Result<Box<dyn Search + 's>, Stop> {
        let knows_as_much =
            |(saved, _): &mut (Strategy, _)| saved.crossing == self.strategy.crossing;
        let Some((saved, mut file)) = self.resumed.take_if(knows_as_much) else {
            let has_audits = !self.strategy.reductions.is_empty();
            self.strategy.next_audit = if has_audits { FIRST_AUDIT } else { u64::MAX };
            return traverse::start(context, self.options.order);
        };
        self.strategy = saved;
        let ids = memo
            .restore(&mut file, self.control)
            .map_err(|error| self.refuse_checkpoint(&error))?;
        let mut search = traverse::start(context, self.options.order)?;
        search
            .restore(&mut file, &ids)
            .map_err(|error| self.refuse_checkpoint(&error))?;
        self.counts = search.counts();
        Ok(search)
    }

    fn saving(&self) -> Option<&checkpoint::Saving> {
        self.options
            .saving
            .as_ref()
            .filter(|_| self.options.order == Order::Bfs && self.control.failure().is_none())
            .filter(|_| self.resumed.is_none())
    }

    pub(super) fn next_checkpoint(&self) -> Option<Instant> {
        Instant::now().checked_add(self.saving()?.every)
    }

    pub(super) fn save(&self, memo: &Memo<'_, S>, search: &mut dyn Search) {
        let Some(saving) = self.saving().filter(|_| self.counts.transitions > 0) else {
            return;
        };
        let written = self.control.while_saving(|| {
            saving.write(|out| {
                put_json(out, &self.strategy)?;
                memo.save(out)?;
                search.save(out)
            })
        });
        match written {
            Ok(()) => self.control.note_checkpoint(),
            Err(error) => self.control.fail(
                Stop::Disk,
                format!("cannot write {}: {error}", saving.path.display()),
            ),
        }
    }

    /// Ends a search whose checkpoint could not be read, and gives the reason.
    pub(super) fn refuse_checkpoint(&self, error: &io::Error) -> Stop {
        // A stop while it is read is no fault of the checkpoint.
        if let (io::ErrorKind::Interrupted, Some(stop)) = (error.kind(), self.control.stopped()) {
            return stop;
        }
        let stop = if error.raw_os_error().is_some() {
            Stop::Disk
        } else {
            Stop::Checkpoint
        };
        self.control.fail(stop, error);
        stop
    }
}
