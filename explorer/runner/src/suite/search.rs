//! One search of a suite, with its checkpoint.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Suite;
use super::checkpoint::{Checkpoint, Claim, resume_command};
use crate::job::{Job, require_working};
use crate::method::Method;
use crate::report::{Reason, Report};
use crate::{BadInput, conform, files};

impl Suite<'_> {
    /// Checks a job from its start, and saves no checkpoint.
    pub fn search(&mut self, job: &Job, method: &Method) -> Result<Report, BadInput> {
        self.search_from(job, method, None, None)
    }

    /// Goes on from the `checkpoint`. If its states cannot be reused, as after an upgrade, its spec is
    /// checked afresh and the file is left for the release that wrote it.
    pub(super) fn search_or_resume(
        &mut self,
        mut job: Job,
        method: &Method,
        save_every: Option<Duration>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Report, BadInput> {
        let Some(Checkpoint { path, obsolete, .. }) = checkpoint else {
            return self.search_from(&job, method, save_every, None);
        };
        let start = Instant::now();
        let cause = match obsolete {
            Some(cause) => cause,
            None => {
                let report = self.search_from(&job, method, save_every, Some(&path))?;
                if !report.ended_by(Reason::Checkpoint) {
                    return Ok(report);
                }
                report
                    .incomplete
                    .and_then(|incomplete| incomplete.failure)
                    .unwrap_or_default()
            }
        };
        let note = format!(
            "The states in {} cannot be reused: {cause}. Its spec is checked afresh, and the file is left as it is.",
            path.display()
        );
        self.observer.warning(&note);
        job.notes.push(note);
        job.time_spent += start.elapsed();
        self.search_from(&job, method, save_every, None)
    }

    fn write_log(&self, job: &Job, report: &Report) -> Result<(), BadInput> {
        // A handler that never came back would not come back for this walk either.
        let has_hung = report.incomplete.iter().any(|why| why.given_up);
        let Some(path) = self.log.as_ref().filter(|_| !has_hung) else {
            return Ok(());
        };
        let seed = report.simulation.map_or(0, |simulation| simulation.seed);
        let walk = || conform::walk(&job.model, &job.opening, seed);
        let run = report.trace.clone().unwrap_or_else(walk);
        require_working(&job.name, &job.model)?;
        files::write(path, &conform::log_of_trace(&run))
    }

    fn search_from(
        &mut self,
        job: &Job,
        method: &Method,
        save_every: Option<Duration>,
        resumed: Option<&Path>,
    ) -> Result<Report, BadInput> {
        let out = self.folder.path();
        let claim = save_every
            .map(|every| Claim::new(job, out, every, resumed))
            .transpose()?;
        let saving = claim.as_ref().map(|claim| claim.saving.clone());
        let saved_to = saving.as_ref().map(|saving| saving.path.clone());
        let command = saved_to
            .as_deref()
            .map(|path| resume_command(job, path, out));
        let method = Method {
            saving,
            resume: resumed.map(Path::to_owned),
            ..method.clone()
        };

        let mut show = self.observer.search_begins(&job.name, command);
        let mut report = job.check(method, &Arc::default(), &mut *show)?;
        self.write_log(job, &report)?;
        let was_goal_interrupted = report
            .goals
            .iter()
            .flat_map(|goal| &goal.incomplete)
            .any(|why| why.was_interrupted());
        match report
            .incomplete
            .as_mut()
            .filter(|why| why.was_interrupted())
        {
            Some(stopped) => {
                let last = saved_to.as_deref().filter(|path| path.exists()).or(resumed);
                stopped.resume = last.map(|path| resume_command(job, path, out));
                stopped.checkpoint = last.map(|path| path.display().to_string());
                if stopped.given_up {
                    // The search may yet come back and save, so its name stays claimed.
                    std::mem::forget(claim);
                }
            }
            // The spec must be checked again, which need not start from nothing.
            None if was_goal_interrupted => {}
            None => claim.into_iter().for_each(Claim::discard),
        }
        Ok(report)
    }
}
