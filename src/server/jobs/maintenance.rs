//! What every server does now and then. A store that is away is logged where it is met, and tried again next time.

use std::sync::Arc;
use std::time::Duration;

use crate::server::node::Node;

const EXPIRY_INTERVAL: Duration = Duration::from_secs(1);
/// Finding orphans lists every blob.
const ORPHAN_INTERVAL: Duration = Duration::from_secs(3600);

pub async fn run_maintenance(node: Arc<Node>) {
    let Node { store, config, shares, .. } = &*node;
    let expiry = async {
        loop {
            node.workers.current().dismiss_idle_spares();
            if let Ok(several) = store.has_several_projects().await {
                shares.set_several_projects(several);
                let _ = store.sweep_expired(config.timeouts.upload).await;
            }
            tokio::time::sleep(EXPIRY_INTERVAL).await;
        }
    };
    let orphans = async {
        loop {
            let _ = store.sweep_orphans(None).await;
            tokio::time::sleep(ORPHAN_INTERVAL).await;
        }
    };
    node.draining.run_until_cancelled(futures_util::future::join3(expiry, orphans, store.listen())).await;
}
