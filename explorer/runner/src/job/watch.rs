//! Watching a search from another thread: live progress, and stopping it for time, memory or a signal.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use raftcheck_engine::{Capacity, Control, Progress, Stop};

use crate::method::Limits;
use crate::report::Usage;
use crate::signals;

const TICK: Duration = Duration::from_millis(5);

/// How long a search that was told to stop has to come back. A large one gets more for each state,
/// since it may be in a pass over all of them, and giving it up would cost its checkpoint.
const GRACE: Duration = Duration::from_secs(2);
const GRACE_PER_STATE: Duration = Duration::from_micros(1);

/// The least time past the timeout that a violation gets for working out the way to it.
const RETRACING: Duration = Duration::from_secs(10);

/// A moment in a search.
pub struct Sample {
    pub progress: Progress,
    pub elapsed: Duration,
    /// The memory that the process holds, in bytes.
    pub memory: u64,
}

/// Holds one or more searches in a row to one set of limits.
pub struct Watch<'a> {
    control: &'a Arc<Control>,
    limits: Limits,
    /// Is called many times a second.
    show: &'a mut dyn FnMut(&Sample),
    start: Instant,
    usage: Usage,
}

impl<'a> Watch<'a> {
    pub fn new(
        control: &'a Arc<Control>,
        limits: Limits,
        show: &'a mut dyn FnMut(&Sample),
    ) -> Self {
        Self {
            control,
            limits,
            show,
            start: Instant::now(),
            usage: Usage::default(),
        }
    }

    pub fn usage(&self) -> Usage {
        Usage {
            elapsed: self.start.elapsed(),
            ..self.usage
        }
    }

    pub fn control(&self) -> &Control {
        self.control
    }

    /// Runs `work` on a thread of its own, and tells it to stop at the limits.
    ///
    /// Nothing can interrupt a handler that never returns. So work that does not come back after a
    /// stop is given up: the error says why it was stopped, and its thread is left behind.
    pub fn run<R: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Arc<Control>) -> R + Send + 'static,
    ) -> Result<R, Stop> {
        self.sample();
        let control = self.control.clone();
        let (alive, ended) = mpsc::channel::<()>();
        let worker = std::thread::spawn(move || {
            let _alive = alive;
            work(&control)
        });
        // Counted in ticks, so that a process that was suspended does not find its grace spent.
        let mut overdue = Duration::ZERO;
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let progress = self.sample();
            match self.control.stopped() {
                Some(_) if progress.saving => overdue = Duration::ZERO,
                Some(stop) if overdue > grace(progress.states) => return Err(stop),
                Some(_) => overdue += TICK,
                None => {}
            }
        }
        Ok(worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Measures the search, shows it, and tells it to stop if it has reached a limit.
    fn sample(&mut self) -> Progress {
        let sample = Sample {
            memory: self.control.measure_memory(),
            progress: self.control.progress(),
            elapsed: self.start.elapsed(),
        };
        if let Some(reason) = reason_to_stop(&sample, self.limits) {
            self.control.stop(reason);
        }
        if self.control.stopped().is_some() {
            self.usage.stopped_after.get_or_insert(sample.elapsed);
        }
        self.usage.peak_memory = self.usage.peak_memory.max(sample.memory);
        (self.show)(&sample);
        sample.progress
    }
}

fn grace(states: u64) -> Duration {
    GRACE + GRACE_PER_STATE.mul_f64(states as f64)
}

fn reason_to_stop(sample: &Sample, limits: Limits) -> Option<Stop> {
    if signals::were_received() {
        return Some(Stop::Signal);
    }
    if sample.memory
        > (Capacity {
            memory: limits.memory,
            scratch: None,
        })
        .limit()
    {
        return Some(Stop::Memory);
    }
    let timeout = limits.timeout?;
    // A violation that was found in time is worth the second search that finds the way to it.
    let extra = match sample.progress.violated {
        true => RETRACING.max(timeout.saturating_mul(2)),
        false => Duration::ZERO,
    };
    (sample.elapsed >= timeout.saturating_add(extra)).then_some(Stop::Timeout)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        timeout: Some(Duration::from_millis(20)),
        memory: u64::MAX,
    };

    #[test]
    fn work_that_heeds_a_stop_gives_its_result() {
        let heed = |control: &Arc<Control>| {
            while control.stopped().is_none() {
                std::thread::sleep(TICK);
            }
            "stopped"
        };
        assert_eq!(
            Watch::new(&Arc::default(), LIMITS, &mut |_| {}).run(heed),
            Ok("stopped")
        );
    }

    #[test]
    fn work_that_ignores_a_stop_is_given_up() {
        let (_release, held) = mpsc::channel::<()>();
        let result = Watch::new(&Arc::default(), LIMITS, &mut |_| {}).run(move |_| held.recv());
        assert_eq!(result, Err(Stop::Timeout));
    }

    #[test]
    fn a_violation_gets_more_time_but_not_for_ever() {
        let progress = Progress {
            violated: true,
            ..Progress::default()
        };
        let after = |seconds| {
            let sample = Sample {
                progress,
                elapsed: Duration::from_secs(seconds),
                memory: 0,
            };
            reason_to_stop(&sample, LIMITS)
        };
        assert_eq!([after(1), after(11)], [None, Some(Stop::Timeout)]);
    }
}
