use miette::{IntoDiagnostic, Result, miette};
use tokio::signal::unix::{SignalKind, signal};

/// Listens from now on, and completes when the user or the system asks this process to stop.
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).into_diagnostic();
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Drops `work` on a request to stop, which ends its child processes and removes its temporary files.
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        () = stop_requested()? => Err(miette!(help = "run the same command again to carry on", "interrupted")),
        outcome = work => outcome,
    }
}
