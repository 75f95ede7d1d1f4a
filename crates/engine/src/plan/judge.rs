//! What the allow, deny and danger rules say of a plan.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use runcode_base::paths::real_path;
use runcode_languages::Shell;
use runcode_policy::{Assessment, Place, Rules, Verdict};

use crate::model::checked::CheckedRequest;
use crate::model::destination::Destination;
use crate::model::plan::Plan;
use crate::model::request::Stdin;
use crate::plan::capabilities::Capabilities;

/// A plan, with what else the rules need to know.
pub(crate) struct Case<'a> {
    pub checked: &'a CheckedRequest,
    pub plan: &'a Plan,
    /// Set if the source is shell text. Only that can be allowed, denied or dangerous.
    pub shell: Option<Shell>,
    pub capabilities: Capabilities,
}

impl Case<'_> {
    /// What the options' rules say. None of them allows a request for permissions.
    pub fn judge(&self) -> Assessment {
        let mut assessment = self.assess(&self.checked.settings.rules);
        if !self.plan.permissions.is_empty() {
            assessment.judgement.verdict = assessment.judgement.verdict.max(Verdict::Ask);
        }
        assessment
    }

    pub fn is_allowed_by(&self, rules: &Rules) -> bool {
        self.can_be_allowed() && self.assess(rules).judgement.verdict == Verdict::Allow
    }

    /// The allow rules under which it would run unasked, if there can be any.
    pub fn leading_words(&self) -> Option<Vec<Vec<String>>> {
        let cwd = self.cwd();
        let place = Place { root: &self.checked.root, cwd: &cwd, home: self.home() };
        self.can_be_allowed().then(|| runcode_policy::leading_words(&self.plan.source, &place))?
    }

    fn assess(&self, rules: &Rules) -> Assessment {
        if self.shell.is_none() {
            return Assessment::default();
        }
        let text = match &self.checked.destination {
            Destination::Input(input) => &format!("{}{}", input.line_so_far, self.plan.source),
            _ => &self.plan.source,
        };
        let mut assessment = self.gravest(text, rules);
        if !self.can_be_allowed() {
            assessment.judgement.verdict = assessment.judgement.verdict.max(Verdict::Ask);
        }
        assessment
    }

    /// The gravest assessment of the text, over every path that `~` may stand for.
    fn gravest(&self, text: &str, rules: &Rules) -> Assessment {
        let cwd = self.cwd();
        let input = match &self.plan.stdin {
            Some(Stdin::Text(input)) => Some(input.as_str()),
            _ => None,
        };
        let with_home = |home: Option<&Path>| {
            let home = home.filter(|home| home.is_absolute());
            let place = Place { root: &self.checked.root, cwd: &cwd, home };
            runcode_policy::assess(text, input, rules, &place)
        };

        let home = self.home();
        // A request that sets HOME changes what `~` is, and the caller's own home still needs protecting.
        let requested_home = self.plan.env.get("HOME").map(PathBuf::from);
        // The root has its links resolved, so `~/project` matches it only under home's real path.
        let real_home = home.and_then(|home| real_path(home).ok().filter(|real| real != home));
        let gravity = |it: &Assessment| (it.judgement.verdict, !it.can_be_waived);
        let mut gravest = with_home(home);
        for other_home in [requested_home, real_home].into_iter().flatten() {
            let assessment = with_home(Some(&other_home));
            if gravity(&assessment) > gravity(&gravest) {
                gravest = assessment;
            }
        }
        gravest
    }

    /// On a target or in a live shell, the plan's folder may be any.
    fn cwd(&self) -> PathBuf {
        self.checked.cwd.join(&self.plan.cwd)
    }

    fn home(&self) -> Option<&Path> {
        self.checked.env.get(OsStr::new("HOME")).map(Path::new).filter(|home| home.is_absolute())
    }

    fn can_be_allowed(&self) -> bool {
        let is_posix = |shell| {
            shell != Shell::Other
                || is_same_in_every_shell(&self.plan.source) && !has_own_words(self.plan)
        };
        self.capabilities.allow_rules && self.text_says_all() && self.shell.is_some_and(is_posix)
    }

    /// Whether nothing but the text, which is all that an allow rule sees, can steer the run.
    fn text_says_all(&self) -> bool {
        let Self { checked, plan, .. } = self;
        let has_input = match plan.stdin {
            Some(Stdin::Text(_)) => true,
            // A terminal's input is always open, and only to the person.
            Some(Stdin::Open(is_open)) => is_open && !checked.is_terminal(),
            None => false,
        };
        plan.env.is_empty() && !has_input && checked.cwd.starts_with(&checked.root)
    }
}

/// The rules parse POSIX shell, and another shell's quoting may differ.
fn is_same_in_every_shell(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:,+\n".contains(c))
}

/// In PowerShell and Nushell even plain words are another language: `ls` is no program, and `a,b` is a list.
fn has_own_words(plan: &Plan) -> bool {
    let programs =
        plan.argv.iter().take(1).filter_map(|word| Path::new(word).file_stem()?.to_str());
    programs.chain([plan.language.as_str()]).any(|name| {
        let name = name.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(name);
        ["pwsh", "powershell", "nu", "nushell"].contains(&name.to_lowercase().as_str())
    })
}
