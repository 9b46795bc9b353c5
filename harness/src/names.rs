//! A name of its own for each case of a run.

use kernelmark_bench::entry::CaseSpec;
use kernelmark_model::text::folder_name;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};

/// Drops repeats, and renames different cases that would share a name or a folder of `--save-arrays`: by the folders of
/// their files, and failing that by number.
pub(crate) fn distinct(mut cases: Vec<CaseSpec>) -> Vec<CaseSpec> {
    let (mut arguments, mut namesakes, mut folders) = (HashSet::new(), HashMap::<_, Vec<_>>::new(), HashSet::new());
    cases.retain(|case| arguments.insert(case.arguments.clone()));
    cases.iter_mut().for_each(|case| namesakes.entry(case.name.clone()).or_default().push(case));
    namesakes.into_values().filter(|cases| cases.len() > 1).for_each(name_by_folders);
    for case in &mut cases {
        let mut names = std::iter::once(case.name.clone()).chain((2..).map(|copy| format!("{} ({copy})", case.name)));
        case.name = names.find(|name| folders.insert(folder_name(name))).unwrap_or_default();
    }
    cases
}

/// Puts before each name the fewest folders that tell the most of them apart.
fn name_by_folders(cases: Vec<&mut CaseSpec>) {
    let folders: Vec<_> = cases.iter().map(|case| folders_of(case)).collect();
    let last = |depth| folders.iter().map(move |all| all[all.len().saturating_sub(depth)..].concat());
    let different = |depth| last(depth).collect::<HashSet<_>>().len();
    let deepest = folders.iter().map(Vec::len).max().unwrap_or(0);
    let depth = (0..deepest).find(|&depth| different(depth) == different(deepest)).unwrap_or(deepest);
    cases.into_iter().zip(last(depth)).for_each(|(case, prefix)| case.name.insert_str(0, &prefix));
}

/// The folders, each with its slash, of the file that a case is named for.
fn folders_of(case: &CaseSpec) -> Vec<String> {
    let values = case.arguments.iter().map(|word| match word.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => Path::new(value),
        _ => Path::new(word),
    });
    let gives_the_name = |path: &&Path| {
        let stem = path.file_name().and_then(|name| name.to_str()?.split('.').next());
        stem.is_some_and(|stem| case.name.starts_with(stem))
    };
    let folder = values.filter(gives_the_name).find_map(Path::parent).unwrap_or(Path::new(""));
    let named = folder.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    named.map(|part| format!("{}/", part.as_os_str().display())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(arguments: &str) -> Vec<String> {
        let case = |word: &str| {
            let name = word.rsplit(['/', '=']).next().unwrap().split('.').next().unwrap().into();
            CaseSpec { name, arguments: vec!["--size=8".into(), word.into()], ..CaseSpec::default() }
        };
        distinct(arguments.split(' ').map(case).collect()).into_iter().map(|case| case.name).collect()
    }

    #[test]
    fn files_of_one_name_get_the_fewest_folders_that_tell_them_apart() {
        assert_eq!(names("/d/a/m.mtx /d/b/m.mtx.gz /d/b/k.mtx /d/a/m.mtx"), ["a/m", "b/m", "k"]);
        assert_eq!(names("d/a/out/m.mtx d/b/out/m.mtx"), ["a/out/m", "b/out/m"]);
        assert_eq!(names("./m.mtx ../m.mtx --image=old/m.png"), ["m", "../m", "old/m"]);
    }

    #[test]
    fn what_folders_cannot_tell_apart_is_numbered() {
        assert_eq!(names("d/m.mtx d/m.npz"), ["m", "m (2)"]);
        assert_eq!(names("a/m.mtx b/m.mtx a_m.mtx"), ["a/m", "b/m", "a_m (2)"]);
    }
}
