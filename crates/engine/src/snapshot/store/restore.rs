//! Putting files back.
//!
//! First everything is checked. Then every old content is written beside its place, where a full
//! disk or a lacking permission shows. Only then is anything removed or renamed into place.
//! Each folder is reached from the root without following a link.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, openat, renameat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::changes::{Change, Changes};
use super::entry::{Entry, Kind, Stamp, fill};
use super::git::{Git, Reader};
use crate::order::real_path;
use crate::snapshot::some_of;
use crate::util::random_name;

const FOLDER: OFlags =
    OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// A change that is still to be taken back, with what is in its place now.
struct Step<'a> {
    path: &'a Path,
    wanted: Option<Entry>,
    found: Option<Entry>,
}

fn is_folder(entry: Option<Entry>) -> bool {
    entry.is_some_and(|entry| entry.stamp.kind == Kind::Folder)
}

fn is_file(entry: Option<Entry>) -> bool {
    entry.is_some() && !is_folder(entry)
}

/// Gives the files that it has touched.
pub fn run(changes: &Changes, spared: &[PathBuf], git: &mut Git) -> Result<Vec<PathBuf>, String> {
    let root = &changes.root;
    let existing = root.ancestors().find(|folder| fs::symlink_metadata(folder).is_ok());
    if !existing.is_some_and(|folder| real_path(folder).is_ok_and(|real| real == folder)) {
        return Err(format!("{} has become a link", root.display()));
    }
    let spared: HashSet<&Path> = spared.iter().map(AsRef::as_ref).collect();
    let list = changes.list.iter().filter(|it| !it.moved_in && !spared.contains(&*it.path));
    let steps = check(root, list.collect(), git)?;
    if steps.is_empty() {
        return Ok(Vec::new());
    }

    let open = || {
        fs::create_dir_all(root)?;
        Ok((rustix::fs::open(root, FOLDER, Mode::empty())?, git.reader()?))
    };
    let (root, reader) = open().map_err(|error: io::Error| error.to_string())?;
    let mut work = Work { root, reader, staged: HashMap::new() };
    let stages: [(Stage, bool); 4] =
        [(Work::stage, false), (Work::remove, true), (Work::place, false), (Work::finish, true)];
    for (index, (stage, inside_out)) in stages.into_iter().enumerate() {
        for number in 0..steps.len() {
            let step = &steps[if inside_out { steps.len() - 1 - number } else { number }];
            stage(&mut work, step).map_err(|error| {
                let more = if index == 0 { "" } else { "; some files are back, so try again" };
                format!("{}: {error}{more}", some_of([step.path].iter()))
            })?;
        }
    }
    let files = steps.iter().filter(|step| is_file(step.wanted) || is_file(step.found));
    Ok(files.map(|step| step.path.to_owned()).collect())
}

/// What is at a path now. Behind a link or a file there is nothing.
fn look(root: &Path, path: &Path) -> io::Result<Option<Stamp>> {
    let (mut place, mut found) = (root.to_owned(), None::<Stamp>);
    for name in path {
        if found.is_some_and(|stamp| stamp.kind != Kind::Folder) {
            return Ok(None);
        }
        place.push(name);
        found = match fs::symlink_metadata(&place) {
            Ok(about) => Some(Stamp::of(&about)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
    }
    Ok(found)
}

/// Finds what there is to do, or why none of it may be done.
fn check<'a>(root: &Path, list: Vec<&'a Change>, git: &mut Git) -> Result<Vec<Step<'a>>, String> {
    let mut steps = Vec::new();
    for Change { path, before, after, .. } in &list {
        let stamp = look(root, path).map_err(|error| format!("{}: {error}", path.display()))?;
        let found = stamp.map(|stamp| {
            let known = after.filter(|after| after.settled && after.stamp == stamp);
            known.unwrap_or(Entry { stamp, blob: None, settled: false, closed: false })
        });
        steps.push(Step { path, wanted: *before, found });
    }
    let unread = steps.iter_mut().filter_map(|step| Some((step.path, step.found.as_mut()?)));
    let unread = unread.filter(|(_, entry)| entry.blob.is_none());
    fill(root, unread, git).map_err(|error| error.to_string())?;

    let alike = |one: Option<Entry>, two: Option<Entry>| match (one, two) {
        (Some(one), Some(two)) => one.is_like(&two),
        _ => one.is_none() && two.is_none(),
    };
    let (mut todo, mut newer) = (Vec::new(), Vec::new());
    for (step, Change { after, .. }) in steps.into_iter().zip(list) {
        // A folder has no content to lose. A file that is gone has none either, but then the
        // person has made up their mind about it.
        let is_harmless = (is_folder(step.found) && !is_file(step.wanted) && !is_file(*after))
            || (step.found.is_none() && (is_folder(step.wanted) || is_folder(*after)));
        if alike(step.found, step.wanted) {
        } else if alike(step.found, *after) || is_harmless {
            todo.push(step);
        } else {
            newer.push(step.path);
        }
    }
    if !newer.is_empty() {
        return Err(format!("{} changed after the run", some_of(newer.iter())));
    }
    match obstacle(root, &todo) {
        Some(path) => Err(format!("{} is in the way", some_of([path].iter()))),
        None => Ok(todo),
    }
}

