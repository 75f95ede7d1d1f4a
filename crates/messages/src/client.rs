//! A connection to a server.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpStream, ToSocketAddrs};

use crate::{ErrorCode, Id, Invalid, LINE_LIMIT, Line, Lines, Message, Reply, Request};

/// Why a connection is of no more use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It failed, or the server closed it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The server did not take the token.
    #[error("{0}")]
    Unauthorized(String),
    /// The server sent something that is not a message.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// A connection. Its runs go on side by side, and dropping it cancels them.
pub struct Client {
    lines: Lines<OwnedReadHalf>,
    writer: OwnedWriteHalf,
    sent: u64,
}

impl Client {
    /// Connects and sends the token. If that is wrong, the first [`Self::receive`] says so.
    pub async fn connect(address: impl ToSocketAddrs, token: &str) -> Result<Self, Error> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (reader, writer) = stream.into_split();
        let mut client = Self { lines: Lines::new(reader), writer, sent: 0 };
        client.send(Request::Auth { token: token.into() }).await?;
        Ok(client)
    }

    /// Sends a request, and gives the id that its replies will have.
    pub async fn send(&mut self, body: Request) -> Result<Id, Error> {
        self.sent += 1;
        let message = Message { id: Id::Text(self.sent.to_string()), body };
        self.writer.write_all(&message.encode()).await?;
        Ok(message.id)
    }

    /// Waits for the next reply, about any run. Cancelling it loses none.
    pub async fn receive(&mut self) -> Result<Message<Reply>, Error> {
        let message = match self.lines.next(LINE_LIMIT).await? {
            Some(Line::Whole(line)) => Message::<Reply>::decode(&line)?,
            Some(Line::TooLong(_)) => Err(io::Error::other("the server sent too long a line"))?,
            None => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server has gone"))?,
        };
        match message.body {
            Reply::Error { code: ErrorCode::Unauthorized, message } => {
                Err(Error::Unauthorized(message))
            }
            _ => Ok(message),
        }
    }
}
