//! `/batch`: one `/fit` or `/cv` for each group of a table.

use std::sync::Mutex;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::decode::Envelope;
use super::frame::{Field, Frame, complete_rows};
use super::json::{self, Raw};
use super::options::{Missing, Options, forbid, not_a_feature};
use super::plan::Plan;
use super::problem::{Problem, in_original_rows};
use super::replies::{CvReply, FitReply, Stopwatch, Timing};
use super::training::{self, Data};
use super::{Answer, Job, solve};
use crate::data::encoding::{
    Factor, Label, cells, find_reference, indicator_name, members, number_distinct,
};
use crate::data::table::Column;
use crate::{Budget, Code, Error, Result};

/// The most groups in one request.
const MAX_GROUPS: usize = 1_000_000;

/// The outcome for each group.
#[derive(Serialize, ToSchema)]
pub struct BatchReply<'a> {
    /// The groups, sorted by key.
    groups: Vec<Group<'a>>,
    /// What the caller should know about how the table was read.
    warnings: Vec<String>,
    timing: Timing,
}

/// One group, with its `result` or its `error`.
#[derive(Serialize, ToSchema)]
pub struct Group<'a> {
    key: &'a Key,
    /// The reply of `/fit` or `/cv` to this group's rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<TaskReply>, nullable = false)]
    result: Option<Raw<'a>>,
    /// Why the group has no result. Its `row` counts the rows of the whole table.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    error: Option<Problem<'a>>,
}

/// The reply of the batch's `task`.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes what `Raw` holds")]
enum TaskReply<'a> {
    Cv(CvReply<'a>),
    Fit(FitReply<'a>),
}

/// A group's value in the `group_by` column, or its values in several.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Key {
    One(Label),
    Several(Vec<Label>),
}

/// Runs the task on each group of the table in `envelope`.
pub fn run(envelope: Envelope, options: &Options, job: Job) -> Result<Answer> {
    let has_keys = options.group_by.as_ref().is_some_and(|columns| !columns.is_empty());
    forbid("group_by", !has_keys, "is required: name the column that tells the groups apart")?;
    let plan = Plan::new(options.task(), options, false)?;
    let mut frame = Frame::read(envelope, options, job.budget)?;
    training::check_roles(&frame)?;
    plan.check_folds(frame.field("fold_ids").is_some(), frame.field("groups").is_some())?;
    check_names(&frame.columns, options, job.budget)?;
    let keys: Vec<Field> = frame.fields.extract_if(.., |field| field.name == "group_by").collect();
    let _memory = job.budget.reserve_floats(frame.rows, 4 + keys.len())?;
    let groups = split(&keys, &mut frame, options)?;
    let _keys = job.budget.reserve(groups.len() * (512 + 64 * keys.len()))?;

    let watch = Stopwatch::decoded(job.start);
    let done = Mutex::new(0);
    let outcomes = job.budget.map(groups.iter(), |(_, rows)| {
        let own = Job { start: Instant::now(), progress: &|_, _| {}, wants_plot: false, ..job };
        let outcome = (frame.select(rows, job.budget))
            .and_then(|group| training::prepare(group, options, job.budget))
            .and_then(|(data, origin)| solve::run(&plan, Data::Rows(data), origin, own));
        // Counting and telling under one lock keeps the counts in order.
        if let Ok(mut done) = done.lock() {
            *done += 1;
            (job.progress)(*done, groups.len());
        }
        match outcome {
            Err(error) if error.ends_job() => Err(error),
            outcome => Ok(outcome.map_err(|error| in_original_rows(error, rows))),
        }
    })?;

    let groups = groups.iter().zip(&outcomes).map(|((key, _), outcome)| Group {
        key,
        result: outcome.as_ref().ok().map(|answer| Raw(answer.body.as_ref())),
        error: outcome.as_ref().err().map(Problem::from),
    });
    let timing = watch.solved();
    let reply = BatchReply { groups: groups.collect(), warnings: frame.warnings, timing };
    Ok(Answer {
        body: json::encode(&reply, job.budget)?,
        solver: outcomes.iter().flatten().find_map(|answer| answer.solver),
        fell_back: outcomes.iter().flatten().any(|answer| answer.fell_back),
    })
}

