//! Runs a document's cells, on this process's own streams.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};

use runcode_engine::{BoxFuture, Status, Stdin};

use super::relay::{self, Ending};
use super::report::{self, Reporter};
use super::wiring::Wiring;
use crate::document::{self, Cell};
use crate::executor::{Control, Executor, StartOptions};
use crate::failure::{Failure, REFUSED};
use crate::terminal::{Terminal, say};

/// The exit status if a `result` fence is out of date.
const OUT_OF_DATE: u8 = 1;

/// Passes what is typed to whichever cell is running.
#[derive(Default)]
struct Keyboard(Mutex<Option<Arc<dyn Control>>>);

impl Control for Keyboard {
    fn cancel(&self) {}

    fn write(&self, bytes: Option<Vec<u8>>) -> BoxFuture<'_, Result<(), Failure>> {
        let running = self.0.lock().ok().and_then(|running| running.clone());
        Box::pin(async move {
            if let Some(running) = running {
                // The next cell may still want input after this one has ended.
                drop(running.write(bytes).await);
            }
            Ok(())
        })
    }
}

/// Gives the exit status. With `check`, the output is compared with the `result` fences, and not shown.
pub async fn run(
    executor: &dyn Executor,
    cells: Vec<Cell>,
    check: bool,
    reporter: &Reporter,
) -> Result<u8, Failure> {
    let has_keyboard = !check && io::stdin().is_terminal() && Terminal::open().is_some();
    let is_shown = !check && !reporter.json;
    let request_of = |cell: &Cell| {
        let mut request = cell.request.clone();
        request.stdin = has_keyboard.then_some(Stdin::Open(true));
        request
    };
    let mut signals = relay::catch_signals();
    let options = StartOptions { stream_output: is_shown, terminal_size: None };
    let executions = executor.start_all(cells.iter().map(request_of).collect(), options).await?;

    let keyboard = Arc::new(Keyboard::default());
    let mut status = 0;
    for (index, (cell, execution)) in cells.iter().zip(executions).enumerate() {
        if let Ok(mut running) = keyboard.0.lock() {
            *running = Some(Arc::clone(&execution.control));
        }
        let starts_copying = has_keyboard && index == 0;
        let wiring = Wiring::copying_to(starts_copying.then(|| Arc::clone(&keyboard) as _));
        let Ending { outcome, stopped } = relay::until_end(execution, wiring, &mut signals).await?;
        let Some(outcome) = outcome else { return Ok(stopped.unwrap_or(REFUSED)) };
        let result = &outcome.result;
        let value = document::unprinted_value(result).filter(|_| is_shown);
        value.map_or(Ok(()), |value| report::print(&format!("{value}\n")))?;
        if check && !reporter.json && result.status != Status::Ok {
            report::print_output(result)?;
        }
        reporter.report(&outcome, stopped.is_some())?;
        match result.status {
            // The first has the plan of all.
            Status::DryRun => return Ok(0),
            Status::Denied => return Ok(REFUSED),
            Status::Ok if stopped.is_none() => {}
            _ => {
                let not_run = cells.len() - index - 1;
                say(format!("stopped at {}; cells not run: {not_run}", cell.place));
                return Ok(stopped.unwrap_or(report::exit_status(result, None)));
            }
        }
        let recorded = cell.recorded.as_ref().filter(|_| check);
        if let Some(lines) = recorded.and_then(|it| document::difference(result, it)) {
            say(format!("{}: its result is out of date; :RunCode insert renews it", cell.place));
            if !reporter.json {
                report::print(&lines)?;
            }
            status = OUT_OF_DATE;
        }
    }
    if check && cells.iter().all(|cell| cell.recorded.is_none()) {
        say("the cells ran, but none has a `result` fence to check");
    }
    Ok(status)
}
