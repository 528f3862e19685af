//! New results against old.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::contrast::{Contrast, Side};
use super::invalid::{invalid_places, invalid_rows, place};
use super::{Candidate, Comparison, Doubt};
use crate::device::Unit;
use crate::results::{Row, RowKey, Run, TURNS, TableLayout};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompareError {
    #[error("{0} cannot be compared with {1}")]
    Units(&'static str, &'static str),
    #[error("cycles on {0} cannot be compared with cycles on {1}")]
    Devices(String, String),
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

fn side(entries: &[Entry]) -> Side {
    let all_turns =
        entries.iter().filter_map(|entry| Some(entry.row.samples.as_ref()?.turns.means()));
    let all_turns: Vec<_> = all_turns.collect();
    let turns = all_turns.iter().map(Vec::len).min().unwrap_or(0).min(TURNS);
    let mean_of =
        |turn| all_turns.iter().map(|means| means[turn]).sum::<f64>() / all_turns.len() as f64;
    Side {
        means: entries.iter().map(|entry| entry.row.mean).collect(),
        turns: (0..turns).map(mean_of).collect(),
    }
}

/// Where one run made more calls than the other, leaving those out makes the inputs cancel.
/// That is only done if it does not hide something, such as a rare path that has become slow.
fn contrast(old: &[Entry], new: &[Entry], unit: Unit) -> Contrast {
    let whole = [side(new), side(old)];
    let common = match (new, old) {
        ([new], [old]) => Side::on_common_inputs([new.row, old.row]),
        _ => None,
    };
    let is_typical =
        |(part, whole): (&Side, &Side)| (part.mean() - whole.mean()).abs() <= 0.015 * whole.mean();
    let [new, old] =
        common.filter(|common| common.iter().zip(&whole).all(is_typical)).unwrap_or(whole);
    Contrast::new(&new, &old, unit)
}

/// LLVM 22 changed the inputs, and what is taken off each sample.
fn is_from_before_llvm_22(row: &Row) -> bool {
    row.samples.as_ref().is_some_and(|samples| samples.overhead > 0)
        || row.summary.as_ref().is_some_and(|summary| summary.table != TableLayout::Llvm22)
}

/// The percentages are a little above the most that each cause has moved a row of libc's.
fn doubt<'a>(first: &Entry, all: impl Iterator<Item = &'a Entry<'a>> + Clone) -> Option<Doubt> {
    let any = |differs: &dyn Fn(&Entry) -> bool| all.clone().any(differs);
    let settings = &first.run.settings;
    // The benchmark before can leave data in the L1 cache.
    let (up_to_percent, advice) = if any(&|e| e.run.settings.filter != settings.filter) {
        (25.0, "measure both with the same --filter")
    // How far a table is from the multiprocessor depends on the card, and on where it was loaded.
    } else if any(&|e| e.run.device.card != first.run.device.card) {
        (12.0, "measure both on one card")
    } else if any(&|e| e.row.samples.is_some() != first.row.samples.is_some()) {
        (12.0, "build both with the same harness")
    } else if settings.earlier_stacks.is_none()
        || any(&|e| e.run.settings.earlier_stacks != settings.earlier_stacks)
    {
        (12.0, "measure both after the same images, and without --keep-warm")
    } else {
        return None;
    };
    Some(Doubt { up_to_percent, advice })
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
            contrast: contrast(before, after, unit),
            doubt: doubt(first, all()).filter(|_| unit == Unit::Cycles),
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
