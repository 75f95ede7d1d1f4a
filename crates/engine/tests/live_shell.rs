//! A live shell's variables and folder, in a real shell. This program is its own supervisor.

use std::process::ExitCode;

use runcode_engine::{Caller, Context, Engine, Host, Nobody, Options, Request, Supervisor};

type Outcome = Result<(), Box<dyn std::error::Error>>;

async fn gets_and_sets(engine: &Engine, root: &std::path::Path) -> Outcome {
    let env = || [("PATH".into(), "/usr/bin:/bin".into())].into();
    let shell = engine.live_shell("work", || Context::new(Caller::User, root, env()));
    let odd = "it's \"$x\" `y`\r\x1b[0m\n\n";
    assert_eq!(shell.variable("ODD").await?, None);
    shell.set_variable("ODD", Some(odd)).await?;
    assert_eq!(shell.variable("ODD").await?.as_deref(), Some(odd));

    std::fs::create_dir(root.join("-a b"))?;
    shell.set_folder("-a b").await?;
    assert!(shell.set_folder("missing").await.is_err());
    assert_eq!(shell.folder().await?, root.join("-a b"));

    let (session, confirm) = (Some("work".into()), Some(false));
    let request = Request { session, confirm, ..Request::command("readonly FIXED=; echo ${#ODD}") };
    let result = engine.submit(request, Context::new(Caller::User, root, env()))?.finished().await;
    assert_eq!(result.stdout, format!("{}\n", odd.len()));
    assert!(shell.set_variable("FIXED", Some("1")).await.is_err());
    assert_eq!(shell.variable("FIXED").await?.as_deref(), Some(""));
    shell.set_variable("ODD", None).await?;
    assert_eq!(shell.variable("ODD").await?, None);
    assert!(shell.variable("a; b").await.is_err());

    let unapproved = engine.live_shell("work", || Context::new(Caller::Agent, root, env()));
    assert!(unapproved.variable("FIXED").await.is_err());
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let [first, rest @ ..] = &words[..]
        && first == "supervise"
    {
        return Ok(runcode_supervisor::main(rest));
    }
    if cfg!(unix) {
        let launcher =
            Supervisor::with_arguments(std::env::current_exe()?, vec!["supervise".into()]);
        let engine = Engine::new(Options::default(), Host::default(), launcher, Nobody)?;
        let root = tempfile::tempdir()?;
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        runtime.block_on(gets_and_sets(&engine, &root.path().canonicalize()?))?;
    }
    Ok(ExitCode::SUCCESS)
}
