//! Recording a project. Only files whose stamps have changed since the last time are read.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rustix::fs::{Mode, OFlags};
use tokio_util::sync::CancellationToken;

use super::git::{Blob, Git};
use super::ignores::Ignores;

/// Larger files are data, which would make every snapshot slow and the store huge.
pub const LARGEST_FILE: u64 = 32 << 20;

/// Seconds and nanoseconds.
pub type Time = (i64, i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Folder,
    /// A socket, a pipe or a device.
    Other,
}

/// What the system says of a file. No program can write one and leave all of this as it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub kind: Kind,
    pub mode: u32,
    pub owner: (u32, u32),
    pub size: u64,
    pub inode: u64,
    pub born: Option<Time>,
    modified: Time,
    changed: Time,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        let kind = match about.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        let born = about.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let born = born.filter(|born| !born.is_zero());
        Self {
            kind,
            mode: about.mode() & 0o7777,
            owner: (about.uid(), about.gid()),
            size: about.len(),
            inode: about.ino(),
            born: born.map(|born| (born.as_secs().cast_signed(), born.subsec_nanos().into())),
            modified: (about.mtime(), about.mtime_nsec()),
            changed: (about.ctime(), about.ctime_nsec()),
        }
    }

    pub fn git_mode(&self) -> u32 {
        match self.kind {
            Kind::Link => 0o120_000,
            _ if self.mode & 0o100 == 0 => 0o100_644,
            _ => 0o100_755,
        }
    }

    /// Whether any write from `now` on must change it. One in the same tick of the clock need not,
    /// and on some disks a tick is a hundredth of a second, or two whole ones.
    fn is_settled(&self, now: Time) -> bool {
        let tick = if self.changed.1 % 10_000_000 == 0 { 2 } else { 0 };
        (self.changed.0 + tick, self.changed.1) < now
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub stamp: Stamp,
    /// A file's content or a link's target, unless that is too large or can't be read.
    pub blob: Option<Blob>,
    /// For as long as the stamp is the same, so is the content.
    pub settled: bool,
    /// It is a folder whose inside is unknown.
    pub closed: bool,
}

impl Entry {
    /// Whether it could be made again from the store.
    pub fn is_covered(&self) -> bool {
        self.blob.is_some() || (self.stamp.kind == Kind::Folder && !self.closed)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let face = |entry: &Self| (entry.stamp.kind, entry.stamp.mode, entry.blob);
        face(self) == face(other)
            && (self.blob.is_some() || self.stamp.kind == Kind::Folder || self.stamp == other.stamp)
    }
}

/// A project at one moment, by paths relative to its root.
pub struct Manifest {
    pub root: PathBuf,
    pub taken: Time,
    pub entries: HashMap<OsString, Entry>,
    /// The inodes of the ignored files that lie among the entries.
    pub ignored: HashSet<u64>,
    /// For each folder.
    ignores: HashMap<OsString, Ignores>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub entries: usize,
    pub bytes: u64,
}

pub struct Scan<'a> {
    pub root: &'a Path,
    /// Folders to leave out.
    pub own: &'a [PathBuf],
    /// An earlier manifest, whose blobs are still stored.
    pub known: Option<&'a Manifest>,
    /// The run's first manifest, whose ignore rules go on holding: a file that comes into sight
    /// because the run changed those is not new.
    pub before: Option<&'a Manifest>,
    pub limits: Limits,
    pub cancel: &'a CancellationToken,
}

