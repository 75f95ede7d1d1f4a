//! The one queue: everything that a run can wait for its turn at is a line in it.
//!
//! A run stands in at most one line, and lines are first come, first served. A run for a session or
//! a kernel begins in [`Line::Planning`] and moves from there to its interpreter's line in one step,
//! so runs reach an interpreter in the order of their requests, however long each takes to plan. A
//! run that is shown for approval leaves its line, so that it holds up nobody, and joins the end of
//! the next one once it is approved. A run that may be asked about begins in the planning line too, so
//! prompts open in the order of their requests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use runcode_base::sync::lock;
use tokio::sync::oneshot;

use crate::model::not_run::NotRun;
use crate::model::result::Status;

/// Something that runs take turns at.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Line {
    /// Planning and passing the gate, for the runs whose order matters.
    Planning,
    /// Having a program running. Many runs can be at the front of this line.
    Programs,
    /// One live interpreter. A turn covers the run's snapshots too.
    Resident { destination: &'static str, name: String, language: String, target: Option<String> },
}

pub(crate) struct Queue {
    /// No line here is empty.
    lines: Mutex<HashMap<Line, VecDeque<Waiter>>>,
    max_programs: usize,
    /// The last of the person's cells that did not succeed in each line: when it ended, its place and how.
    failures: Mutex<HashMap<Line, (Instant, String, Status)>>,
}

struct Waiter {
    id: u64,
    /// Present until its turn has come.
    wake: Option<oneshot::Sender<()>>,
}

impl Queue {
    pub fn new(max_programs: usize) -> Self {
        Self { lines: Mutex::default(), max_programs, failures: Mutex::default() }
    }

    /// Notes how a cell has ended, while it still has its turn.
    pub fn cell_ended(&self, line: Line, place: impl FnOnce() -> String, status: Status) {
        if status != Status::Ok {
            lock(&self.failures).insert(line, (Instant::now(), place(), status));
        }
    }

    /// Refuses a cell if another has failed in its line since it was sent.
    pub fn check_cell(&self, line: &Line, sent: Instant) -> Result<(), NotRun> {
        match lock(&self.failures).get(line).filter(|(ended, ..)| *ended > sent) {
            Some((_, place, status)) => {
                Err(NotRun::AfterFailure { place: place.clone(), status: *status })
            }
            None => Ok(()),
        }
    }

    /// A ticket for the run with this id, which stands in no line yet.
    pub fn ticket(self: &Arc<Self>, id: u64) -> Ticket {
        Ticket { queue: Arc::clone(self), id, line: None }
    }

    /// How many runs have their turn in a line at once.
    fn width(&self, line: &Line) -> usize {
        if *line == Line::Programs { self.max_programs } else { 1 }
    }

    /// Gives what to wait on, unless it is the run's turn at once.
    fn join(&self, line: Line, id: u64) -> Option<oneshot::Receiver<()>> {
        let width = self.width(&line);
        let mut lines = lock(&self.lines);
        let waiters = lines.entry(line).or_default();
        let (wake, woken) = (waiters.len() >= width).then(oneshot::channel).unzip();
        waiters.push_back(Waiter { id, wake });
        woken
    }

    fn leave(&self, line: &Line, id: u64) {
        let mut lines = lock(&self.lines);
        let Some(waiters) = lines.get_mut(line) else { return };
        if let Some(index) = waiters.iter().position(|waiter| waiter.id == id) {
            waiters.remove(index);
        }
        let last_at_front = waiters.get_mut(self.width(line) - 1);
        if let Some(wake) = last_at_front.and_then(|waiter| waiter.wake.take()) {
            // A waiter that has stopped listening is about to leave, and then wakes the next.
            let _ = wake.send(());
        }
        if waiters.is_empty() {
            lines.remove(line);
        }
    }
}

/// One run's place in the queue. Dropping it gives the place up.
pub(crate) struct Ticket {
    queue: Arc<Queue>,
    id: u64,
    line: Option<Line>,
}

