//! The result of one variant on one case and device.

use crate::{
    Arithmetic, Attachment, Cause, Clock, Error, Preview, Roof, Stage, Status, Sustained, Timing, Values, Warning,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The variant that stands for the fastest of a benchmark's own.
pub const AUTO: &str = "auto";

/// What a variant is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Portable OpenCL C.
    #[default]
    Opencl,
    /// OpenCL C with NVIDIA's assembly language.
    OpenclPtx,
    /// Someone else's library.
    Peer,
}

/// The result of one variant on one case and device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The benchmark's name.
    pub benchmark: String,
    /// The device's name.
    pub device: String,
    /// The device's index, which tells two of the same name apart.
    pub device_index: usize,
    /// The case's name, unique within a benchmark and run.
    pub case: String,
    /// The benchmark's arguments that name this case.
    pub arguments: Vec<String>,
    /// The larger job that the case belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The variant's name.
    pub variant: String,
    /// Its name as it ran, if a report has given it another.
    #[serde(skip)]
    pub renamed_from: Option<String>,
    /// The variant that `auto`, or one of its candidates, stands for.
    pub chosen: Option<String>,
    /// The parameters that the shortlist gives that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub chosen_params: Values,
    /// How `auto` came to it, if by timing candidates in this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    /// What it is written in.
    pub kind: Kind,
    /// How it fared.
    pub status: Status,
    /// Why it is not `ok`. Files of earlier releases have it only for a variant that is too slow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The same in words.
    pub reason: String,
    /// What the variant says about itself, such as a peer's version.
    pub detail: String,
    /// Every parameter that it read.
    pub params: Values,
    /// Whether parameters came from the tuner.
    pub tuned: bool,
    /// What the tuner tried in this run, in order, starting with the defaults.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
    /// The manifest that describes it, if it is a user's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<PathBuf>,
    /// The kernels of a launch. One that runs on several grids is there for each, up to a limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<KernelFacts>,
    /// The fingerprint of each kernel source that it built.
    pub sources: BTreeMap<String, String>,
    /// Whether any of those differs from the embedded one.
    pub modified: bool,
    /// The options of `--build-options`, if it built anything with them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub build_options: String,
    /// The work of one launch.
    pub work: Work,
    /// The part of it that a kernel need not do, such as products with padding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub avoidable_work: Option<Work>,
    /// The unit that its rate is given in, and how many a launch has, if that is not the floating-point operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted: Option<(String, u64)>,
    /// What does that work, if not the ordinary units in f32.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arithmetic: Option<Arithmetic>,
    /// The size of its inputs and outputs, as it stores them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_bytes: Option<u64>,
    /// The least time that the device's peaks allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roof: Option<Roof>,
    /// What the benchmark counted in its output, by name.
    #[serde(default, rename = "tallies", skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, usize>,
    /// The error of the last checked launch. Only an `ok` record has one.
    pub accuracy: Option<Accuracy>,
    /// Whether it was checked by the looser bound that its benchmark has for algorithms with fewer operations.
    #[serde(default, rename = "transform_bound", skip_serializing_if = "std::ops::Not::not")]
    pub looser_bound: bool,
    /// Whether it is such an algorithm, and passed by the ordinary bound.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fewer_operations: bool,
    /// The time of one launch. Only an `ok` record has one.
    pub timing: Option<Timing>,
    /// The device's clock during those samples, where it can be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    /// Its time and energy under sustained load. Only an `ok` record has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sustained: Option<Sustained>,
    /// The time of building its programs with the driver's cache off: one sample for each round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cold_build: Option<Timing>,
    /// What its time leaves out.
    pub costs: Costs,
    /// The time of each kernel of a preparation on the device.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preparation: Vec<Stage>,
    /// The launches that one preparation serves, if the row is judged by the sum of both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u64>,
    /// What the benchmark made of its output, as paths within the run's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// Reasons to doubt the time.
    pub warnings: Vec<Warning>,
    /// What the benchmark adds, by name.
    #[serde(flatten)]
    pub attachments: BTreeMap<String, Attachment>,
}

/// The search behind a choice of `auto`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Search {
    /// All that it took, building and checking included, by the host's clock.
    pub ms: f64,
    /// The name and the brief, [amortised](Record::amortised) time of each candidate that passed its check, fastest first.
    pub candidates_ms: Vec<(String, f64)>,
}

