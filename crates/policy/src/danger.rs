//! Calls that are dangerous in themselves.

use crate::folders::Folders;
use crate::marks::show;
use crate::options::{self, Options, among};

const OTHER_USER: &str = "sudo sudoedit sudo-rs doas su pkexec run0 runuser gksu gksudo kdesu ksu";
const FORMATTERS: &str = "mkfs mke2fs mkswap mkdosfs mkntfs mkexfatfs newfs";
/// Programs that write to every file that they are given.
const WRITERS: &str = "tee shred blkdiscard truncate";
/// Programs that write to their last operand.
const COPIERS: &str = "cp mv install rsync ddrescue";
const PARTITIONERS: &str = "fdisk sfdisk cfdisk gdisk sgdisk parted";

/// The programs that a pattern in a command's name is tried against.
pub const BEST_KNOWN: &str = "rm chmod chown dd git sudo mkfs";

/// Why a call of `program` is dangerous.
pub fn reason(program: &str, args: &[String], folders: &Folders) -> Option<String> {
    let options = || Options::anywhere(args, "");
    let overwrite = |operands: &[&str]| operands.iter().find_map(|path| disk_write(path, folders));
    match program {
        "rm" | "grm" | "chmod" | "chown" | "chgrp" => {
            let options = options();
            if program == "chmod" && options.operands.first().is_some_and(|mode| opens_to_all(mode))
            {
                return Some("chmod 777 lets every user change and run the files".to_owned());
            }
            let deletes = program.ends_with("rm");
            let recursive =
                options.has(if deletes { "-r -R --recursive" } else { "-R --recursive" });
            let what = options.operands.iter().find_map(|path| folders.precious(path));
            what.filter(|_| recursive).map(|what| recursive_change(program, &what))
        }
        "git" => git(args).map(str::to_owned),
        "dd" | "gdd" | "dcfldd" => {
            args.iter().find_map(|arg| disk_write(arg.strip_prefix("of=")?, folders))
        }
        "curl" | "wget" => {
            let names = if program == "curl" { "-o --output" } else { "-O --output-document" };
            disk_write(Options::anywhere(args, names).value(names)?, folders)
        }
        "rsync" if args.iter().any(|arg| arg.starts_with("--delete")) => {
            let options = options();
            // Without a slash after it, the source is one entry in the destination.
            let [.., source, destination] = options.operands[..] else { return None };
            let empties = source.ends_with(['/', '.']) && !options.has("-n --dry-run");
            let what = folders.precious(destination).filter(|_| empties)?;
            Some(format!("rsync --delete removes what else is in {what}"))
        }
        "wipefs" => {
            let options = options();
            let erases = options.has("-a -o --all --offset") && !options.has("-n --no-act");
            overwrite(&options.operands).filter(|_| erases)
        }
        "cryptsetup" if args.iter().any(|arg| among(arg, "luksFormat erase luksErase")) => {
            overwrite(&options().operands)
        }
        "diskutil" => {
            let verb = args.first()?.to_ascii_lowercase();
            let erases = verb.contains("erase")
                || among(&verb, "zerodisk randomdisk partitiondisk reformat");
            erases.then(|| "diskutil erases a disk".to_owned())
        }
        _ if matches!(args, [only] if among(only, "--help --version")) => None,
        _ if among(program, OTHER_USER) => {
            Some(format!("{program} runs as another user, usually root"))
        }
        _ if among(program.split('.').next()?, FORMATTERS) || program.starts_with("newfs_") => {
            Some(format!("{} makes a new file system, erasing what was there", show(program)))
        }
        _ if among(program, WRITERS) => overwrite(&options().operands),
        _ if among(program, COPIERS) => {
            let operands = options().operands;
            disk_write(operands.get(1..)?.last()?, folders)
        }
        _ if among(program, PARTITIONERS) => {
            let options = options();
            let lists = options.has("-l -p -d --list --print --dump") && program != "sgdisk"
                || options.operands.last() == Some(&"print");
            overwrite(&options.operands).filter(|_| !lists)
        }
        _ => None,
    }
}

/// The reason for `program` applied to a precious folder and all that is in it.
pub fn recursive_change(program: &str, what: &str) -> String {
    match program {
        "chmod" => format!("recursively changes the mode of {what}"),
        "chown" | "chgrp" => format!("recursively changes the owner of {what}"),
        _ => format!("recursively deletes {what}"),
    }
}

/// The reason for writing to `path`, if it is a disk.
pub fn disk_write(path: &str, folders: &Folders) -> Option<String> {
    folders.disk(path).map(|disk| format!("writes to the block device {disk}"))
}

/// Whether a mode is 777, in digits or in letters.
fn opens_to_all(mode: &str) -> bool {
    if let Ok(bits) = u32::from_str_radix(mode.trim_start_matches('='), 8) {
        return bits & 0o777 == 0o777;
    }
    let grants = |class: char, right: char| {
        let mut clauses = mode.split(',').filter_map(|clause| clause.split_once(['+', '=']));
        clauses.any(|(who, rights)| who.contains(['a', class]) && rights.contains(right))
    };
    "ugo".chars().all(|class| "rwx".chars().all(|right| grants(class, right)))
}

fn git(args: &[String]) -> Option<&'static str> {
    let (_, rest) = Options::leading(args, options::before_subcommand("git"));
    let (subcommand, args) = rest.split_first()?;
    let options = Options::anywhere(args, "-e -o --exclude --push-option --repo");
    let rehearses = options.has("-n --dry-run");
    match subcommand.as_str() {
        "push" if !rehearses => {
            let forced = options.has("-f --force-with-lease --mirror")
                || options.operands.iter().any(|refspec| refspec.starts_with('+'));
            forced.then_some("a forced git push overwrites history on the remote")
        }
        "reset" if options.has("--hard") => Some("git reset --hard discards uncommitted changes"),
        "clean" if options.has("-f --force") && !rehearses => {
            Some("git clean -f deletes untracked files")
        }
        _ => None,
    }
}