impl Ticket {
    /// Moves to the end of a line now. The future resolves at the run's turn, which lasts until the
    /// ticket moves on, leaves or is dropped.
    pub fn join(&mut self, line: Line) -> impl Future<Output = ()> + use<> {
        self.leave();
        let woken = self.queue.join(line.clone(), self.id);
        self.line = Some(line);
        async {
            if let Some(woken) = woken {
                // An error means that the ticket has left the line, so nobody waits for this.
                let _ = woken.await;
            }
        }
    }

    pub fn leave(&mut self) {
        if let Some(line) = self.line.take() {
            self.queue.leave(&line, self.id);
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.leave();
    }
}

#[cfg(test)]
mod tests {
    use std::pin::Pin;
    use std::task::{Context, Waker};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A ticket, and its wait for a turn.
    struct Customer {
        ticket: Ticket,
        waiting: Option<Pin<Box<dyn Future<Output = ()>>>>,
    }

    impl Customer {
        fn new(queue: &Arc<Queue>, id: u64, line: Line) -> Self {
            let mut customer = Self { ticket: queue.ticket(id), waiting: None };
            customer.join(line);
            customer
        }

        fn join(&mut self, line: Line) {
            self.waiting = Some(Box::pin(self.ticket.join(line)));
        }

        fn has_turn(&mut self) -> bool {
            let context = &mut Context::from_waker(Waker::noop());
            self.waiting.take_if(|waiting| waiting.as_mut().poll(context).is_ready());
            self.waiting.is_none()
        }
    }

    fn session(name: &str) -> Line {
        Line::Resident {
            destination: "session",
            name: name.into(),
            language: "sh".into(),
            target: None,
        }
    }

    #[test]
    fn a_run_that_waits_for_its_session_holds_up_no_other_session() {
        let queue = Arc::new(Queue::new(1));
        let mut busy = Customer::new(&queue, 1, session("a"));
        let mut second = Customer::new(&queue, 2, Line::Planning);
        let mut other = Customer::new(&queue, 3, Line::Planning);
        assert_eq!([busy.has_turn(), second.has_turn(), other.has_turn()], [true, true, false]);

        second.join(session("a"));
        assert_eq!([second.has_turn(), other.has_turn()], [false, true]);
        other.join(session("b"));
        assert!(other.has_turn());
        drop(busy);
        assert!(second.has_turn());
    }

    #[test]
    fn a_waiter_that_gives_up_passes_on_no_turn() {
        let queue = Arc::new(Queue::new(1));
        let [first, second, mut third] =
            [1, 2, 3].map(|id| Customer::new(&queue, id, session("a")));
        drop(second);
        assert!(!third.has_turn());
        drop(first);
        assert!(third.has_turn());
        drop(third);
        assert!(lock(&queue.lines).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Each move sends one of eight runs to the end of one of four lines.
        #[test]
        fn exactly_the_first_in_each_line_have_their_turn(
            moves in prop::collection::vec((0..8_usize, 0..4_usize), 1..60),
        ) {
            let lines = [(Line::Planning, 1), (Line::Programs, 3), (session("a"), 1), (session("b"), 1)];
            let queue = Arc::new(Queue::new(3));
            let new = |id| Customer { ticket: queue.ticket(id), waiting: None };
            let mut customers: Vec<_> = (0..8).map(new).collect();
            let mut expected: [Vec<usize>; 4] = Default::default();
            for (mover, to) in moves {
                customers[mover].join(lines[to].0.clone());
                expected.iter_mut().for_each(|line| line.retain(|run| *run != mover));
                expected[to].push(mover);
                for (line, (_, width)) in expected.iter().zip(&lines) {
                    for (place, run) in line.iter().enumerate() {
                        prop_assert_eq!(customers[*run].has_turn(), place < *width);
                    }
                }
            }
        }
    }
}
