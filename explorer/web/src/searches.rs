//! The searches that the page starts, which it calls runs. One goes on at a time, in the background.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use raftcheck_cluster::Goal;
use raftcheck_engine::{Control, Stop};
use raftcheck_runner::BadInput;
use raftcheck_runner::input::BuiltInSpecs;
use raftcheck_runner::job::{Job, Sample};
use raftcheck_runner::method::Method;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::strength::Tester;

use crate::search_state::{Question, SearchState};

/// The search that goes on, and keeps another from starting.
pub struct Busy(pub u32);

pub struct Searches {
    pub method: Method,
    /// What a test of strength builds its models from.
    catalogue: Arc<(Protocol, BuiltInSpecs)>,
    by_id: Mutex<BTreeMap<u32, Arc<BackgroundSearch>>>,
}

pub struct BackgroundSearch {
    control: Arc<Control>,
    pub state: Mutex<SearchState>,
}

impl Searches {
    pub fn new(method: Method, protocol: Protocol, built_in: BuiltInSpecs) -> Self {
        Self {
            method,
            catalogue: Arc::new((protocol, built_in)),
            by_id: Mutex::default(),
        }
    }

    pub fn get(&self, id: u32) -> Result<Arc<BackgroundSearch>, String> {
        self.by_id.lock().get(&id).cloned().ok_or_else(|| {
            format!("There is no run {id}. Runs are forgotten when the explorer stops.")
        })
    }

    pub fn newest_first(&self) -> Vec<Arc<BackgroundSearch>> {
        self.by_id.lock().values().rev().cloned().collect()
    }

    /// Gives the id of a search that answers the `question`: an earlier one, if it asked the same.
    pub fn start(&self, job: Job, question: Question) -> Result<u32, Busy> {
        let mut by_id = self.by_id.lock();
        let find = |test: &dyn Fn(&SearchState) -> bool| {
            let mut searches = by_id.iter();
            searches.find_map(|(&id, search)| test(&search.state.lock()).then_some(id))
        };
        if let Some(id) = find(&|earlier| earlier.answers(&job, question)) {
            return Ok(id);
        } else if let Some(id) = find(&|earlier| earlier.outcome.is_none()) {
            return Err(Busy(id));
        }
        let id = by_id.last_key_value().map_or(1, |(last, _)| last + 1);
        let state = Mutex::new(SearchState::new(id, &job, question));
        let search = Arc::new(BackgroundSearch {
            control: Arc::default(),
            state,
        });
        by_id.insert(id, search.clone());
        let (method, catalogue) = (self.method.clone(), self.catalogue.clone());
        std::thread::spawn(move || {
            match panic::catch_unwind(AssertUnwindSafe(|| {
                search.run(&job, question, method, &catalogue)
            })) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => search
                    .state
                    .lock()
                    .fail([vec![error.cause], error.details].concat()),
                Err(_) => search
                    .state
                    .lock()
                    .fail(vec!["See the terminal.".to_owned()]),
            }
        });
        Ok(id)
    }
}

impl BackgroundSearch {
    pub fn cancel(&self) {
        self.control.stop(Stop::Signal);
    }

    fn run(
        &self,
        job: &Job,
        question: Question,
        method: Method,
        (protocol, built_in): &(Protocol, BuiltInSpecs),
    ) -> Result<(), BadInput> {
        let show = &mut |sample: &Sample| self.state.lock().plot(sample);
        if let Question::AnyRunTo(milestone) = question
            && let Some(&step) = job.model.steps_reaching(&job.opening, milestone).first()
        {
            let run = job.model.unjudged().replay(&job.opening[..step]);
            self.state.lock().finish_in_opening(milestone, run);
            return Ok(());
        }
        match question {
            Question::Check | Question::Strength | Question::ViolationAhead => {
                let mut report = job.check(method.clone(), &self.control, show)?;
                if question == Question::Strength && report.may_test_strength() {
                    let unplotted = &mut |_: &str| -> Box<dyn FnMut(&Sample)> { Box::new(|_| {}) };
                    let tester = Tester::new(protocol, *built_in, &report, &method, unplotted);
                    report.strength = Some(tester.cancelled_by(self.control.clone()).try_all());
                }
                self.state
                    .lock()
                    .finish_check(report, self.control.progress().queue);
            }
            Question::WayOnTo(milestone) | Question::AnyRunTo(milestone) => {
                let goal = Goal::Milestones(vec![milestone]);
                let start = Instant::now();
                let (result, notes) = job.seek(goal, method, &self.control, show)?;
                self.state
                    .lock()
                    .finish_seeking(result, notes, start.elapsed());
            }
        }
        Ok(())
    }
}
