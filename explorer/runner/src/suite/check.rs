//! From paths to a finished suite: finding the specs, reading them all, and checking each in turn.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Suite;
use super::checkpoint::{Checkpoint, cannot_resume};
use crate::exit::Exit;
use crate::input::{self, BuiltInSpecs, Overrides, Source, SuiteItem};
use crate::job::Task;
use crate::method::{Engine, Method, Order};
use crate::report::Report;
use crate::shard::{Shard, ShardManifest};
use crate::strength::Tester;
use crate::{BadInput, files, gate};

/// What to check, and how.
pub struct CheckOptions {
    /// Specs, traces and folders of them. If there are none, the quick suite or the checkpoint's spec.
    pub paths: Vec<PathBuf>,
    pub built_in: BuiltInSpecs,
    pub overrides: Overrides,
    pub method: Method,
    pub shard: Option<Shard>,
    /// A checkpoint, whose own spec goes on from it.
    pub resume: Option<PathBuf>,
    /// `None` never saves a search.
    pub checkpoint_every: Option<Duration>,
    /// Whether to stop at the first violation, and so to check the smallest specs first.
    pub fail_fast: bool,
    /// Whether to try each fault on each spec that holds.
    pub strength: bool,
}

impl Suite<'_> {
    /// `before_searching` is called once all input has been read, which is when to catch signals.
    pub fn check(
        mut self,
        options: &CheckOptions,
        before_searching: fn(),
    ) -> Result<Exit, BadInput> {
        let open = |path| Checkpoint::open(self.protocol, path);
        let mut checkpoint = options.resume.as_deref().map(open).transpose()?;
        let items = match &checkpoint {
            Some(saved) if options.paths.is_empty() => {
                vec![Ok(SuiteItem::Spec(Source::of(&saved.name, &saved.spec)))]
            }
            _ => self.find(options),
        };
        let mut tasks = self.prepare(items, options);
        if let Some(saved) = &checkpoint {
            require_fit(saved, &tasks, &options.method)?;
        }
        // With nothing but bad input, reports are written only to take the place of earlier ones.
        if tasks.is_empty() && self.gate.is_none() && !self.folder.has_reports() {
            return Ok(self.exit);
        }
        let alone = tasks.len() == 1 && self.exit == Exit::Ok;
        self.schedule(&mut tasks, options);

        self.begin()?;
        before_searching();
        let mut has_failed = false;
        for task in tasks {
            if has_failed {
                self.results.skipped.push(task.name().to_owned());
                continue;
            }
            let report = match task {
                Task::Done(report) => Ok(*report),
                Task::Search(job) => {
                    let own = checkpoint.take_if(|saved| saved.spec == *job.spec());
                    self.search_or_resume(job, &options.method, options.checkpoint_every, own)
                }
            };
            match report {
                Ok(report) => {
                    let report = self.with_strength(report, options);
                    self.add(report, alone)
                }
                Err(error) => self.refuse(error),
            }
            has_failed = options.fail_fast && self.results.violations().next().is_some();
        }
        self.finish()
    }

    fn with_strength(&mut self, mut report: Report, options: &CheckOptions) -> Report {
        if options.strength && report.may_test_strength() {
            let mut show = |name: &str| self.observer.search_begins(name, None);
            let mut tester = Tester::new(
                self.protocol,
                options.built_in,
                &report,
                &options.method,
                &mut show,
            );
            report.strength = Some(tester.try_all());
        }
        report
    }

    /// What the paths name. If the output folder is among them, the traces that earlier checks of
    /// these same specs left there are output, and not regression tests.
    fn find(&self, options: &CheckOptions) -> Vec<Result<SuiteItem, BadInput>> {
        let mut items = input::find(&options.paths, self.folder.path(), options.built_in);
        let names: HashSet<String> = items
            .iter()
            .flatten()
            .map(|item| gate::key(item.name()))
            .collect();
        let is_output = |path: &Path| {
            self.folder
                .traces
                .spec_behind(path)
                .is_some_and(|spec| names.contains(&spec))
                && !options
                    .paths
                    .iter()
                    .any(|named| files::is_same(named, path))
        };
        items.retain(
            |item| !matches!(item, Ok(SuiteItem::Trace(path, _)) if is_output(path.as_ref())),
        );
        items
    }

    /// Every spec is read first, so that bad input shows at once and not after a long search.
    fn prepare(
        &mut self,
        items: Vec<Result<SuiteItem, BadInput>>,
        options: &CheckOptions,
    ) -> Vec<Task> {
        let mut tasks = Vec::new();
        for item in items {
            let is_in_baseline = match &item {
                Ok(SuiteItem::Spec(source)) => self.is_in_baseline(source, &options.overrides),
                Ok(SuiteItem::Trace(path, _)) => {
                    self.folder.traces.spare(path.as_ref());
                    false
                }
                Err(_) => false,
            };
            let prepare =
                |item| Task::prepare(self.protocol, item, &options.overrides, &options.method);
            match item.and_then(prepare) {
                Ok(task) => tasks.push(task),
                // The baseline's protocol could play this very script, so it is the protocol that changed.
                Err(error) if is_in_baseline && error.cause.starts_with("script[") => {
                    self.observer.error(&error);
                    let place = error.place;
                    self.failures.push(format!(
                        "{place}: the baseline's protocol could take this step."
                    ));
                    self.exit = self.exit.max(Exit::Failed);
                }
                Err(error) => self.refuse(error),
            }
        }
        tasks
    }

    fn is_in_baseline(&self, source: &Source, overrides: &Overrides) -> bool {
        self.gate.as_ref().is_some_and(|gate| {
            input::load(source, overrides).is_ok_and(|spec| gate.has(&source.name, &spec))
        })
    }

    /// Keeps the tasks of this shard, in the order in which to check them.
    fn schedule(&mut self, tasks: &mut Vec<Task>, options: &CheckOptions) {
        let size = |task: &Task| {
            self.gate
                .as_ref()
                .map_or(0, |gate| gate.size_of(task.name()))
        };
        if let Some(shard) = options.shard {
            let suite = tasks.iter().map(|task| task.name().to_owned()).collect();
            self.results.shard = Some(ShardManifest {
                shard,
                suite,
                failures: self.failures.clone(),
            });
            let sizes: Vec<u64> = tasks.iter().map(size).collect();
            let mut is_own = shard.takes(&sizes).into_iter();
            tasks.retain(|_| is_own.next() == Some(true));
        }
        if options.fail_fast {
            tasks.sort_by_cached_key(size);
        }
    }
}

/// Fails if the command asks for another search than the one that was saved.
fn require_fit(saved: &Checkpoint, tasks: &[Task], method: &Method) -> Result<(), BadInput> {
    let is_its_own = |task: &Task| match task {
        Task::Search(job) => *job.spec() == saved.spec,
        Task::Done(report) => report.replay.is_none() && report.resolved_spec == saved.spec,
    };
    if method.engine != Engine::Fast || method.order != Order::Bfs || !method.reduce {
        let cause =
            "it is searched as it was begun, so leave out --engine, --order and --no-reduce";
        return Err(cannot_resume(&saved.path, cause));
    }
    if !tasks.is_empty() && !tasks.iter().any(is_its_own) {
        let cause = format!(
            "it is of another spec: {}, for {}. Name no spec to resume that one",
            saved.name,
            saved.spec.in_words()
        );
        return Err(cannot_resume(&saved.path, cause));
    }
    Ok(())
}
