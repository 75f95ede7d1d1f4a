//! Code that the editor runs in itself. The engine only plans it and takes it through the gate.

use runcode_languages::plan_fragment;

use crate::backend::contract::Backend;
use crate::base::error::Error;
use crate::gate::Approved;
use crate::model::checked::CheckedRequest;
use crate::model::not_run::NotRun;
use crate::model::plan::EditorCode;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError, local_site};
use crate::process::outcome::Outcome;
use crate::run::task::Task;

pub(crate) struct InEditorBackend;

impl Backend for InEditorBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Never,
        undo: false,
        queue: Queueing::None,
    };

    type Work = ();

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        match checked.language()?.name() {
            "lua" | "vim" => Ok(()),
            other => Err(Error::invalid(
                "here",
                format!("takes Lua or Vimscript; :RunCode runs {other}"),
            )),
        }
    }

    fn plan(&self, draft: &mut Draft) -> Result<(), PlanError> {
        let (checked, plan) = (draft.checked, &mut draft.plan);
        let language = checked.language()?;
        let site = local_site(checked, draft.host, draft.folder.path(), &checked.env, false);
        let (fragment, report) = plan_fragment(language, &checked.input(), &site)?;
        (plan.language, plan.source, plan.report) =
            (language.name().to_owned(), fragment.source, report);
        plan.in_editor =
            Some(EditorCode { text: fragment.text, valued: fragment.valued, name: fragment.name });
        Ok(())
    }

    /// Its "ok" tells the editor to go ahead.
    async fn run(&self, (): (), approved: Approved, task: &mut Task) -> Result<Outcome, NotRun> {
        task.running(None);
        Ok(Outcome { report: approved.plan.report.clone(), ..Outcome::default() })
    }
}
