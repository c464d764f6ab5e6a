//! The runner under jobs that are scripted, so that each test can force an order of events.

use std::sync::Barrier;
use std::sync::atomic::AtomicUsize;

use tokio::task::JoinHandle;

use super::*;

const MEMORY: usize = 16_000;
const PATIENCE: Duration = Duration::from_secs(60);

fn runner(workers: usize, queue: usize) -> Arc<Runner> {
    let limits = Limits { workers, queue, memory: MEMORY, timeout: PATIENCE };
    Runner::start(limits, Arc::new(Metrics::new())).unwrap()
}

fn submit(
    runner: &Arc<Runner>,
    body: usize,
    script: impl Fn(&Budget) -> Result<()> + Send + 'static,
) -> JoinHandle<std::result::Result<(), Code>> {
    let ticket = runner.open();
    let reply = || Reply { content_type: "", body: "".into(), solver: None, fell_back: false };
    let work = Box::new(move |budget: &_| script(budget).map(|()| reply()));
    let job = async move {
        let ticket = ticket?;
        let lease = ticket.admit(body).await?;
        ticket.run(lease, work).await
    };
    tokio::spawn(async { job.await.map(drop).map_err(|error| error.code) })
}

fn spin(budget: &Budget) -> Result<()> {
    loop {
        budget.check()?;
    }
}

/// Holds a job back, without using the processor, until it is opened.
#[derive(Clone, Default)]
struct Gate(Arc<AtomicBool>);

impl Gate {
    fn open(&self) {
        self.0.store(true, SeqCst);
    }

