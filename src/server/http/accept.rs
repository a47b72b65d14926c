//! The accept loop. axum's own sets no timer and caps no connections.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use futures_util::{FutureExt, TryFutureExt};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::gate::{ConnectionInfo, Gate};
use super::watched::Watched;
use super::{respond, router};
use crate::config::Timeouts;
use crate::server::capacity::{Connection, Phase, Places};
use crate::server::node::Node;

/// Connections beyond the limit, which may take a place or be told that there is none. Any beyond these wait in the kernel's backlog.
const SURPLUS_CONNECTIONS: usize = 256;
/// The most that a request's head may take, and that is read or written at once.
const BUFFER_BYTES: usize = 256 * 1024;

/// Serves until the node drains. The requests under way then finish as its tasks.
pub async fn serve(listener: TcpListener, node: Arc<Node>) {
    let router = router::router(Gate::new(node.clone()));
    let most = node.config.capacity.connections;
    let (places, sockets) = (Places::new(most), Arc::new(Semaphore::new(most as usize + SURPLUS_CONNECTIONS)));
    let accept = async {
        while let Ok(socket) = sockets.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    let connection = places.open();
                    let from = ConnectionInfo { peer: peer.ip(), connection: connection.clone() };
                    let conversation = AssertUnwindSafe(converse(node.clone(), router.clone(), stream, from));
                    node.tasks.spawn(async move {
                        // Even a handler's panic must give the place back.
                        let _ = conversation.catch_unwind().await;
                        connection.close();
                        drop(socket);
                    });
                }
                Err(error) => {
                    // Usually a lack of descriptors, which time may mend.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    node.draining.run_until_cancelled(accept).await;
}

async fn converse(node: Arc<Node>, router: Router, stream: TcpStream, from: ConnectionInfo) {
    let (timeouts, connection) = (node.config.timeouts, from.connection.clone());
    let _ = stream.set_nodelay(true);
    give_up_unread_answers(&stream, timeouts.download);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        // A client may send its next request before the last answer has left.
        connection.advance(&[Phase::Head, Phase::Flushing, Phase::Idle], Phase::Handling);
        request.extensions_mut().insert(from.clone());
        let connection = connection.clone();
        router.call(request).map_ok(move |response| answering(response, connection, timeouts.download))
    });
    let stream = TokioIo::new(Watched { stream, connection: connection.clone() });
    // hyper's one timer would be for a slow head and an idle connection alike.
    let mut builder = http1::Builder::new();
    let exchange = builder.header_read_timeout(None).max_buf_size(BUFFER_BYTES).serve_connection(stream, service);
    let mut exchange = pin!(exchange);
    if node.draining.run_until_cancelled(until_overdue(exchange.as_mut(), &connection, &timeouts)).await.is_none() {
        exchange.as_mut().graceful_shutdown();
        node.stopping.run_until_cancelled(until_overdue(exchange, &connection, &timeouts)).await;
    }
}

fn answering(mut response: Response, connection: Arc<Connection>, time: Duration) -> Response {
    struct Answering(Arc<Connection>);
    impl Drop for Answering {
        fn drop(&mut self) {
            self.0.advance(&[Phase::Answering], Phase::Flushing);
        }
    }
    connection.advance(&[Phase::Handling], Phase::Answering);
    if !connection.has_place() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    respond::holding(response, Answering(connection), time)
}

/// Runs the exchange until it ends, or until the connection's deadline. A client that goes away is no fault of ours,
/// so its error is dropped.
async fn until_overdue(mut exchange: Pin<&mut impl Future>, connection: &Connection, timeouts: &Timeouts) {
    let mut timer = pin!(tokio::time::sleep(timeouts.header));
    // Each phase begins while the exchange is polled, so the deadline is looked up afterwards.
    poll_fn(|cx| {
        if exchange.as_mut().poll(cx).is_ready() {
            return Poll::Ready(());
        }
        let Some(deadline) = connection.deadline(timeouts, cx.waker()) else { return Poll::Pending };
        if timer.deadline() != deadline.into() {
            timer.as_mut().reset(deadline.into());
        }
        timer.as_mut().poll(cx)
    })
    .await;
}

/// hyper has no timer for writing, so a client that stops reading would keep its place and its result for ever.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn give_up_unread_answers(stream: &TcpStream, timeout: Duration) {
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(stream, timeout.as_millis().min(i32::MAX as u128) as u32);
}
