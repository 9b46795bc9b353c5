//! The tuner's search: every candidate, fastest first.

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
    tried.sort_by(|(_, a), (_, b)| a.ms.unwrap_or(f64::INFINITY).total_cmp(&b.ms.unwrap_or(f64::INFINITY)));
    let varies =
        |name: &String| record.trials.iter().any(|trial| trial.params.get(name) != record.trials[0].params.get(name));
    let axis = Axis::of_rates([record].into_iter());
    let bar = |&(number, trial): &(usize, &Trial)| {
        let (rate, is_used) = (trial.ms.map(|ms| record.work.flops / ms / 1e6), trial.params == record.params);
        let style = styles.named(record.concrete_variant(), record.kind);
        let role = [(number == 0, ", the defaults"), (is_used, ", used")]
            .map(|(applies, role)| if applies { role } else { "" });
        Bar {
            name: spell(&trial.params.clone().into_iter().filter(|(name, _)| varies(name)).collect()),
            value: rate.map(|rate| (rate, if is_used { style } else { Style { colour: FAINT, ..style } })),
            whisker: None,
            note: match rate {
                Some(rate) => format!("{} (try {}{})", axis.figure(rate), number + 1, role.concat()),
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