    fn pass(&self, budget: &Budget) -> Result<()> {
        while !self.0.load(SeqCst) {
            budget.check()?;
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}

/// Starts a job that holds a slot and `bytes` until the gate is opened.
async fn hold(runner: &Arc<Runner>, bytes: usize) -> Gate {
    let (gate, load) = (Gate::default(), runner.load());
    let wait = gate.clone();
    submit(runner, 0, move |budget| budget.reserve(bytes).and_then(|_held| wait.pass(budget)));
    let expected = (load.running + 1, load.memory_reserved + bytes);
    until(|| (runner.load().running, runner.load().memory_reserved) == expected).await;
    gate
}

async fn until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE);
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

async fn until_idle(runner: &Runner) {
    let idle = |load: Load| load.queued + load.running + load.memory_reserved == 0;
    until(|| idle(runner.load())).await;
}

#[tokio::test]
async fn a_short_job_gets_past_a_full_queue_of_long_ones() {
    let runner = runner(1, 3);
    let gate = hold(&runner, 0).await;
    let long = [(); 3].map(|()| submit(&runner, 0, spin));
    until(|| runner.metrics.restarts.get() == 9).await;
    until(|| runner.load().queued == 3).await;
    assert_eq!(submit(&runner, 0, |_| Ok(())).await.unwrap(), Ok(()));
    assert_eq!(submit(&runner, 0, spin).await.unwrap(), Err(Code::Busy));
    long.iter().for_each(JoinHandle::abort);
    gate.open();
    until_idle(&runner).await;
}

#[tokio::test]
async fn jobs_that_failed_their_trials_run_in_order_of_arrival() {
    let runner = runner(1, 8);
    let gate = hold(&runner, 0).await;
    let order = Arc::new(Mutex::new(Vec::new()));
    let jobs = [0, 1, 2].map(|index| {
        let (order, gate) = (order.clone(), gate.clone());
        submit(&runner, 30 - 10 * index, move |budget| {
            if !gate.0.load(SeqCst) {
                return spin(budget);
            }
            lock(&order).push(index);
            Ok(())
        })
    });
    until(|| runner.metrics.restarts.get() == 9 && runner.load().queued == 3).await;
    gate.open();
    for job in jobs {
        assert_eq!(job.await.unwrap(), Ok(()));
    }
    assert_eq!(*lock(&order), [0, 1, 2]);
}

#[tokio::test]
async fn a_shortened_deadline_ends_a_job_in_the_queue() {
    let runner = runner(1, 8);
    let gate = hold(&runner, 0).await;
    let job = submit(&runner, 100, |budget| spin(&budget.shortened(Duration::from_millis(100))));
    assert_eq!(job.await.unwrap(), Err(Code::Deadline));
    until(|| runner.load().memory_reserved == 0).await;
    gate.open();
}

#[tokio::test]
async fn memory_that_can_never_be_had_is_refused_and_the_rest_is_waited_for() {
    let runner = runner(2, 8);
    let gate = hold(&runner, 9000).await;
    let asking = |bytes| submit(&runner, 10, move |budget| budget.reserve(bytes).map(drop));
    assert_eq!(asking(MEMORY).await.unwrap(), Err(Code::TooLarge));
    assert_eq!(asking(usize::MAX).await.unwrap(), Err(Code::TooLarge));
    let large = asking(MEMORY - 10);
    until(|| runner.load().running == 2).await;
    assert_eq!(asking(10).await.unwrap(), Ok(()));
    assert!(!large.is_finished());
    gate.open();
    assert_eq!(large.await.unwrap(), Ok(()));
    until_idle(&runner).await;
}

#[tokio::test]
async fn of_two_jobs_that_each_want_the_others_memory_the_older_finishes() {
    let runner = runner(2, 8);
    let both_hold = Arc::new(Barrier::new(2));
    let [older, younger] = [(); 2].map(|()| {
        let both_hold = both_hold.clone();
        submit(&runner, 0, move |budget| {
            let _first = budget.reserve(6000)?;
            both_hold.wait();
            budget.reserve(6000).map(drop)
        })
    });
    assert_eq!(older.await.unwrap(), Ok(()));
    assert_eq!(younger.await.unwrap(), Err(Code::Busy));
    until_idle(&runner).await;
}

#[tokio::test]
async fn a_running_job_sheds_only_the_queued_bodies_that_are_in_its_way() {
    let runner = runner(1, 8);
    let gate = Gate::default();
    let wait = gate.clone();
    let running = submit(&runner, 0, move |budget| {
        wait.pass(budget)?;
        budget.reserve(13_500).map(drop)
    });
    until(|| runner.load().running == 1).await;
    let [large, small] = [3000, 500].map(|body| submit(&runner, body, spin));
    until(|| runner.load().memory_reserved == 3500).await;
    gate.open();
    assert_eq!(running.await.unwrap(), Ok(()));
    assert_eq!(large.await.unwrap(), Err(Code::Busy));
    assert!(!small.is_finished());
    small.abort();
    until_idle(&runner).await;
}

#[tokio::test]
async fn a_crowd_of_growing_jobs_makes_progress_within_the_limit() {
    let runner = runner(3, 200);
    let in_use = Arc::new(AtomicUsize::new(0));
    let mut random = fastrand::Rng::with_seed(5);
    let jobs: Vec<_> = (0..200)
        .map(|_| {
            let (in_use, step) = (in_use.clone(), random.usize(1..4000));
            submit(&runner, random.usize(..3000), move |budget| {
                let steps = budget.map(0..3, |_| {
                    thread::sleep(Duration::from_micros(100));
                    budget.reserve(step)
                })?;
                let others = in_use.fetch_add(steps.len() * step, SeqCst);
                thread::sleep(Duration::from_micros(100));
                in_use.fetch_sub(steps.len() * step, SeqCst);
                assert!(others + steps.len() * step <= MEMORY);
                Ok(())
            })
        })
        .collect();
    let mut finished = 0;
    for job in jobs {
        let outcome = job.await.unwrap();
        assert!(matches!(outcome, Ok(()) | Err(Code::Busy)), "{outcome:?}");
        finished += usize::from(outcome.is_ok());
    }
    assert!(finished >= 20, "only {finished} finished");
    until_idle(&runner).await;
}

#[tokio::test]
async fn only_idle_cores_are_lent() {
    let runner = runner(3, 8);
    let expecting = |cores: usize| {
        submit(&runner, 0, move |budget| {
            let (threads, all_came) = (Mutex::new(Vec::new()), Barrier::new(cores));
            budget.map(0..30, |_| {
                let mut seen = lock(&threads);
                if !seen.contains(&thread::current().id()) {
                    seen.push(thread::current().id());
                    assert!(seen.len() <= cores);
                    drop(seen);
                    all_came.wait();
                }
                thread::sleep(Duration::from_micros(200));
                Ok(())
            })?;
            Ok(())
        })
    };
    assert_eq!(expecting(3).await.unwrap(), Ok(()));
    let gate = hold(&runner, 1).await;
    assert_eq!(expecting(2).await.unwrap(), Ok(()));
    gate.open();
}

#[tokio::test]
async fn a_job_that_fits_only_one_task_at_a_time_runs_alone() {
    let runner = runner(2, 8);
    let attempts = AtomicUsize::new(0);
    let job = submit(&runner, 0, move |budget| {
        let first = attempts.fetch_add(1, SeqCst) == 0;
        let task = |_| {
            let _copy = budget.reserve(10_000)?;
            if first { Gate::default().pass(budget) } else { Ok(()) }
        };
        budget.map(0..2, task).map(drop)
    });
    assert_eq!(job.await.unwrap(), Ok(()));
    assert_eq!(runner.metrics.restarts.get(), 1);
}

#[tokio::test]
async fn a_panic_is_one_error_and_costs_no_thread() {
    let runner = runner(2, 8);
    for panicking in ["worker", "helper"].repeat(4) {
        let job = submit(&runner, 10, move |budget| {
            let (_held, both_came) = (budget.reserve(100)?, Barrier::new(2));
            let task = |_| {
                both_came.wait();
                assert_ne!(thread::current().name(), Some(panicking));
                Ok(())
            };
            budget.map(0..2, task).map(drop)
        });
        assert_eq!(job.await.unwrap(), Err(Code::Internal));
        until_idle(&runner).await;
    }
}
