//! A client of Neovim's msgpack RPC.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use rmpv::Value;
use tokio::sync::oneshot;

const REQUEST: u64 = 0;
const RESPONSE: u64 = 1;
const NOTIFICATION: u64 = 2;

/// The requests that wait for their response, until the connection ends.
type Waiting = Mutex<Option<HashMap<u64, oneshot::Sender<Result<Value, String>>>>>;
type Halves = (Box<dyn Read + Send>, Box<dyn Write + Send>);

pub struct Rpc {
    /// Whoever sends much waits for the response first, which bounds this queue.
    outgoing: mpsc::Sender<Value>,
    waiting: Arc<Waiting>,
    last_id: AtomicU64,
}

impl Rpc {
    /// Blocks until it is connected. `on_notification` is dropped when the connection ends.
    pub fn connect(
        address: &str,
        mut on_notification: impl FnMut(&str, Vec<Value>) + Send + 'static,
    ) -> io::Result<Self> {
        let (reader, mut writer) = open(address)?;
        let (outgoing, queue) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            queue.iter().try_for_each(|message| {
                let mut bytes = Vec::new();
                rmpv::encode::write_value(&mut bytes, &message)?;
                writer.write_all(&bytes)
            })
        })?;
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let rpc = Self { outgoing, waiting: Arc::clone(&waiting), last_id: AtomicU64::new(0) };
        std::thread::Builder::new().spawn(move || {
            let mut reader = BufReader::with_capacity(64 << 10, reader);
            while let Ok(Value::Array(mut message)) = rmpv::decode::read_value(&mut reader) {
                let last = message.pop().unwrap_or(Value::Nil);
                match (&message[..], last) {
                    ([kind, id, error], value) if kind.as_u64() == Some(RESPONSE) => {
                        let error = error[1].as_str().map(str::to_owned);
                        respond(&waiting, id, error.map_or(Ok(value), Err));
                    }
                    ([kind, name], Value::Array(data)) if kind.as_u64() == Some(NOTIFICATION) => {
                        on_notification(name.as_str().unwrap_or_default(), data);
                    }
                    _ => {}
                }
            }
            drop(waiting.lock().map(|mut waiting| waiting.take()));
        })?;
        Ok(rpc)
    }

    /// Sends a request at once. The answer is dropped if the connection ends first.
    pub fn request(
        &self,
        method: &str,
        arguments: Vec<Value>,
    ) -> oneshot::Receiver<Result<Value, String>> {
        // Neovim takes ids of 32 bits.
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) % u64::from(u32::MAX);
        let (answer, answered) = oneshot::channel();
        if let Ok(Some(waiting)) = self.waiting.lock().as_deref_mut() {
            waiting.insert(id, answer);
            let message = vec![REQUEST.into(), id.into(), method.into(), arguments.into()];
            drop(self.outgoing.send(Value::Array(message)));
        }
        answered
    }
}

fn respond(waiting: &Waiting, id: &Value, response: Result<Value, String>) -> Option<()> {
    let answer = waiting.lock().ok()?.as_mut()?.remove(&id.as_u64()?)?;
    answer.send(response).ok()
}

fn open(address: &str) -> io::Result<Halves> {
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if has_port && !address.contains(['/', '\\']) {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        return Ok((Box::new(stream.try_clone()?), Box::new(stream)));
    }
    #[cfg(unix)]
    return std::os::unix::net::UnixStream::connect(address)
        .and_then(|stream| Ok((Box::new(stream.try_clone()?) as _, Box::new(stream) as _)));
    #[cfg(not(unix))]
    Err(io::Error::other("on this system the editor must listen on TCP, at 127.0.0.1:PORT"))
}
