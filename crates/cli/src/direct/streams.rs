//! Copying our streams, which may block, on threads of their own.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use runcode_engine::{Chunk, Stream};

use crate::executor::Control;

const READ_SIZE: usize = 128 << 10;
/// The pause before a stream that somebody else made non-blocking is tried again.
const RETRY: Duration = Duration::from_millis(2);

fn blocking<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(RETRY),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Gives the program all that `source` has, as fast as it takes it.
pub fn copy_input(mut source: impl Read + Send + 'static, control: Arc<dyn Control>) {
    let runtime = tokio::runtime::Handle::current();
    tokio::task::spawn_blocking(move || {
        let mut buffer = vec![0; READ_SIZE];
        loop {
            let size = blocking(|| source.read(&mut buffer)).unwrap_or(0);
            let (bytes, control) =
                ((size > 0).then(|| buffer[..size].to_vec()), Arc::clone(&control));
            // As a task, it simply ends if the runtime does.
            let written = runtime.spawn(async move { control.write(bytes).await });
            if !matches!(runtime.block_on(written), Ok(Ok(()))) || size == 0 {
                return;
            }
        }
    });
}

/// Writes each chunk to its own stream. A stream that fails does not hold up the other.
pub fn write_output(chunks: &[Chunk]) -> io::Result<()> {
    let written = chunks.iter().map(|chunk| write(chunk.stream, &chunk.bytes));
    written.fold(Ok(()), Result::and)
}

pub fn write(stream: Stream, mut bytes: &[u8]) -> io::Result<()> {
    let (mut out, mut err) = (io::stdout(), io::stderr());
    let sink: &mut dyn Write = if stream == Stream::Stdout { &mut out } else { &mut err };
    while !bytes.is_empty() {
        match blocking(|| sink.write(bytes))? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            size => bytes = &bytes[size..],
        }
    }
    blocking(|| sink.flush())
}