/// Something that is not to be removed, where a folder must be or inside one that must go.
fn obstacle(root: &Path, steps: &[Step]) -> Option<PathBuf> {
    let ours: HashSet<&Path> = steps.iter().map(|step| step.path).collect();
    let restored = steps.iter().filter(|step| step.wanted.is_some());
    let above: HashSet<_> = restored.flat_map(|step| step.path.ancestors().skip(1)).collect();
    let blocks = |folder: &&Path| {
        !ours.contains(folder)
            && !look(root, folder).is_ok_and(|it| it.is_none_or(|it| it.kind == Kind::Folder))
    };
    if let Some(folder) = above.into_iter().find(blocks) {
        return Some(folder.to_owned());
    }
    let replaced = steps.iter().filter(|step| is_file(step.wanted)).map(|step| step.path);
    let replaced: HashSet<&Path> = replaced.collect();
    let must_go = |step: &&Step| {
        is_folder(step.found) && step.path.ancestors().any(|path| replaced.contains(path))
    };
    steps.iter().filter(must_go).find_map(|step| {
        let inside = fs::read_dir(root.join(step.path)).into_iter().flatten().flatten();
        inside.map(|it| step.path.join(it.file_name())).find(|path| !ours.contains(&**path))
    })
}

type Stage = fn(&mut Work, &Step) -> io::Result<()>;

struct Work {
    root: OwnedFd,
    reader: Reader,
    /// For a file, the folder and the name under which its content waits.
    staged: HashMap<PathBuf, (PathBuf, String)>,
}

impl Work {
    /// Opens a folder, or the deepest real one on the way to it.
    fn nearest(&self, folder: &Path) -> io::Result<(OwnedFd, PathBuf)> {
        let (mut opened, mut reached) = (self.root.try_clone()?, PathBuf::new());
        for name in folder {
            opened = match openat(&opened, name, FOLDER, Mode::empty()) {
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => break,
                next => next?,
            };
            reached.push(name);
        }
        Ok((opened, reached))
    }

    /// Opens a folder, and makes whatever of it is missing.
    fn folder(&self, folder: &Path) -> io::Result<OwnedFd> {
        let (mut opened, reached) = self.nearest(folder)?;
        for name in folder.iter().skip(reached.iter().count()) {
            mkdirat(&opened, name, Mode::RWXU | Mode::RWXG | Mode::RWXO)?;
            opened = openat(&opened, name, FOLDER, Mode::empty())?;
        }
        Ok(opened)
    }

    fn stage(&mut self, step: &Step) -> io::Result<()> {
        let (parent, name) = split(step.path);
        let (folder, reached) = self.nearest(parent)?;
        if let Some(found) = step.found.filter(|found| found.stamp.kind == Kind::Folder) {
            // The run may have made it read-only.
            if found.stamp.mode & 0o700 != 0o700 {
                let flags = AtFlags::empty();
                let _ = rustix::fs::chmodat(&folder, name, mode(found.stamp.mode | 0o700), flags);
            }
        } else if step.found.is_some() {
            rustix::fs::accessat(&folder, ".", rustix::fs::Access::WRITE_OK, AtFlags::empty())?;
        }
        let Some(Entry { stamp, blob: Some(blob), .. }) = step.wanted else { return Ok(()) };
        let (content, name) = (self.reader.read(blob)?, format!(".runcode-{}", random_name()));
        self.staged.insert(step.path.to_owned(), (reached, name.clone()));
        if stamp.kind == Kind::Link {
            return Ok(symlinkat(OsStr::from_bytes(&content), &folder, &name)?);
        }
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(openat(&folder, &name, flags, Mode::RUSR | Mode::WUSR)?);
        file.write_all(&content)?;
        adopt(&file, &stamp)
    }

    fn remove(&mut self, step: &Step) -> io::Result<()> {
        // A file is replaced in one step, by the rename.
        let stays = step.wanted.is_some() && is_folder(step.wanted) == is_folder(step.found);
        if step.found.is_none() || stays {
            return Ok(());
        }
        let (parent, name) = split(step.path);
        let flags = if is_folder(step.found) { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        match unlinkat(self.folder(parent)?, name, flags) {
            // It has something in it that is ignored, or newer.
            Err(_) if is_folder(step.found) && step.wanted.is_none() => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    fn place(&mut self, step: &Step) -> io::Result<()> {
        if is_folder(step.wanted) {
            self.folder(step.path)?;
        } else if let Some((folder, waiting)) = self.staged.get(step.path) {
            let (parent, name) = split(step.path);
            renameat(self.folder(folder)?, waiting, self.folder(parent)?, name)?;
            self.staged.remove(step.path);
        }
        Ok(())
    }

    /// Last, as a folder's own mode may keep anything from being put in it.
    fn finish(&mut self, step: &Step) -> io::Result<()> {
        match step.wanted.filter(|_| is_folder(step.wanted)) {
            Some(wanted) => adopt(&self.folder(step.path)?.into(), &wanted.stamp),
            None => Ok(()),
        }
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        for (folder, name) in self.staged.values() {
            if let Ok((folder, _)) = self.nearest(folder) {
                let _ = unlinkat(folder, name, AtFlags::empty());
            }
        }
    }
}

fn split(path: &Path) -> (&Path, &OsStr) {
    (path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default())
}

fn mode(bits: u32) -> Mode {
    Mode::from_bits_truncate(bits as _)
}

/// Gives a file its old mode, and its old owner if we may.
fn adopt(file: &File, stamp: &Stamp) -> io::Result<()> {
    let _ = std::os::unix::fs::fchown(file, Some(stamp.owner.0), Some(stamp.owner.1));
    file.set_permissions(fs::Permissions::from_mode(stamp.mode))
}
