//! A connection's stream, watched for what hyper does not tell: when a request starts, and when its answer has left.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::server::capacity::{Connection, Phase};

/// hyper's buffer grows to fit the largest read. A refused upload that is only being dropped must not grow it.
const SMALL_READ: usize = 16 * 1024;

pub struct Watched {
    pub stream: TcpStream,
    pub connection: Arc<Connection>,
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.connection.is_claimed() {
            ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        } else {
            let mut small = ReadBuf::new(buffer.initialize_unfilled_to(SMALL_READ.min(buffer.remaining())));
            ready!(Pin::new(&mut self.stream).poll_read(cx, &mut small))?;
            let read = small.filled().len();
            buffer.advance(read);
        }
        self.connection.advance(&[Phase::Idle], Phase::Head);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Watched {
    /// hyper asks for this once its own buffer is empty.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.connection.advance(&[Phase::Flushing], Phase::Idle);
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, pieces)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
