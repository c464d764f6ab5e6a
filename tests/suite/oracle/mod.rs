//! Random problems and a judge of answers, written from the formulas in docs/objective.md.
//! Nothing here calls enetd's numerical code, except to ask it for the answer to be judged.

mod case;
mod checker;
mod existence;
mod generate;
mod loss;
mod sum;

pub use case::{Case, Convention, Family};
pub use checker::Checker;
pub use generate::Difficulty;

use enetd::fit::Path;
use enetd::{Code, Result};
use existence::Optimum;

/// What became of a problem.
#[derive(Debug)]
pub enum Verdict {
    /// Every answer is optimal. This is the largest violation among them.
    Optimal(f64),
    /// It was refused, and has no finite optimum.
    RightlyRefused,
    /// It was refused, and is too near to having no finite optimum to tell.
    Borderline,
    /// It has a finite optimum, but got an error.
    Unsolved(String),
    /// An answer, or something said about it, is wrong.
    Wrong(String),
}

/// Judges what enetd made of `case`.
pub fn judge(case: &Case, outcome: &Result<Path>) -> Verdict {
    let checker = Checker::new(case);
    match (outcome, existence::optimum(case, &checker)) {
        (Ok(_), Optimum::Absent) => Verdict::Wrong("answered, but has no finite optimum".into()),
        (Ok(path), _) => checker.check_path(path).map_or_else(Verdict::Wrong, Verdict::Optimal),
        (Err(_), Optimum::Borderline) => Verdict::Borderline,
        (Err(error), Optimum::Absent) if error.code == Code::Unbounded => Verdict::RightlyRefused,
        (Err(error), Optimum::Absent) => {
            Verdict::Unsolved(format!("has no finite optimum, but got {:?}: {error}", error.code))
        }
        (Err(error), Optimum::Finite) => Verdict::Unsolved(format!("{:?}: {error}", error.code)),
    }
}
