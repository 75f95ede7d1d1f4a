//! The command line. The comments here are its help.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};
use runcode_engine::{Kind, Request};

use crate::failure::Failure;
use crate::flags;

const EXIT_STATUS: &str = "Exit status: the program's own, 128 plus the number of a signal, 124 for \
    a timeout,\n125 for a refusal or an editor that can't be reached, and 2 for an invalid request.";

/// Run commands and code behind one approval gate, alone or in a Neovim with runcode.nvim
#[derive(Parser)]
#[command(name = "runcode", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub mode: Mode,
    #[command(flatten)]
    pub executor: ExecutorOptions,
    /// What the flags of `exec`, `run` or `script` say.
    #[arg(skip)]
    pub request: Request,
}

impl Arguments {
    /// Reads the command line. After a usage error, `--help` or `--version` it exits.
    pub fn read(words: &[OsString]) -> Result<Self, Failure> {
        let matches = Self::matches(words);
        let mut arguments = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let (Mode::Direct(_), Some((_, flags))) = (&arguments.mode, matches.subcommand()) {
            arguments.request = flags::request(flags)?;
        }
        Ok(arguments)
    }

    /// Our options may follow a command that is one word. All that follows a program with arguments
    /// is the program's: the `-y` of `exec apt install -y x` must not skip the prompt.
    fn matches(words: &[OsString]) -> ArgMatches {
        let with_options_anywhere = || Self::command().get_matches_from(words);
        let take_the_rest =
            |exec: clap::Command| exec.mut_arg("command", |it| it.trailing_var_arg(true));
        let with_options_first = Self::command().mut_subcommand("exec", take_the_rest);
        let Ok(literal) = with_options_first.try_get_matches_from(words) else {
            return with_options_anywhere();
        };
        let has_arguments = match first_argument(&literal) {
            // That may be an option of ours. Then it depends on whether any word is left.
            Some(word) if word.starts_with('-') => {
                first_argument(&with_options_anywhere()).is_some()
            }
            word => word.is_some(),
        };
        if has_arguments { literal } else { with_options_anywhere() }
    }
}

/// The word after the program in `exec`.
fn first_argument(matches: &ArgMatches) -> Option<&String> {
    matches.subcommand_matches("exec")?.get_many("command")?.nth(1)
}

#[derive(Args)]
#[command(next_help_heading = "Executor")]
pub struct ExecutorOptions {
    /// Send requests to the Neovim at this socket or HOST:PORT [default for mcp and serve: $NVIM; for mcp then the project's]
    #[arg(long, global = true, value_name = "ADDR", value_hint = ValueHint::FilePath)]
    pub editor: Option<String>,
    /// Ignore $NVIM, and look for no editor
    #[arg(long, global = true, conflicts_with = "editor")]
    pub no_editor: bool,
    /// The project's folder [default: the current one]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub root: Option<PathBuf>,
    /// Read the options of setup() from this JSON file. An editor uses its own
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Skip the ordinary prompt. Danger still asks, and so does an editor
    #[arg(long, short, global = true)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Mode {
    #[command(flatten)]
    Direct(Direct),
    /// Serve the tools by the Model Context Protocol on standard input and output
    Mcp,
    /// Serve HTTP and the message protocol
    Serve(ServeOptions),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Direct {
    /// Run a shell command
    #[command(after_help = EXIT_STATUS, args = flags::for_kind(Kind::Command))]
    Exec {
        /// Shell text; or a program and its arguments, which are passed on as they are
        #[arg(required = true, value_hint = ValueHint::CommandString)]
        command: Vec<String>,
        #[command(flatten)]
        output: OutputOptions,
    },
    /// Run a file of code, or the fences of a Markdown, Quarto or R Markdown document
    #[command(after_help = EXIT_STATUS, args = flags::for_kind(Kind::Code))]
    Run {
        /// The file, or - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
        /// The program's arguments. Put -- before them if the first begins with -
        #[arg(trailing_var_arg = true)]
        args: Vec<String>,
        /// Fail if a `result` fence of the document differs from what its code gives now
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        output: OutputOptions,
    },
    /// Run a shell script statement by statement, in one shell
    #[command(after_help = EXIT_STATUS, args = flags::for_kind(Kind::Script))]
    Script {
        /// The file, or - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
        #[command(flatten)]
        output: OutputOptions,
    },
}

#[derive(Args)]
pub struct OutputOptions {
    /// Print the result as JSON, instead of the output as it comes
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ServeOptions {
    /// Serve HTTP at PORT on loopback, or at IP:PORT [default: both servers, on free ports]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub http: Option<SocketAddr>,
    /// Serve the message protocol at PORT on loopback, or at IP:PORT
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub messages: Option<SocketAddr>,
    /// The file with the token that clients must give. It is created if it is missing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub token_file: PathBuf,
    /// Also accept this name in the Host header
    #[arg(long, value_name = "NAME")]
    pub allow_host: Vec<String>,
}

/// A port alone is on loopback. Any other address has to be written out as an IP address.
fn address(text: &str) -> Result<SocketAddr, Failure> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    if let Ok(port) = port.parse() {
        return Ok(SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port));
    }
    let problem = "give a port from 0 to 65535, or IP:PORT, such as 127.0.0.1:7000";
    text.parse().map_err(|_| Failure::invalid(problem))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use runcode_engine::Kind;
    use runcode_engine::fields::{self, Shape};
    use serde_json::json;

    use super::Arguments;

    const SUBCOMMANDS: [(&str, Kind); 3] =
        [("exec", Kind::Command), ("run", Kind::Code), ("script", Kind::Script)];

    #[test]
    fn no_fields_flag_clashes_with_another_option() {
        Arguments::command().debug_assert();
    }

    #[test]
    fn every_flag_sets_its_field_and_no_other() {
        for field in fields::all() {
            let Some(flag) = &field.flag else { continue };
            let (text, value) = match &field.shape {
                Shape::Boolean => (None, json!(true)),
                Shape::Integer => (Some("7"), json!(7)),
                Shape::Text | Shape::TextOrBoolean => (Some("a b"), json!("a b")),
                Shape::Choice { choices } => (Some(choices[0].as_str()), json!(choices[0])),
                Shape::List => (Some("a b"), json!(["a b"])),
                Shape::Map => (Some("a=b=c"), json!({ "a": "b=c" })),
                Shape::Json => continue,
            };
            let option = format!("--{}", flag.long);
            for (subcommand, _) in SUBCOMMANDS.iter().filter(|it| field.kinds.contains(&it.1)) {
                let words = ["runcode", subcommand, "x", &option].into_iter().chain(text);
                let arguments = Arguments::read(&words.map(Into::into).collect::<Vec<_>>());
                assert_eq!(json!(arguments.unwrap().request), json!({ &field.name: value }));
            }
        }
    }

    #[test]
    fn an_address_is_loopback_unless_written_out() {
        let read = |text| super::address(text).map(|address| address.to_string()).ok();
        for text in ["80", ":80", "localhost:80", "127.0.0.1:80"] {
            assert_eq!(read(text).as_deref(), Some("127.0.0.1:80"));
        }
        assert_eq!(read("0.0.0.0:80").as_deref(), Some("0.0.0.0:80"));
        assert_eq!(["", "65536", "name:80", "0:80"].map(read), [None, None, None, None]);
    }
}
