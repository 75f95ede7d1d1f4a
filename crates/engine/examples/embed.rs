//! The engine as a library: real programs, an approver of one's own, and output as it comes.
//!
//! `cargo run -p runcode-engine --example embed -- 'echo hello'`

use std::ffi::OsString;
use std::process::ExitCode;

use runcode_engine::{
    Answer, Approver, BoxFuture, Caller, Context, Engine, Feed, Host, Options, Prompt, Request,
    Status, Supervisor, TextReader, Verdict,
};

/// Approves all but what is dangerous.
struct Cautious;

impl Approver for Cautious {
    fn ask(&self, prompt: Prompt) -> BoxFuture<'static, Answer> {
        let answer = if prompt.verdict == Verdict::Danger { Answer::Refuse } else { Answer::Run };
        Box::pin(std::future::ready(answer))
    }
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    // The program is its own supervisor. That forks, so it comes before any thread.
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if words.first().is_some_and(|first| first == "--supervise") {
        return Ok(runcode_supervisor::main(&words[1..]));
    }
    let launcher = Supervisor::with_arguments(std::env::current_exe()?, vec!["--supervise".into()]);
    let options = Options { deny: vec!["git push".into()], ..Options::default() };
    let engine = Engine::new(options, Host::default(), launcher, Cautious)?;

    let feed = Feed::lossless();
    let mut context = Context::new(Caller::Agent, ".", std::env::vars_os().collect());
    context.feeds.push(feed.clone());
    let command = words.first().and_then(|word| word.to_str()).unwrap_or("echo hello");
    let run = engine.submit(Request::command(command), context)?;

    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        let mut reader = TextReader::default();
        loop {
            feed.readable().await;
            let taken = feed.take(64 << 10);
            reader.read(&taken).iter().for_each(|(_, text)| print!("{text}"));
            if taken.ended {
                break;
            }
        }
    });
    let result = run.wait();
    result.message.iter().for_each(|message| eprintln!("{message}"));
    Ok(if result.status == Status::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