/// One candidate of the tuner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// Every parameter.
    pub params: Values,
    /// How it fared. One that breaks a constraint is skipped.
    pub status: Status,
    /// Its brief, [amortised](Record::amortised) time, if it passed.
    pub ms: Option<f64>,
    /// The energy of a launch, if that is what the tuner minimised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joules: Option<f64>,
    /// Why it did not pass.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

/// How a kernel was launched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelFacts {
    /// Its name.
    pub name: String,
    /// The work-items in each dimension.
    pub global: [usize; 3],
    /// Those of a group, unless the driver chose.
    pub local: Option<[usize; 3]>,
    /// The local memory of a group, if the driver tells.
    pub local_bytes: Option<u64>,
    /// The private memory of a work-item, likewise. Most drivers leave registers out.
    pub private_bytes: Option<u64>,
}

/// What one launch must do at the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Floating-point operations.
    pub flops: f64,
    /// Bytes read and written, each counted once.
    pub bytes: f64,
}

/// How close a passing output is to the reference, over the elements whose reference is finite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The largest absolute difference.
    pub max_error: f64,
    /// The 2-norm of the differences over that of the reference.
    pub norm_error: f64,
}

/// A case's place in a larger job, such as a layer's in a network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The job's name.
    pub of: String,
    /// How often the case occurs in it.
    pub count: u32,
    /// The counts of all the job's cases together, which tells a finished run from an interrupted one.
    pub total: u64,
}

/// The costs of a variant other than its launch.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Costs {
    /// Building its programs, by the host clock.
    pub build_ms: f64,
    /// Rearranging weights or sparse matrices beforehand, by the clock of the device or the host that does it.
    pub prepare_ms: f64,
    /// Copying inputs to the device.
    pub upload_ms: f64,
    /// Copying outputs back.
    pub download_ms: f64,
    /// Device memory beyond inputs and outputs.
    pub workspace_bytes: u64,
}

impl Record {
    /// This record ended without a result.
    pub fn ended(self, cause: Cause, reason: impl ToString) -> Self {
        let (status, cause, reason) = (cause.status(), Some(cause), reason.to_string());
        Self {
            status,
            cause,
            reason,
            accuracy: None,
            timing: None,
            clock: None,
            sustained: None,
            cold_build: None,
            roof: None,
            ..self
        }
    }

    /// The same for an error.
    pub fn ended_by(self, error: &Error) -> Self {
        self.ended(error.cause(), error)
    }

    /// The first line of its reason.
    pub fn short_reason(&self) -> &str {
        self.reason.lines().next().unwrap_or_default()
    }

    /// Adds the result of a further round. A failure in any round stands, and so does another choice of `auto`.
    pub fn add_round(&mut self, again: Self) {
        let is_same = (&self.chosen, &self.chosen_params) == (&again.chosen, &again.chosen_params);
        match (&mut self.timing, &again.timing) {
            (Some(timing), Some(more)) if is_same => {
                timing.add_round(more);
                self.clock = Clock::pooled(self.clock.take().into_iter().chain(again.clock));
                self.sustained = self.sustained.take().into_iter().chain(again.sustained).reduce(Sustained::pooled);
                self.costs.prepare_ms = self.costs.prepare_ms.min(again.costs.prepare_ms);
                self.cold_build.iter_mut().zip(&again.cold_build).for_each(|(all, more)| all.add_round(more));
                let known: Vec<_> = self.warnings.iter().map(|warning| warning.doubt).collect();
                self.warnings.extend(again.warnings.into_iter().filter(|warning| !known.contains(&warning.doubt)));
            }
            _ if again.status != Status::Skipped && !self.status.is_failure() => {
                let Self { attachments, files, trials, .. } = std::mem::replace(self, again);
                (self.attachments, self.files, self.trials) = (attachments, files, trials);
            }
            _ => {}
        }
    }

    /// The median time of one launch.
    pub fn median_ms(&self) -> Option<f64> {
        self.timing.as_ref().map(|timing| timing.median_ms)
    }

    /// The time of a launch with its share of the preparation, where that counts.
    pub fn amortised(&self, launch_ms: f64) -> f64 {
        launch_ms + self.iterations.map_or(0.0, |count| self.costs.prepare_ms / count as f64)
    }

