//! The signals that this process gets.

use runcode_engine::Signal;
use tokio::sync::mpsc;

/// The signals that end a server.
pub const ENDING: [&str; 3] = ["SIGINT", "SIGTERM", "SIGHUP"];

pub struct Signals(mpsc::Receiver<Signal>);

impl Signals {
    /// From now on these no longer have their usual effect.
    pub fn catch(names: &[&str]) -> Self {
        let (sender, receiver) = mpsc::channel(16);
        for signal in names.iter().flat_map(|name| Signal::named(name)) {
            listen(signal, sender.clone());
        }
        Self(receiver)
    }

    pub async fn next(&mut self) -> Signal {
        match self.0.recv().await {
            Some(signal) => signal,
            None => std::future::pending().await,
        }
    }
}

/// The exit status of something that this signal ended.
pub fn exit_status(signal: Signal) -> u8 {
    128 + signal.number() as u8
}

#[cfg(unix)]
fn listen(signal: Signal, sender: mpsc::Sender<Signal>) {
    use tokio::signal::unix::SignalKind;

    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads.
    let action = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal.number(), std::ptr::null(), &raw mut action);
        action
    };
    // That is how `nohup` works.
    if signal.number() == libc::SIGHUP && action.sa_sigaction == libc::SIG_IGN {
        return;
    }
    if let Ok(mut stream) = tokio::signal::unix::signal(SignalKind::from_raw(signal.number())) {
        tokio::spawn(async move {
            while stream.recv().await.is_some() && sender.send(signal).await.is_ok() {}
        });
    }
}

#[cfg(not(unix))]
fn listen(signal: Signal, sender: mpsc::Sender<Signal>) {
    if signal == Signal::INTERRUPT {
        tokio::spawn(async move {
            while tokio::signal::ctrl_c().await.is_ok() && sender.send(signal).await.is_ok() {}
        });
    }
}
