//! The accept loop. axum's own sets no timer and caps no connections.

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::{Service, router};

const MAX_CONNECTIONS: usize = 512;
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);

/// Serves until `stop` completes, then lets the requests under way finish.
pub async fn serve(listener: TcpListener, service: Service, stop: impl Future<Output = ()>) {
    let grace = service.config.limits.time();
    let patience = service.config.upload_timeout;
    let router = router(Arc::new(service));
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let connections = GracefulShutdown::new();
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Usually a lack of descriptors, which time may mend.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            give_up_unread_answers(&stream, patience);
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
            let connection = connections.watch(connection);
            tokio::spawn(async move {
                // A client that goes away is no fault of ours.
                let _ = connection.await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    let _ = tokio::time::timeout(grace, connections.shutdown()).await;
}

/// hyper has no timer for writing, so a client that stops reading would keep its place and its result for ever.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn give_up_unread_answers(stream: &TcpStream, patience: Duration) {
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(stream, patience.as_millis().min(i32::MAX as u128) as u32);
}
