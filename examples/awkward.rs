//! Solves seeded awkward problems and judges every answer with the tests' own checker.
//!
//! `cargo run --release --example awkward -- --help` lists the options.

#[path = "../tests/suite/oracle/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod oracle;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use enetd::Budget;
use enetd::spec::Solver;
use oracle::{Case, Difficulty, Verdict};

/// Every problem takes milliseconds, so one that takes this long is stuck.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The share of the problems with a finite optimum that may go unsolved.
const UNSOLVED_SHARE: f64 = 1e-4;

/// Prints a line for each seed that fails, and a summary.
#[derive(Parser)]
struct Options {
    /// The first seed
    #[arg(default_value_t = 0)]
    start: u64,
    /// One past the last seed
    #[arg(default_value_t = 100_000)]
    end: u64,
    /// Print the first seed's problem as a request to /path, and solve nothing
    #[arg(long)]
    dump: bool,
    /// Print the first seed's answer and verdict
    #[arg(long)]
    show: bool,
    /// Draw the ordinary problems of the property tests instead
    #[arg(long)]
    ordinary: bool,
    /// Ask for Clarabel instead of the default solver
    #[arg(long)]
    clarabel: bool,
    /// Solve an automatic grid of so many lambdas, in place of the few that are drawn
    #[arg(long)]
    lambdas: Option<usize>,
}

impl Options {
    fn case(&self, seed: u64) -> Case {
        let difficulty = if self.ordinary { Difficulty::Ordinary } else { Difficulty::Awkward };
        let solver = if self.clarabel { Solver::Clarabel } else { Solver::Auto };
        let case = Case { solver: Some(solver), ..Case::random(seed, difficulty) };
        match self.lambdas {
            None => case,
            n_lambdas => Case { n_lambdas, lambdas: None, ..case },
        }
    }

    /// The verdict on a seed, and whether it needed the fallback.
    fn run(&self, seed: u64) -> (Verdict, bool) {
        let case = self.case(seed);
        let solve = AssertUnwindSafe(|| case.solve(&Budget::unlimited().shortened(TIMEOUT)));
        let (verdict, fell_back) = match catch_unwind(solve) {
            Ok(outcome) => (oracle::judge(&case, &outcome), outcome.is_ok_and(|p| p.fell_back)),
            Err(_) => (Verdict::Wrong("it panicked".into()), false),
        };
        match &verdict {
            Verdict::Wrong(fault) => println!("{seed} WRONG [{}] {fault}", case.summary()),
            Verdict::Unsolved(fault) => println!("{seed} unsolved [{}] {fault}", case.summary()),
            _ => {}
        }
        (verdict, fell_back)
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.dump {
        println!("{}", options.case(options.start).request());
        return ExitCode::SUCCESS;
    }
    if options.show {
        let case = options.case(options.start);
        let outcome = case.solve(&Budget::unlimited());
        println!("{}\n{outcome:?}\n{:?}", case.summary(), oracle::judge(&case, &outcome));
        return ExitCode::SUCCESS;
    }
    // On rayon's threads, a job that waits for a spare core would pick up other seeds meanwhile.
    let seeds = std::sync::Mutex::new(options.start..options.end);
    let next = || seeds.lock().unwrap().next();
    let work = || std::iter::from_fn(next).map(|seed| options.run(seed)).collect::<Vec<_>>();
    let results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let count =
        |is: &dyn Fn(&Verdict) -> bool| results.iter().filter(|result| is(&result.0)).count();
    let optimal = count(&|verdict| matches!(verdict, Verdict::Optimal(_)));
    let unsolved = count(&|verdict| matches!(verdict, Verdict::Unsolved(_)));
    let wrong = count(&|verdict| matches!(verdict, Verdict::Wrong(_)));
    let above = |limit| count(&|v| matches!(v, Verdict::Optimal(worst) if *worst > limit));
    let lines = [
        ("problems", results.len()),
        ("certified, and optimal by the checker", optimal),
        ("  of which by the fallback", results.iter().filter(|result| result.1).count()),
        ("  of which above 1e-9, within rounding", above(1e-9)),
        ("  of which above 1e-5, within rounding", above(1e-5)),
        ("refused, with no finite optimum", count(&|v| matches!(v, Verdict::RightlyRefused))),
        ("refused, too near to that to tell", count(&|v| matches!(v, Verdict::Borderline))),
        ("unsolved", unsolved),
        ("wrong", wrong),
    ];
    lines.iter().for_each(|(name, count)| println!("{count:>7}  {name}"));
    let solvable = (optimal + unsolved + wrong) as f64;
    println!("{:.3}% certified", 100.0 * optimal as f64 / solvable);
    ExitCode::from(u8::from(wrong > 0 || unsolved as f64 > UNSOLVED_SHARE * solvable))
}
