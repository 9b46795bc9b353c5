//! A run's `results.json`, which is whole at every moment and is saved at a cost in proportion to the run.

use kernelmark_model::files::{GrowingFile, write_new};
use kernelmark_model::{Error, RESULTS, Record, Result, Run};
use std::path::{Path, PathBuf};

/// How the file ends once it has a record, and what goes before each line of one.
const TAIL: &str = "\n  ]\n}\n";
const LINE_START: &str = "\n    ";

/// A run, and its file.
pub struct Results {
    /// The run so far.
    pub run: Run,
    /// Its folder.
    pub folder: PathBuf,
    file: GrowingFile,
    /// The records in the file, if that is all that it lacks.
    saved: Option<usize>,
}

impl Results {
    /// Saves a run that has no records yet, in place of any earlier one if that is to be overwritten.
    pub fn create(run: Run, folder: &Path, overwrite: bool) -> Result<Self> {
        let path = folder.join(RESULTS);
        let mut results = Self { run, folder: folder.into(), file: GrowingFile::new(path.clone(), TAIL), saved: None };
        if overwrite { results.save() } else { write_new(&path, |out| results.run.write(out)) }?;
        Ok(results)
    }

    /// Says that the run has changed other than by new records.
    pub(crate) fn changed(&mut self) {
        self.saved = None;
    }

    /// Writes all of it.
    pub fn save(&mut self) -> Result<()> {
        self.changed();
        self.file.replace(|out| self.run.write(out))?;
        self.saved = Some(self.run.records.len()).filter(|count| *count > 0);
        Ok(())
    }

    /// Writes no more than is needed. If that was some new records, it returns the index of the first.
    pub fn update(&mut self) -> Result<Option<usize>> {
        let Some(first) = self.saved.take() else { return self.save().map(|()| None) };
        let text = |record: &Record| {
            serde_json::to_string_pretty(record).map(|json| format!(",\n{json}").replace('\n', LINE_START))
        };
        let more: Result<String, _> = self.run.records[first..].iter().map(text).collect();
        self.file.extend(more.map_err(|error| Error::at(self.folder.join(RESULTS))(error.into()))?.into_bytes())?;
        self.saved = Some(self.run.records.len());
        Ok(Some(first))
    }
}