/// Refuses a column or level that the whole table lacks. A group may then lack any level.
fn check_names(columns: &[Column], options: &Options, budget: &Budget) -> Result<()> {
    let imputed = options.missing == Some(Missing::Impute);
    let references: HashMap<&str, &str> =
        options.reference_levels.iter().flatten().map(|(c, level)| (&**c, &**level)).collect();
    for Column { name, cells } in columns {
        if let Some(level) = references.get(&**name) {
            find_reference(name, level, cells::levels(cells, imputed))?;
        }
    }
    let known = || {
        columns.iter().flat_map(|Column { name, cells }| {
            let reference = references.get(&**name).copied();
            let levels = cells::levels(cells, imputed).filter(move |&l| Some(l) != reference);
            [name.clone()].into_iter().chain(levels.map(|level| indicator_name(name, level)))
        })
    };
    let mut unseen: HashSet<&str> = options.names().map(|(_, name)| name).collect();
    for name in known() {
        if unseen.is_empty() {
            break;
        }
        budget.check()?;
        unseen.remove(&*name);
    }
    match options.names().find(|(_, name)| unseen.contains(name)) {
        Some((field, name)) => Err(not_a_feature(field, name, known(), budget)),
        None => Ok(()),
    }
}

/// The key and the ascending rows of each group, sorted by key.
fn split(keys: &[Field], frame: &mut Frame, options: &Options) -> Result<Vec<(Key, Vec<u32>)>> {
    let keyed = complete_rows(keys.iter().map(|key| &key.cells), frame.rows);
    let factors: Vec<Factor> = match &keyed {
        None => keys.iter().map(|key| Factor::of(&key.cells)).collect(),
        Some(rows) if rows.is_empty() || options.missing.is_none_or(|m| m == Missing::Error) => {
            let first = |key: &Field| cells::missing_rows(&key.cells).first().copied();
            let (key, row) = (keys.iter().find_map(|key| Some((key, first(key)?))))
                .expect("some key is missing");
            let complaint = "is missing, so it has no group; `missing` set to `drop` leaves it out";
            return Err(Error { code: Code::MissingValue, ..key.refuse(row as usize, complaint) });
        }
        Some(rows) => {
            let (dropped, all) = (frame.rows - rows.len(), frame.rows);
            frame.warnings.push(format!("{dropped} of {all} rows were dropped for a missing key"));
            keys.iter().map(|key| Factor::of(&cells::select(&key.cells, rows))).collect()
        }
    };
    let (mut count, mut codes) = (factors[0].labels.len(), factors[0].codes.clone());
    for factor in &factors[1..] {
        let (pairs, refined) = number_distinct(codes.into_iter().zip(factor.codes.iter().copied()));
        (count, codes) = (pairs.len(), refined);
    }
    if count > MAX_GROUPS {
        let detail = format!("`group_by` makes {count} groups; the limit is {MAX_GROUPS}");
        return Err(Error::new(Code::TooLarge, detail).in_field("group_by"));
    }
    let mut groups = members(&codes, count);
    let ranks = |row: u32| factors.iter().map(move |factor| factor.codes[row as usize]);
    groups.sort_unstable_by(|a, b| ranks(a[0]).cmp(ranks(b[0])));
    let group = |mut rows: Vec<u32>| {
        let label =
            |factor: &Factor| factor.labels[factor.codes[rows[0] as usize] as usize].clone();
        let key = match &factors[..] {
            [only] => Key::One(label(only)),
            several => Key::Several(several.iter().map(label).collect()),
        };
        if let Some(keyed) = &keyed {
            rows.iter_mut().for_each(|row| *row = keyed[*row as usize]);
        }
        (key, rows)
    };
    Ok(groups.into_iter().map(group).collect())
}
