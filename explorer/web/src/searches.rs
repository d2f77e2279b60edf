//! The searches that the page starts, which it calls runs. One goes on at a time, in the background.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;
use raftcheck_cluster::Goal;
use raftcheck_engine::{Control, Stop};
use raftcheck_runner::BadInput;
use raftcheck_runner::job::{Job, Sample};
use raftcheck_runner::method::Method;
use raftcheck_spec::Spec;

use crate::search_state::SearchState;

/// How many searches are remembered.
const KEPT: usize = 50;

pub struct Searches {
    method: Method,
    by_id: Mutex<BTreeMap<u32, Arc<BackgroundSearch>>>,
}

pub struct BackgroundSearch {
    control: Arc<Control>,
    pub state: Mutex<SearchState>,
}

impl Searches {
    pub fn new(method: Method) -> Self {
        Self {
            method,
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

    /// Checks the job, or only seeks a `goal`. `spec` is the job's spec as the user gave it, and is what
    /// the page offers to edit. It gives the search's id.
    pub fn start(&self, job: Job, spec: Spec, goal: Option<Goal>) -> Result<u32, String> {
        let mut by_id = self.by_id.lock();
        if let Some((id, _)) = by_id
            .iter()
            .find(|(_, search)| search.state.lock().outcome.is_none())
        {
            return Err(format!(
                "Run {id} is still searching. Wait for it, or cancel it."
            ));
        }
        let id = by_id.last_key_value().map_or(1, |(last, _)| last + 1);
        let state = Mutex::new(SearchState::new(id, &job, spec));
        let search = Arc::new(BackgroundSearch {
            control: Arc::default(),
            state,
        });
        by_id.insert(id, search.clone());
        if by_id.len() > KEPT {
            by_id.pop_first();
        }
        let method = self.method.clone();
        std::thread::spawn(move || {
            match panic::catch_unwind(AssertUnwindSafe(|| search.run(&job, goal, method))) {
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

    fn run(&self, job: &Job, goal: Option<Goal>, method: Method) -> Result<(), BadInput> {
        let show = &mut |sample: &Sample| self.state.lock().plot(sample);
        match goal {
            None => {
                let report = job.check(method, &self.control, show)?;
                self.state
                    .lock()
                    .finish_check(report, self.control.progress().queue);
            }
            Some(goal) => {
                let (result, notes) = job.seek(goal, method, &self.control, show)?;
                self.state.lock().finish_seeking(result, notes);
            }
        }
        Ok(())
    }
}
