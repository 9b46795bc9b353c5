//! `--export`: a row as a C program, for a driver's author who has neither Rust nor kernelmark.

mod c;

use super::Execution;
use crate::job::Row;
use kernelmark_bench::entry::Problem;
use kernelmark_device::Outputs;
use kernelmark_model::files::write_atomically;
use kernelmark_model::text::{folder_name, printable};
use kernelmark_model::{Error, Kind, Record, Result, note};

fn tell(record: &Record, what: &str) {
    note!("{}", printable(&format!("note: {} on {} {what}", record.variant, record.case)));
}

impl Execution<'_> {
    /// Writes the folders of these rows, if that was asked for. It is done before the first launch, which may crash, and
    /// again with the `outputs` of one that passed, since they can settle what is expected.
    pub(super) fn export(&self, rows: &[Row], record: &Record, outputs: Option<&Outputs>) -> Result<()> {
        if self.job.settings.export_to.is_none() {
            return Ok(());
        }
        let tell = |what: String| {
            if outputs.is_none() {
                tell(record, &what);
            }
        };
        let (whole, blank) = (self.whole, Outputs::default().with_looser_bound(record.looser_bound));
        let part = whole.excerpt().map(|excerpt| &*excerpt.problem);
        let files = match (self.program(&rows[0], record, &*whole.problem, outputs.unwrap_or(&blank)), part) {
            (Err(Error::Unsupported(why)), Some(part)) if record.kind != Kind::Peer => {
                tell(format!("is exported only in the part that auto times: {why}"));
                self.program(&rows[0], record, part, &blank)
            }
            (outcome, _) => outcome,
        };
        match files {
            Err(Error::Unsupported(why)) => {
                tell(format!("cannot be exported: {why}"));
                Ok(())
            }
            files => self.write(rows, record, &files?, outputs.is_none()),
        }
    }

    /// The same for a kernel that did not build, where its launches cannot be known without that.
    pub(super) fn export_refused(&self, rows: &[Row], record: &Record) -> Result<()> {
        let mut program = c::Program::default();
        self.device.refused().into_iter().for_each(|source| drop(program.program(source)));
        self.write(rows, record, &program.files(record), true)
    }

    fn write(&self, rows: &[Row], record: &Record, files: &c::Files, aloud: bool) -> Result<()> {
        let Some(root) = &self.job.settings.export_to else { return Ok(()) };
        for row in rows {
            let folder = root.join(folder_name(&record.case)).join(folder_name(&row.name));
            std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
            files
                .iter()
                .try_for_each(|(name, bytes)| write_atomically(&folder.join(name), |file| file.write_all(bytes)))?;
            if aloud {
                tell(record, &format!("is exported to {}", folder.display()));
            }
        }
        Ok(())
    }

    fn program(&self, row: &Row, record: &Record, problem: &dyn Problem, outputs: &Outputs) -> Result<c::Files> {
        if record.kind == Kind::Peer {
            return Err(Error::Unsupported("it is a library".into()));
        }
        let (mut program, none) = (c::Program::default(), Outputs::default());
        let mut add = |name, problem: &dyn Problem, outputs| {
            let contender = self.set_up(row, &mut record.clone(), problem, &self.job.settings.silenced())?;
            program.add(name, contender.runner.recipe()?, &problem.expected(outputs))
        };
        add("problem", problem, outputs)?;
        match self.whole.exact_twin().map(|twin| add("twin", twin, &none)) {
            None | Some(Ok(()) | Err(Error::Unsupported(_))) => Ok(program.files(record)),
            Some(Err(error)) => Err(error),
        }
    }
}
