//! Which job runs next.
//!
//! There is a slot for each worker. Jobs take slots in order of arrival and keep them to the end.
//! Nothing in a request says how long it will take, so when the slots stop turning over, spare
//! threads give the waiting jobs a *trial*: a few milliseconds in which a short job finishes. A
//! longer one is stopped and keeps its place in the queue, holding no thread.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::bell::Bell;
use super::{Job, Task, lock};

/// The processor time of each length of trial.
const TRIALS: [Duration; 3] =
    [Duration::from_millis(2), Duration::from_millis(8), Duration::from_millis(32)];

/// A trial is offered once the jobs in the slots seem this many times longer than it, which keeps
/// the work lost in failed trials to a small share of the work done.
const JOB_TO_TRIAL_RATIO: u32 = 20;

/// One of [`TRIALS`], counted from 1.
#[derive(Clone, Copy)]
pub(super) struct Trial(usize);

impl Trial {
    pub fn length(self) -> Duration {
        TRIALS[self.0 - 1]
    }
}

pub(super) struct Queue {
    slots: usize,
    /// How many untried jobs may wait, and how many tried ones, so that a backlog of long jobs
    /// does not turn short ones away.
    capacity: usize,
    state: Mutex<State>,
}

struct State {
    waiting: VecDeque<Task>,
    in_slots: usize,
    on_trial: usize,
    slot_last_taken: Instant,
    /// Whether a thread will wake by itself to see if a trial has fallen due.
    watched: bool,
    /// The last to sleep is the first to wake, since its caches and its heap are warm.
    asleep: Vec<Arc<Bell>>,
}

impl State {
    fn tried(&self) -> impl Iterator<Item = &Task> {
        self.waiting.iter().filter(|task| task.trials_failed > 0)
    }

    fn take_slot(&mut self) {
        self.in_slots += 1;
        self.slot_last_taken = Instant::now();
    }

    fn leave(&mut self, on_trial: bool) {
        *if on_trial { &mut self.on_trial } else { &mut self.in_slots } -= 1;
    }
}

impl Queue {
    pub fn new(slots: usize, capacity: usize) -> Self {
        let state = State {
            waiting: VecDeque::new(),
            in_slots: 0,
            on_trial: 0,
            slot_last_taken: Instant::now(),
            watched: false,
            asleep: Vec::new(),
        };
        Self { slots, capacity, state: Mutex::new(state) }
    }

    /// How many threads must call [`Queue::take`]: one for each slot, and as many for trials.
    pub fn threads(&self) -> usize {
        2 * self.slots
    }

    /// Adds a task, or hands it back if there is no room.
    pub fn push(&self, task: Task) -> Result<(), Box<Task>> {
        let mut state = lock(&self.state);
        let room = self.capacity.saturating_add(self.slots - state.in_slots);
        if state.waiting.len() >= room && state.waiting.len() - state.tried().count() >= room {
            return Err(task.into());
        }
        state.waiting.push_back(task);
        self.rouse(state);
        Ok(())
    }

    /// Waits for a task to run, in a slot or on trial.
    pub fn take(&self, bell: &Arc<Bell>) -> (Task, Option<Trial>) {
        let mut state = lock(&self.state);
        loop {
            if let Some(next) = self.choose(&mut state) {
                self.rouse(state);
                return next;
            }
            let watch = !state.waiting.is_empty() && !state.watched;
            state.watched |= watch;
            state.asleep.push(bell.clone());
            drop(state);
            bell.wait(watch.then_some(TRIALS[0]));
            state = lock(&self.state);
            state.watched &= !watch;
            state.asleep.retain(|other| !Arc::ptr_eq(other, bell));
        }
    }

    fn choose(&self, state: &mut State) -> Option<(Task, Option<Trial>)> {
        if state.in_slots < self.slots {
            let task = state.waiting.pop_front()?;
            state.take_slot();
            return Some((task, None));
        }
        let trial = self.trial_on_offer(state)?;
        let tasks = state.waiting.iter().enumerate();
        let untried = tasks.filter(|(_, task)| task.trials_failed < trial.0);
        let (likeliest, _) =
            untried.min_by_key(|(_, task)| (task.trials_failed, task.lease.bytes()))?;
        let task = state.waiting.remove(likeliest)?;
        state.on_trial += 1;
        let shortest_untried = Trial(task.trials_failed + 1);
        Some((task, Some(shortest_untried)))
    }

    /// The longest trial that a waiting job may have now.
    fn trial_on_offer(&self, state: &State) -> Option<Trial> {
        let typical_job = state.slot_last_taken.elapsed().saturating_mul(self.slots as u32);
        let count = TRIALS.partition_point(|&trial| trial * JOB_TO_TRIAL_RATIO <= typical_job);
        (count > 0 && state.on_trial < self.slots).then_some(Trial(count))
    }

    /// Wakes a thread if there is something for it to run or to watch.
    fn rouse(&self, mut state: MutexGuard<State>) {
        let wanted = !state.waiting.is_empty()
            && (state.in_slots < self.slots
                || !state.watched
                || self.trial_on_offer(&state).is_some());
        let sleeper = wanted.then(|| state.asleep.pop()).flatten();
        drop(state);
        if let Some(bell) = sleeper {
            bell.ring();
        }
    }

    /// Moves a job from its trial to a slot, if one has come free.
    pub fn promote(&self) -> bool {
        let mut state = lock(&self.state);
        let free = state.in_slots < self.slots;
        if free {
            state.leave(true);
            state.take_slot();
        }
        free
    }

    /// Records that a job has ended.
    pub fn leave(&self, on_trial: bool) {
        lock(&self.state).leave(on_trial);
    }

    /// Returns a stopped task to its place, or hands it back if too many long jobs are waiting.
    pub fn put_back(
        &self,
        mut task: Task,
        trial: Option<Trial>,
        on_trial: bool,
    ) -> Result<(), Box<Task>> {
        let mut state = lock(&self.state);
        state.leave(on_trial);
        if task.job.check().is_err() {
            drop(state);
            return Ok(());
        }
        if on_trial && task.trials_failed == 0 && state.tried().count() >= self.capacity {
            return Err(task.into());
        }
        task.trials_failed = trial.filter(|_| on_trial).map_or(TRIALS.len(), |trial| trial.0);
        let place = state.waiting.partition_point(|other| other.submitted < task.submitted);
        state.waiting.insert(place, task);
        Ok(())
    }

    /// Drops a job's task if it is waiting.
    pub fn remove(&self, job: u64) {
        let mut state = lock(&self.state);
        let place = state.waiting.iter().position(|task| task.job.id == job);
        let _freed_outside_the_lock = place.and_then(|place| state.waiting.remove(place));
        drop(state);
    }

    /// The waiting jobs that have proved too much for a trial.
    pub fn jobs_needing_slots(&self) -> Vec<Arc<Job>> {
        lock(&self.state).tried().map(|task| task.job.clone()).collect()
    }

    pub fn body_bytes(&self) -> usize {
        lock(&self.state).waiting.iter().map(|task| task.lease.bytes()).sum()
    }

    pub fn waiting_and_running(&self) -> (usize, usize) {
        let state = lock(&self.state);
        (state.waiting.len(), state.in_slots + state.on_trial)
    }
}
