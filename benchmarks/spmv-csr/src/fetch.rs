//! The `fetch` command, which is the only code that touches the network.

use crate::collection::Listed;
use crate::{Spmv, files};
use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kernelmark_harness::{Benchmark, Error, Result, Subcommand, note};
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Component, Path};
use std::time::Duration;
use ureq::Agent;

/// Download matrices of the SuiteSparse collection into the cache, for spmv-csr
#[derive(clap::Parser)]
#[command(name = "fetch")]
struct Fetch {
    /// A matrix as Group/name, such as HB/bcsstk13, or `williams` for those of that set
    #[arg(value_name = "MATRIX", required = true)]
    matrices: Vec<String>,
    /// Where Group/name.tar.gz is found
    #[arg(long, value_name = "URL", default_value = "https://sparse.tamu.edu/MM")]
    mirror: String,
    /// Give up when the server has sent nothing for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Download what is already in the cache too
    #[arg(long)]
    force: bool,
}

pub(crate) fn command() -> Subcommand {
    Subcommand::new(Fetch::run)
}

impl Fetch {
    /// One failure does not stop the other downloads.
    fn run(self) -> Result<()> {
        let wanted = self.matrices.iter().map(|word| named_by(word)).collect::<Result<Vec<_>>>()?.concat();
        let (agent, mut failures) = (self.agent(), 0);
        for matrix in &wanted {
            let (path, url) = (matrix.archive()?, format!("{}/{matrix}.tar.gz", self.mirror.trim_end_matches('/')));
            if path.exists() && !self.force {
                note!("{matrix} is already in {}", path.display());
            } else if let Err(error) = download(&agent, &url, matrix, &path) {
                note!("error: {matrix} from {url}: {error}");
                failures += 1;
            } else {
                note!("{matrix} is now in {}", path.display());
            }
        }
        match failures {
            0 => Ok(()),
            _ => Err(Error::Input(format!("{failures} of {} matrices could not be fetched", wanted.len()))),
        }
    }

    fn agent(&self) -> Agent {
        // It fails only if there is a provider already.
        #[allow(
            deprecated,
            reason = "ring has no post-quantum algorithms, but the data is public and ring builds quickly"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let limit = Some(Duration::from_secs(self.timeout.into()));
        let config = Agent::config_builder().timeout_resolve(limit).timeout_connect(limit);
        config.timeout_per_read(limit).timeout_per_write(limit).build().into()
    }
}

/// One matrix, or those of the collection that a named set has.
fn named_by(word: &str) -> Result<Vec<Listed<'_>>> {
    let set = Spmv::ASSETS.data.get_file(format!("sets/{}/{word}.txt", Spmv::SETS)).and_then(|set| set.contents_utf8());
    let listed: Vec<_> = match set {
        Some(text) => text.lines().filter_map(|line| Listed::parse(line.split_whitespace().next()?)).collect(),
        None => Listed::parse(word).into_iter().collect(),
    };
    match listed.is_empty() {
        true => Err(Error::Input(format!("`{word}` is neither Group/name, such as HB/bcsstk13, nor `williams`"))),
        false => Ok(listed),
    }
}

/// Nothing appears at `path` until it has arrived whole.
fn download(agent: &Agent, url: &str, matrix: &Listed, path: &Path) -> io::Result<()> {
    let response = agent.get(url).call().map_err(|error| match error {
        ureq::Error::StatusCode(404) => io::Error::other("not found (404); the group and the name are case-sensitive"),
        other => other.into_io(),
    })?;
    let body = response.into_body();
    let style = ProgressStyle::with_template("{bar:24} {bytes}/{total_bytes} {bytes_per_sec} {wide_msg}");
    let progress = (body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new))
        .with_style(style.expect("the template is valid"))
        .with_message(matrix.to_string())
        .with_finish(ProgressFinish::AndClear);

    let folder = path.parent().unwrap_or(path);
    // A file without a name is gone however the program ends.
    let mut file = (fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)))
        .map_err(because(format!("cannot write in {}", folder.display())))?;
    io::copy(&mut progress.wrap_read(body.into_reader()), &mut file).map_err(because("the download broke off"))?;
    file.rewind().and_then(|()| inspect(&file, &matrix.file_name())).map_err(because("the archive is refused"))?;

    let staging = tempfile::tempdir_in(folder)?;
    let staged = staging.path().join(path.file_name().unwrap_or_default());
    let mut named = File::create_new(&staged)?;
    file.rewind().and_then(|()| io::copy(&mut file, &mut named)).and_then(|_| named.sync_all())?;
    files::read_size(&staged).map_err(io::Error::other).map_err(because("the archive is refused"))?;
    fs::rename(staged, path)
}

fn because(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{what}: {error}"))
}

/// Archives are never unpacked here, but none is kept that would do harm if someone did, nor one of another matrix.
fn inspect(file: &File, wanted: &str) -> io::Result<()> {
    let (mut archive, mut is_found) = (tar::Archive::new(MultiGzDecoder::new(file)), false);
    for member in archive.entries()? {
        let member = member?;
        let (path, link) = (member.path()?, member.link_name()?);
        let stays =
            |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !stays(&path) || !link.is_none_or(|link| stays(&link)) {
            return Err(io::Error::other(format!("{path:?} leaves its folder")));
        }
        is_found |= path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(wanted));
    }
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    if is_found { Ok(()) } else { Err(io::Error::other(format!("the archive has no {wanted}"))) }
}
