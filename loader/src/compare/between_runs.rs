//! New results against old.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::contrast::Contrast;
use super::invalid::{invalid_places, invalid_rows, place};
use super::{Candidate, Comparison};
use crate::device::Unit;
use crate::results::{Method, Row, RowKey, Run, TableLayout};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompareError {
    #[error("{0} cannot be compared with {1}")]
    Units(&'static str, &'static str),
    #[error("cycles on {0} cannot be compared with cycles on {1}")]
    Devices(String, String),
    #[error(
        "cycles on one multiprocessor, as upstream's harness and results of version 1 give, cannot \
         be compared with cycles over the whole chip; measure the {0} again"
    )]
    Methods(&'static str),
    #[error("the two have no benchmark in common on the same grid")]
    NothingInCommon,
    #[error("the two have no valid row in common, and {name} is invalid: {reason}")]
    NothingValid { name: String, reason: String },
}

struct Entry<'a> {
    row: &'a Row,
    run: &'a Run,
}

type Groups<'a> = IndexMap<RowKey<'a>, Vec<Entry<'a>>>;

fn by_key(runs: &[Run]) -> Groups<'_> {
    let mut groups = Groups::new();
    for run in runs {
        for row in &run.rows {
            groups.entry(run.key(row)).or_default().push(Entry { row, run });
        }
    }
    // A stock image's figure is another program's, so it gives way where there are samples.
    for entries in
        groups.values_mut().filter(|entries| entries.iter().any(|e| e.row.samples.is_some()))
    {
        entries.retain(|entry| entry.row.samples.is_some());
    }
    groups
}

fn rows<'a>(entries: &[Entry<'a>]) -> Vec<&'a Row> {
    entries.iter().map(|entry| entry.row).collect()
}

/// Upstream's harness, too, runs each row on one multiprocessor after the row before.
fn method(entry: &Entry) -> Method {
    if entry.row.samples.is_some() { entry.run.method } else { Method::OneMultiprocessor }
}

/// LLVM 22 changed the inputs, and what is taken off each sample.
fn is_from_before_llvm_22(row: &Row) -> bool {
    row.samples.as_ref().is_some_and(|samples| samples.overhead > 0)
        || row.summary.as_ref().is_some_and(|summary| summary.table != TableLayout::Llvm22)
}

/// The unit of runs that are all of one model of device.
fn common_unit(old: &[Run], new: &[Run]) -> Result<Unit, CompareError> {
    let mut runs = old.iter().chain(new);
    let first = runs.next().ok_or(CompareError::NothingInCommon)?;
    let device = |run: &Run| format!("{} ({})", run.device.name, run.device.architecture);
    runs.try_for_each(|run| match run {
        _ if run.unit != first.unit => Err(CompareError::Units(first.unit.name(), run.unit.name())),
        _ if device(run) != device(first) => Err(CompareError::Devices(device(first), device(run))),
        _ => Ok(()),
    })?;
    Ok(first.unit)
}

pub fn between_runs(
    old: &[Run],
    new: &[Run],
    margin_percent: f64,
) -> Result<Comparison, CompareError> {
    let (unit, old_rows, new_rows) = (common_unit(old, new)?, by_key(old), by_key(new));
    let labels = RowKey::labels(old_rows.keys().chain(new_rows.keys()).copied());

    let mut warnings = BTreeSet::new();
    let mut candidates = Vec::new();
    for (key, before, after) in
        new_rows.iter().filter_map(|(key, after)| Some((key, old_rows.get(key)?, after)))
    {
        let (first, all) = (&before[0], || before.iter().chain(after));
        if unit == Unit::Cycles && all().any(|entry| method(entry) != method(first)) {
            let is_old = before.iter().any(|entry| method(entry) == Method::OneMultiprocessor);
            return Err(CompareError::Methods(if is_old { "baseline" } else { "new results" }));
        }
        if all().any(|entry| is_from_before_llvm_22(entry.row) != is_from_before_llvm_22(first.row))
        {
            warnings.insert(
                "LLVM 22 changed how benchmarks measure, and these are from before and after that",
            );
        }
        if all().any(|entry| entry.run.device.driver != first.run.device.driver) {
            warnings.insert("the driver's version differs");
        }
        candidates.push(Candidate {
            name: labels[key].clone(),
            reference_name: None,
            contrast: Contrast::new(&rows(after), &rows(before), unit),
        });
    }
    let invalid = invalid_rows(old, new);
    if candidates.is_empty() {
        return Err(invalid.into_iter().next_back().map_or(CompareError::NothingInCommon, |row| {
            CompareError::NothingValid { name: row.name, reason: row.reason }
        }));
    }

    let only_in = |rows: &Groups, other_rows: &Groups, other_runs| {
        let invalid = invalid_places(other_runs);
        let is_invalid = |e: &Entry| invalid.contains(&place(e.run, &e.row.suite, &e.row.name));
        let alone = rows.iter().filter(|&(key, _)| !other_rows.contains_key(key));
        let alone = alone.filter(|(_, entries)| !entries.iter().any(is_invalid));
        alone.map(|(key, _)| labels[key].clone()).collect()
    };
    Ok(Comparison {
        added: only_in(&new_rows, &old_rows, old),
        removed: only_in(&old_rows, &new_rows, new),
        invalid,
        warnings: warnings.into_iter().map(String::from).collect(),
        ..Comparison::judge(candidates, unit, margin_percent)
    })
}
