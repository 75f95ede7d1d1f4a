//! Speaking to sqlite3's shell, as [`runcode_languages::session::sql`] describes.

use runcode_languages::session::sql;

use super::driver::{DriverLost, DriverProcess};
use super::exchange::Exchange;
use super::reply::{Reply, Word};
use crate::model::result::RunResult;
use crate::run::task::Task;

/// Runs code. If that ends in a query, the value is a copy of what the query has printed.
pub async fn run_with_value(
    code: &str,
    cwd: Option<&str>,
    exchange: &mut Exchange,
    driver: &mut DriverProcess,
    task: &mut Task,
) -> Result<Reply, DriverLost> {
    let Some((before, query)) = sql::split_off_query(code) else {
        return run(code, cwd, exchange, driver, task).await;
    };
    let reply = run(before, cwd, exchange, driver, task).await?;
    if reply.status != 0 || exchange.stopping.is_some() {
        return Ok(reply);
    }
    exchange.outputs.sweep(&mut task.capture);
    task.capture.begin_step();
    let reply = run(&query, None, exchange, driver, task).await;
    exchange.outputs.sweep(&mut task.capture);
    let mut printed = RunResult::default();
    task.capture.end_step(&mut printed);
    let value = Some(printed.stdout.trim_end_matches('\n').to_owned());
    reply.map(|reply| Reply {
        value: value.filter(|text| reply.status == 0 && !text.is_empty()),
        ..reply
    })
}

pub async fn run(
    code: &str,
    cwd: Option<&str>,
    exchange: &mut Exchange,
    driver: &mut DriverProcess,
    task: &mut Task,
) -> Result<Reply, DriverLost> {
    let channel = &mut driver.channel;
    let step = sql::step(&channel.mark, &channel.dir, cwd);
    for (name, text) in [(sql::CODE_FILE, code), (sql::STEP_FILE, &step)] {
        if let Err(error) = channel.link.write_file(name, text) {
            let why = format!("could not write to {}: {error}", channel.dir);
            return Err(DriverLost::unreachable(&why, &mut task.capture));
        }
    }
    channel.send(&sql::request(&channel.mark, &channel.dir));
    let mut status = 1;
    while exchange.reply(driver, task).await?.word == Word::Succeeded {
        status = 0;
    }
    Ok(Reply { status, cwd: cwd.unwrap_or_default().to_owned(), ..Reply::default() })
}
