//! What a description is made from.

use std::sync::Arc;

use runcode_policy::Verdict;

use crate::model::approval::Prompt;
use crate::model::options::PerCaller;
use crate::model::plan::Plan;
use crate::model::request::Stdin;

/// Nobody reads more input than this. The description says when there is more.
pub(super) const SHOWN_INPUT_BYTES: usize = 1 << 20;

/// A plan, and what else the person needs to judge it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Subject {
    /// What would run.
    pub plan: Arc<Plan>,
    /// What the rules said.
    pub verdict: Verdict,
    /// Why it is dangerous or denied.
    pub reasons: Vec<String>,
    /// The description reports a dry run, and asks nothing.
    pub is_dry_run: bool,
    /// It has the words of the commands that name runcode's own files, as a dry run always does.
    pub is_detailed: bool,
    /// The `snapshot` option, so that the person hears when it can't be honoured.
    pub snapshot_option: PerCaller<bool>,
    /// Whether there is an editor in which the run could be undone.
    pub has_editor: bool,
    /// As in the [`Prompt`].
    pub leading_words: Vec<Vec<String>>,
    /// As in the [`Prompt`].
    pub program_words: Vec<Vec<String>>,
    /// As in the [`Prompt`].
    pub host: Option<String>,
}

impl Subject {
    /// The subject of a prompt in an editor that has the default options.
    pub fn new(plan: Arc<Plan>, verdict: Verdict, reasons: Vec<String>) -> Self {
        let snapshot_option = PerCaller::default();
        Self {
            plan,
            verdict,
            reasons,
            is_dry_run: false,
            is_detailed: false,
            snapshot_option,
            has_editor: true,
            leading_words: Vec::new(),
            program_words: Vec::new(),
            host: None,
        }
    }

    /// The same, with all that a prompt says.
    pub fn of(prompt: Prompt) -> Self {
        let Prompt { plan, verdict, reasons, leading_words, program_words, host, .. } = prompt;
        Self { leading_words, program_words, host, ..Self::new(plan, verdict, reasons) }
    }
}

/// The two parts of a plan that can be huge: its source and its input.
///
/// A front end that holds those in another form makes this from them. It then neither copies the
/// input that is not shown, nor checks on its own thread that they are UTF-8.
pub struct LongTexts {
    pub(super) source: Vec<u8>,
    pub(super) shown_input: Vec<u8>,
    pub(super) input_size: usize,
}

impl LongTexts {
    /// Copies the source, and the part of the input that is shown.
    pub fn new(source: &[u8], input: &[u8]) -> Self {
        let continues_character = |at: usize| input.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
        let mut end = input.len().min(SHOWN_INPUT_BYTES);
        while end > SHOWN_INPUT_BYTES - 3 && continues_character(end) {
            end -= 1;
        }
        Self {
            source: source.to_vec(),
            shown_input: input[..end].to_vec(),
            input_size: input.len(),
        }
    }

    pub(super) fn of(plan: &Plan) -> Self {
        let input = match &plan.stdin {
            Some(Stdin::Text(text)) => text.as_bytes(),
            _ => &[],
        };
        Self::new(plan.source.as_bytes(), input)
    }

    /// How many bytes there are to describe.
    pub fn size(&self) -> usize {
        self.source.len() + self.shown_input.len()
    }
}
