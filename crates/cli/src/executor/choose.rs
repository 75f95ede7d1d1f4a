//! Making the executor that the command line asks for.

use std::path::PathBuf;
use std::sync::Arc;

use runcode_engine::{Caller, Confirm, Launcher, Options};

use super::contract::Executor;
use super::editor::Editor;
use super::embedded::{Embedded, supervisor};
use super::finder::Finder;
use crate::arguments::ExecutorOptions;
use crate::failure::Failure;
use crate::terminal::{self, TerminalApprover};
use crate::text_file;

impl ExecutorOptions {
    /// The executor of a server. By default that is the editor whose terminal it was started in.
    pub async fn for_server(&self, may_ask: bool) -> Result<Arc<dyn Executor>, Failure> {
        if let Some(address) = &self.editor {
            return self.connect(address).await;
        }
        let Some(address) = self.inherited_address() else {
            return self.embed(Caller::Agent, self.engine_options()?, supervisor()?, may_ask);
        };
        self.connect(&address).await.map_err(named_by_variable)
    }

    /// The executor of `runcode mcp`. Unless a flag says otherwise, it looks for the project's editor.
    pub async fn for_mcp(&self) -> Result<Arc<dyn Executor>, Failure> {
        if self.editor.is_some() || self.no_editor || self.yes || self.config.is_some() {
            // The terminal is the client's.
            return self.for_server(false).await;
        }
        let folder = self.folder()?;
        let Some(address) = self.inherited_address() else {
            return Ok(Arc::new(Finder::new(folder, None)));
        };
        match Editor::connect(&address, &folder).await {
            Ok(editor) => Ok(Arc::new(Finder::new(folder, Some(editor)))),
            // A terminal multiplexer can keep `$NVIM` long after that editor has gone.
            Err(failure) => {
                let finder = Finder::new(folder, None);
                finder.editor(false).await.map_err(|_| named_by_variable(failure))?;
                Ok(Arc::new(finder))
            }
        }
    }

    fn inherited_address(&self) -> Option<String> {
        std::env::var("NVIM").ok().filter(|it| !it.is_empty() && !self.no_editor)
    }

    pub async fn connect(&self, address: &str) -> Result<Arc<dyn Executor>, Failure> {
        if self.config.is_some() {
            terminal::say("--config has no effect: the editor uses its own options");
        }
        Ok(Arc::new(Editor::connect(address, &self.folder()?).await?))
    }

    /// Starts an engine in this process. `may_ask` says that its prompts may use the terminal.
    pub fn embed(
        &self,
        caller: Caller,
        options: Options,
        launcher: impl Launcher,
        may_ask: bool,
    ) -> Result<Arc<dyn Executor>, Failure> {
        let approver = TerminalApprover::new(may_ask, caller, &options);
        match (Embedded::new(options, self.folder()?, caller, launcher, approver), &self.config) {
            (Ok(embedded), _) => Ok(Arc::new(embedded)),
            (Err(failure), Some(path)) => Err(failure.about(path.display())),
            (Err(failure), None) => Err(failure),
        }
    }

    /// The options of an engine in this process.
    pub fn engine_options(&self) -> Result<Options, Failure> {
        let mut options = match &self.config {
            None => Options::default(),
            Some(path) => parse_options(&text_file::read(path)?)
                .map_err(|failure| failure.about(text_file::name(path)))?,
        };
        if self.yes {
            options.confirm.user = Confirm::Never;
            options.confirm.agent = Confirm::Never;
        }
        Ok(options)
    }

    pub fn folder(&self) -> Result<PathBuf, Failure> {
        let path = self.root.clone().unwrap_or_else(|| ".".into());
        let found = match dunce::canonicalize(&path) {
            Ok(folder) if folder.is_dir() => Ok(folder),
            Ok(_) => Err(Failure::invalid("is not a folder")),
            Err(error) => Err(Failure::invalid(error)),
        };
        found.map_err(|failure| match &self.root {
            Some(root) => failure.about(format!("--root {}", root.display())),
            None => failure.about("the current folder"),
        })
    }
}

fn named_by_variable(failure: Failure) -> Failure {
    let text = format!("{failure}. It was named by $NVIM, which --no-editor ignores");
    Failure { text, ..failure }
}

fn parse_options(text: &str) -> Result<Options, Failure> {
    let json = serde_json::from_str(text);
    let json = json.map_err(|error| Failure::invalid(error).about("is not valid JSON"))?;
    Ok(Options::parse(json)?)
}
