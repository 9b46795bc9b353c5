//! The tuner's search: every candidate, best first.

use super::axis::Axis;
use super::bars::{self, Bar};
use super::picture::Picture;
use super::style::{FAINT, Style, Styles};
use kernelmark_model::text::spelling;
use kernelmark_model::{Record, Status, Trial, spell};

/// The candidates that get a row of their own.
const MOST: usize = 40;

/// A record for each search of a case. That of `auto` may be another's too.
pub(super) fn searched(case: &[Record]) -> impl Iterator<Item = &Record> {
    let is_first = |(at, record): &(usize, &Record)| {
        record.trials.len() > 1
            && case[..*at]
                .iter()
                .all(|other| other.trials.is_empty() || other.concrete_variant() != record.concrete_variant())
    };
    case.iter().enumerate().filter(is_first).map(|(_, record)| record)
}

pub(super) fn draw(picture: &mut Picture, record: &Record, styles: &Styles) {
    let (ruled_out, mut tried): (Vec<_>, Vec<_>) =
        record.trials.iter().enumerate().partition(|(_, trial)| trial.status == Status::Skipped);
    let is_for_energy = record.trials.iter().any(|trial| trial.joules.is_some());
    let rate = |trial: &Trial| match is_for_energy {
        true => trial.joules.map(|joules| record.amount() / joules / 1e9),
        false => trial.ms.map(|ms| record.amount() / ms / 1e6),
    };
    tried.sort_by(|(_, a), (_, b)| rate(b).unwrap_or(-1.0).total_cmp(&rate(a).unwrap_or(-1.0)));
    let varies =
        |name: &String| record.trials.iter().any(|trial| trial.params.get(name) != record.trials[0].params.get(name));
    let axis = if is_for_energy {
        Axis::plain(&crate::energy::per_joule_in(record.unit()))
    } else {
        Axis::of_rates([record].into_iter())
    };
    let bar = |&(number, trial): &(usize, &Trial)| {
        let (rate, is_used) = (rate(trial), trial.params == record.params);
        let style = styles.named(record.concrete_variant(), record.kind);
        let role = [(number == 0, ", the defaults"), (is_used, ", used")]
            .map(|(applies, role)| if applies { role } else { "" });
        Bar {
            name: spell(&trial.params.clone().into_iter().filter(|(name, _)| varies(name)).collect()),
            value: rate.map(|rate| (rate, if is_used { style } else { Style { colour: FAINT, ..style } })),
            whisker: None,
            note: match rate {
                Some(rate) => format!("{} (try {}{})", axis.figure(rate), number + 1, role.concat()),
                None if trial.status == Status::Ok => "too slow, or not metered".into(),
                None => format!("{}: {}", spelling(trial.status), trial.reason),
            },
        }
    };
    let (mut bars, shown) = (Vec::new(), |at: usize, number: usize| at < MOST || number == 0);
    bars.extend(tried.iter().enumerate().filter(|(at, (number, _))| shown(*at, *number)).map(|(_, trial)| bar(trial)));
    for (count, note) in [
        (tried.len() - bars.len(), "slower, or failed"),
        (ruled_out.len(), "ruled out by a constraint or by the device"),
    ] {
        bars.extend((count > 0).then(|| Bar {
            name: format!("{count} more"),
            value: None,
            whisker: None,
            note: note.into(),
        }));
    }
    bars::draw(picture, &bars, 0, &axis.noting("in a brief trial"));
}
