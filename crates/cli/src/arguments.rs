//! The command line. The comments here are its help.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};

const EXIT_STATUS: &str = "Exit status: the program's own, 128 plus the number of a signal, 124 for \
    a timeout,\n125 for a refusal or an editor that can't be reached, and 2 for an invalid request.";

/// Run commands and code behind one approval gate, alone or in a Neovim with runcode.nvim
#[derive(Parser)]
#[command(name = "runcode", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub mode: Mode,
    #[command(flatten)]
    pub setup: Setup,
}

impl Arguments {
    /// Reads the command line, or exits.
    ///
    /// Our options may follow a command that is one word. All that follows a program with arguments
    /// is the program's: the `-y` of `exec apt install -y x` must not skip the prompt.
    pub fn read(words: &[OsString]) -> Self {
        let trailing =
            |exec: clap::Command| exec.mut_arg("command", |it| it.trailing_var_arg(true));
        let literal = Self::command().mut_subcommand("exec", trailing).try_get_matches_from(words);
        let literal = literal.and_then(|matches| Self::from_arg_matches(&matches));
        let first_argument = |arguments: &Self| match &arguments.mode {
            Mode::Direct(Direct::Exec { command, .. }) => command.get(1).cloned(),
            _ => None,
        };
        let has_arguments = |literal: &Self| match first_argument(literal) {
            Some(word) if word.starts_with('-') => {
                first_argument(&Self::parse_from(words)).is_some()
            }
            word => word.is_some(),
        };
        literal.ok().filter(has_arguments).unwrap_or_else(|| Self::parse_from(words))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Executor")]
pub struct Setup {
    /// Send requests to the Neovim at this socket or HOST:PORT [default for mcp and serve: $NVIM]
    #[arg(long, global = true, value_name = "ADDR", value_hint = ValueHint::FilePath)]
    pub editor: Option<String>,
    /// Ignore $NVIM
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
    Serve(Serving),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Direct {
    /// Run a shell command
    #[command(after_help = EXIT_STATUS)]
    Exec {
        /// Shell text; or a program and its arguments, which are passed on as they are
        #[arg(required = true, value_hint = ValueHint::CommandString)]
        command: Vec<String>,
        #[command(flatten)]
        how: How,
    },
    /// Run a file of code
    #[command(after_help = EXIT_STATUS)]
    Run {
        /// The file, or - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
        /// The program's arguments. Put -- before them if the first begins with -
        #[arg(trailing_var_arg = true)]
        args: Vec<String>,
        /// Run its tests through the project's runner [default: if it only defines tests]
        #[arg(long)]
        test: bool,
        /// Its language [default: from its name or its #! line]
        #[arg(long, short)]
        language: Option<String>,
        /// Run it in this Jupyter kernel
        #[arg(long, value_name = "NAME")]
        kernel: Option<String>,
        #[command(flatten)]
        how: How,
    },
    /// Run a shell script statement by statement, in one shell
    #[command(after_help = EXIT_STATUS)]
    Script {
        /// The file, or - for standard input
        #[arg(value_hint = ValueHint::FilePath)]
        file: PathBuf,
        /// End at the first statement that fails
        #[arg(long)]
        stop_on_error: bool,
        #[command(flatten)]
        how: How,
    },
}

#[derive(Args)]
pub struct How {
    /// Print the result as JSON, instead of the output as it comes
    #[arg(long)]
    pub json: bool,
    /// Stop the program after this many milliseconds [default: never]
    #[arg(long, value_name = "MS")]
    pub timeout: Option<u64>,
    /// Show the plan and the verdict, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Run in the sandbox
    #[arg(long)]
    pub sandbox: bool,
    /// The working folder, inside the project
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub cwd: Option<String>,
    /// Add an environment variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Run in this live interpreter of the editor's
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,
    /// Run on this configured machine
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
}

#[derive(Args)]
pub struct Serving {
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

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("there is no = in it")?;
    Ok((name.into(), value.into()))
}

/// Only an IP address that is written out can be other than loopback.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
    let on_loopback = |port| SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), port);
    (port.parse().map(on_loopback).or_else(|_| text.parse()))
        .map_err(|_| "give a port from 0 to 65535, or IP:PORT, such as 127.0.0.1:7000")
}

#[cfg(test)]
mod tests {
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
