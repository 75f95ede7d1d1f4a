//! MCP's lines on the standard streams.
//!
//! rmcp drops a line that is not JSON without a word, and its sender would wait for ever. So each
//! line is checked here first.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH as LINE_LIMIT};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

pub struct Stdio {
    checked: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    refusals: mpsc::Receiver<ServerJsonRpcMessage>,
    refusing: Option<JoinHandle<io::Result<()>>>,
}

/// The transport, and a future that feeds it until the input ends.
pub fn open() -> (Stdio, impl Future<Output = io::Result<()>>) {
    let (reader, mut writer) = tokio::io::duplex(64 << 10);
    let (refuse, refusals) = mpsc::channel(1);
    let feed = async move {
        let (mut input, mut skipping) = (BufReader::new(tokio::io::stdin()), false);
        loop {
            let mut line = Vec::new();
            if (&mut input).take(LINE_LIMIT as u64).read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            let is_cut = line.len() == LINE_LIMIT && !line.ends_with(b"\n");
            if std::mem::replace(&mut skipping, is_cut) || line.trim_ascii().is_empty() {
                continue;
            }
            match refusal(&line, is_cut) {
                Some(refusal) => drop(refuse.send(refusal).await),
                None => writer.write_all(&line).await?,
            }
        }
    };
    let checked = AsyncRwTransport::new(reader, tokio::io::stdout());
    (Stdio { checked, refusals, refusing: None }, feed)
}

fn refusal(line: &[u8], is_cut: bool) -> Option<ServerJsonRpcMessage> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let error = if is_cut {
        let problem = format!("the line is too long: the limit is {LINE_LIMIT} bytes");
        ErrorData::invalid_request(problem, None)
    } else {
        let error = serde_json::from_slice::<serde_json::Value>(line).err()?;
        ErrorData::parse_error(format!("the line is not valid JSON: {error}"), None)
    };
    Some(ServerJsonRpcMessage::error(error, runcode_messages::find_id(line)))
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.checked.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            // As a task, it is finished even if this wait is called off.
            if let Some(refusing) = &mut self.refusing {
                drop(refusing.await);
            }
            self.refusing = None;
            let refusal = tokio::select! {
                biased;
                Some(refusal) = self.refusals.recv() => refusal,
                message = self.checked.receive() => return message,
            };
            self.refusing = Some(tokio::spawn(self.checked.send(refusal)));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.checked.close().await
    }
}