impl Scan<'_> {
    pub fn run(&self, git: &mut Git) -> Result<Manifest, String> {
        let failed = |error: io::Error| format!("its store can't be written: {error}");
        let mut manifest = Manifest {
            root: self.root.to_owned(),
            taken: git.now().map_err(failed)?,
            entries: HashMap::with_capacity(self.known.map_or(0, |known| known.entries.len())),
            ignored: HashSet::new(),
            ignores: HashMap::new(),
        };
        // A run may have removed the root, or put a link there.
        if fs::symlink_metadata(self.root).is_ok_and(|about| about.is_dir()) {
            self.walk(&mut manifest)?;
        }
        let unread = manifest.entries.iter_mut().filter(|(_, entry)| entry.blob.is_none());
        let unread = unread.take_while(|_| !self.cancel.is_cancelled());
        fill(self.root, unread.map(|(path, entry)| (path.as_ref(), entry)), git).map_err(failed)?;
        Ok(manifest)
    }

    fn walk(&self, manifest: &mut Manifest) -> Result<(), String> {
        let outer =
            if self.before.is_some() { Ignores::default() } else { Ignores::above(self.root) };
        let (mut unvisited, mut bytes) = (vec![(PathBuf::new(), outer)], 0);
        while let Some((folder, outer)) = unvisited.pop() {
            if self.cancel.is_cancelled() {
                return Err("cancelled".into());
            }
            let place = self.root.join(&folder);
            let list = match (self.list(&place), manifest.entries.get_mut(folder.as_os_str())) {
                (Ok(list), _) => list,
                (Err(error), None) => return Err(format!("{}: {error}", self.root.display())),
                (Err(_), Some(entry)) => {
                    entry.closed = true;
                    continue;
                }
            };
            let has = |wanted: &str| list.iter().any(|(name, _)| name == wanted);
            let rules = self.before.and_then(|before| before.ignores.get(folder.as_os_str()));
            let rules = rules.cloned();
            let rules =
                rules.unwrap_or_else(|| outer.inside(&place, has(".git"), has(".gitignore")));
            for (name, found) in &list {
                let is_folder = found.file_type().is_ok_and(|kind| kind.is_dir());
                let whole = place.join(name);
                if name == ".git"
                    || (is_folder && self.own.contains(&whole))
                    || rules.ignore(&whole, is_folder)
                {
                    manifest.ignored.insert(found.ino());
                    continue;
                }
                let stamp = match found.metadata() {
                    Ok(about) => Stamp::of(&about),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    // Or the file would count as new once it can be seen.
                    Err(_) => {
                        let entry = manifest.entries.get_mut(folder.as_os_str());
                        entry.into_iter().for_each(|entry| entry.closed = true);
                        continue;
                    }
                };
                let path = folder.join(name);
                if stamp.kind == Kind::Folder {
                    unvisited.push((path.clone(), rules.clone()));
                } else if stamp.size <= LARGEST_FILE {
                    bytes += stamp.size;
                }
                let entry = self.entry(path.as_os_str(), stamp, manifest.taken);
                manifest.entries.insert(path.into(), entry);
            }
            manifest.ignores.insert(folder.into(), rules);
            let Limits { entries: most, bytes: most_bytes } = self.limits;
            if manifest.entries.len() > most || list.len() > most || bytes > most_bytes {
                return Err(format!(
                    "{} has more than {most} files or {} GiB that no .gitignore leaves out",
                    self.root.display(),
                    most_bytes >> 30
                ));
            }
        }
        Ok(())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, DirEntry)>> {
        let found = fs::read_dir(folder)?.take(self.limits.entries + 1);
        found.map(|found| found.map(|found| (found.file_name(), found))).collect()
    }

    fn entry(&self, path: &OsStr, stamp: Stamp, now: Time) -> Entry {
        let known = self.known.and_then(|known| known.entries.get(path));
        let blob = known.filter(|known| known.settled && known.stamp == stamp);
        let blob = blob.and_then(|known| known.blob);
        Entry { stamp, blob, settled: stamp.is_settled(now), closed: false }
    }
}

/// Gives a blob to each of these entries that can have one.
pub fn fill<'a>(
    root: &Path,
    entries: impl Iterator<Item = (&'a Path, &'a mut Entry)>,
    git: &mut Git,
) -> io::Result<()> {
    let mut stored = Vec::new();
    let blobs = git.store(entries.filter_map(|(path, entry)| {
        let wanted = matches!(entry.stamp.kind, Kind::File | Kind::Link);
        let content = wanted.then(|| read(&root.join(path), &entry.stamp).ok())??;
        stored.push(entry);
        Some(content)
    }))?;
    stored.into_iter().zip(blobs).for_each(|(entry, blob)| entry.blob = Some(blob));
    Ok(())
}

/// A link's target, or a file's content. Whatever has taken the file's place is not waited for.
pub fn read(path: &Path, stamp: &Stamp) -> io::Result<Vec<u8>> {
    if stamp.kind == Kind::Link {
        return Ok(fs::read_link(path)?.into_os_string().into_vec());
    }
    if stamp.size <= LARGEST_FILE {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let mut content = Vec::with_capacity(stamp.size as usize + 1);
        if file.take(LARGEST_FILE + 1).read_to_end(&mut content)? as u64 <= LARGEST_FILE {
            return Ok(content);
        }
    }
    Err(io::ErrorKind::FileTooLarge.into())
}