    /// The same for the median.
    pub fn amortised_ms(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.amortised(ms))
    }

    /// What it is judged by: its preparation and all its iterations or, without those, one launch.
    pub fn total_ms(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.iterations.map_or(ms, |count| self.costs.prepare_ms + count as f64 * ms))
    }

    /// The energy of one launch under sustained load.
    pub fn joules(&self) -> Option<f64> {
        self.sustained.as_ref()?.joules()
    }

    /// What its rate counts in a launch: the benchmark's own units, or else floating-point operations.
    pub fn amount(&self) -> f64 {
        self.counted.as_ref().map_or(self.work.flops, |(_, count)| *count as f64)
    }

    /// The name of those units, if they are the benchmark's own.
    pub fn unit(&self) -> Option<&str> {
        self.counted.as_ref().map(|(name, _)| name.as_str())
    }

    /// Adds an attachment, unless it would be read back as one of the record's own fields.
    pub fn attach(&mut self, name: &str, attachment: Attachment) -> Result<(), Error> {
        let alone = Self { attachments: [(name.into(), attachment)].into(), ..Self::default() };
        let read = serde_json::to_string(&alone).and_then(|text| serde_json::from_str::<Self>(&text));
        if !read.is_ok_and(|read| read.attachments == alone.attachments) {
            return Err(Error::Input(format!("results use the name `{name}` for something else; choose another")));
        }
        self.attachments.extend(alone.attachments);
        Ok(())
    }

    /// The name and the number of the pieces that a launch works through one after another.
    pub fn pieces(&self) -> Option<(&str, u64)> {
        self.attachments.iter().find_map(|(name, attachment)| match attachment {
            Attachment::Items(count) => Some((name.as_str(), *count)),
            _ => None,
        })
    }

    /// Its own units, or else its pieces.
    pub fn items(&self) -> Option<(&str, u64)> {
        self.counted.as_ref().map(|(name, count)| (name.as_str(), *count)).or(self.pieces())
    }

    /// The picture of the case's input, if this record has it.
    pub fn preview(&self) -> Option<&Preview> {
        self.attachments.values().find_map(|attachment| match attachment {
            Attachment::Preview(preview) => Some(preview),
            _ => None,
        })
    }

    /// The time that the launch limit applies to: of a launch or of about one of its pieces.
    pub fn longest_launch_ms(&self) -> Option<f64> {
        Some(self.median_ms()? / self.pieces().map_or(1, |(_, count)| count.max(1)) as f64)
    }

    /// GFLOP/s at the median time.
    pub fn gflops(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.flops / ms / 1e6)
    }

    /// GB/s at the median time.
    pub fn gbps(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.bytes / ms / 1e6)
    }

    /// The bytes that a launch must move: those of its work, or fewer if it stores them more tightly.
    pub fn moved_bytes(&self) -> f64 {
        self.held_bytes.map_or(self.work.bytes, |held| self.work.bytes.min(held as f64))
    }

    /// Its rate over the highest that the device's peaks allow.
    pub fn share_of_roof(&self) -> Option<f64> {
        Some(self.roof?.ms / self.median_ms()?)
    }

    /// Items of that name a second, at the median time.
    pub fn rate_of(&self, name: &str) -> Option<f64> {
        Some(self.items().filter(|(own, _)| *own == name)?.1 as f64 * 1e3 / self.median_ms()?)
    }

    /// The variant that really ran: for `auto`, its choice.
    pub fn concrete_variant(&self) -> &str {
        self.chosen.as_deref().unwrap_or(&self.variant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{sampled, timed};

    #[test]
    fn an_attachment_cannot_take_the_name_of_a_field() {
        let mut record = timed("a", "auto", 1.0);
        // The first would be read as a number of launches, and the others would not be read at all.
        for name in ["iterations", "device_index", "files", "tallies"] {
            assert!(record.attach(name, Attachment::Items(3)).unwrap_err().to_string().contains(name));
        }
        record.attach("frames", Attachment::Items(3)).unwrap();
        assert_eq!((record.pieces(), record.attachments.len()), (Some(("frames", 3)), 1));
    }

    #[test]
    fn rounds_pool_their_samples_and_a_failure_in_one_stands() {
        let mut record = sampled("a", "auto", vec![1.0, 2.0]);
        record.add_round(sampled("a", "auto", vec![3.0, 4.0, 5.0]));
        assert_eq!((record.median_ms(), &record.timing.as_ref().unwrap().rounds), (Some(3.0), &vec![2, 3]));
        record.add_round(timed("a", "auto", 1.0).ended(Cause::Mismatch, "once"));
        record.add_round(timed("a", "auto", 1.0));
        assert_eq!((record.status, record.median_ms()), (Status::Wrong, None));
    }
}
