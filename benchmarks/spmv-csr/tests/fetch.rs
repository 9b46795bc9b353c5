//! `fetch`, through the program and against a server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use tempfile::TempDir;

const MATRIX: &str = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n";

fn archive(members: &[&str]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for path in members {
        // The name is set directly, since the library refuses to write a bad one.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(MATRIX.len() as u64);
        header.set_cksum();
        tar.append(&header, MATRIX.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// How the server answers depends on the group.
fn answer(group: &str, name: &str) -> Vec<u8> {
    let reply =
        |head: &str, body: &[u8]| [format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat();
    let ok = |body: &[u8]| reply(&format!("200 OK\r\nContent-Length: {}", body.len()), body);
    let member = format!("{name}/{name}.mtx");
    let whole = archive(&[&member]);
    match group {
        "Moved" => {
            reply(&format!("301 Moved Permanently\r\nLocation: /MM/Good/{name}.tar.gz\r\nContent-Length: 0"), b"")
        }
        "Missing" => reply("404 Not Found\r\nContent-Length: 0", b""),
        "Cut" | "Stalled" => ok(&whole)[..900].to_vec(),
        "CutUnmeasured" => reply("200 OK", &whole[..whole.len() - 4]),
        "Escaping" => ok(&archive(&[&member, "../outside.mtx"])),
        "Other" => ok(&archive(&["other/other.mtx"])),
        "Page" => ok(b"<html>Please log in</html>"),
        _ => ok(&whole),
    }
}

struct Mirror {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
    home: TempDir,
}

impl Mirror {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, requests) =
            (format!("http://{}/MM/", listener.local_addr().unwrap()), Arc::new(Mutex::new(Vec::new())));
        let seen = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].strip_prefix("GET /MM/").unwrap().strip_suffix(".tar.gz HTTP/1.1").unwrap();
                seen.lock().unwrap().push(path.to_owned());
                let (group, name) = path.split_once('/').unwrap();
                stream.write_all(&answer(group, name)).unwrap();
                if group == "Stalled" {
                    let _ = stream.read(&mut [0]);
                }
            }
        });
        Self { url, requests, home: tempfile::tempdir().unwrap() }
    }

    /// The exit status and standard error.
    fn program(&self, arguments: &str) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_spmv-csr"))
            .args(arguments.split(' '))
            .current_dir(&self.home)
            .envs([("KERNELMARK_CACHE", "cache"), ("NO_PROXY", "127.0.0.1")])
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn fetch(&self, arguments: &str) -> (i32, String) {
        self.program(&format!("fetch --mirror {} {arguments}", self.url))
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn cached(&self, matrix: &str) -> PathBuf {
        self.home.path().join(format!("cache/matrices/{matrix}.tar.gz"))
    }
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(listing) => listing.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn a_redirect_is_followed_and_the_matrix_then_runs_by_name() {
    let (mirror, run) = (Mirror::start(), "Moved/m --check --variant sprs");
    let (code, message) = mirror.program(run);
    assert!(code == 2 && message.contains("fetch Moved/m"), "{message}");
    assert_eq!([mirror.fetch("Moved/m").0, mirror.fetch("Moved/m").0, mirror.program(run).0], [0; 3]);
    assert_eq!(mirror.requests(), ["Moved/m", "Good/m"]);
}

#[test]
fn a_failure_names_its_cause_leaves_nothing_and_spares_the_rest() {
    let mirror = Mirror::start();
    let failures = [
        ("Missing/m", "not found (404)"),
        ("Cut/m", "the download broke off"),
        ("CutUnmeasured/m", "the archive is refused"),
        ("Escaping/m", "\"../outside.mtx\" leaves its folder"),
        ("Other/m", "the archive has no m.mtx"),
        ("Page/m", "the archive is refused"),
    ];
    let (code, message) = mirror.fetch(&format!("{} Good/m", failures.map(|(matrix, _)| matrix).join(" ")));
    for ((matrix, cause), line) in failures.into_iter().zip(message.lines()) {
        assert!(line.starts_with(&format!("error: {matrix} ")) && line.contains(cause), "{line}");
    }
    assert!(code == 2 && message.contains("6 of 7"), "{message}");
    assert_eq!(files_below(mirror.home.path()), [mirror.cached("Good/m")]);
}

#[test]
fn a_stalled_download_ends_and_keeps_the_earlier_file() {
    let mirror = Mirror::start();
    let path = mirror.cached("Stalled/m");
    std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, "earlier")).unwrap();
    let (code, message) = mirror.fetch("Stalled/m --force --timeout 1");
    assert!(code == 2 && message.contains("timeout"), "{message}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
fn williams_is_thirteen_downloads_and_a_generator() {
    let mirror = Mirror::start();
    assert_eq!(mirror.fetch("williams").0, 0);
    assert!(mirror.requests().len() == 13 && mirror.cached("QCD/conf5_4-8x8-05").exists());
    let (code, message) = mirror.program("--set williams --check --variant sprs --out out");
    let rows = std::fs::read_to_string(mirror.home.path().join("out/results.csv")).unwrap();
    assert_eq!((code, rows.matches(",ok,").count()), (0, 14), "{message}");
}

#[test]
fn a_bad_name_is_refused_before_any_request() {
    let mirror = Mirror::start();
    for name in ["bcsstk13", "../m", "HB/../m", "HB/m?x", "HB/m.mtx", "large"] {
        let (code, message) = mirror.fetch(&format!("Good/m {name}"));
        assert!(code == 2 && message.contains("neither Group/name"), "{message}");
    }
    assert_eq!(mirror.requests(), [""; 0]);
}
