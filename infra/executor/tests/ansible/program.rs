//! Takes the repository and the state folder as arguments, and supervises if it has none.

use std::env;
use std::error::Error;
use std::process::ExitCode;

use mnemose_executor::supervisor::{Supervisor, supervise};
use mnemose_executor::{Settings, Source, serve};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let [_, repository, state_dir] = &env::args().collect::<Vec<_>>()[..] else { return Ok(supervise()) };
    let settings = Settings {
        gateway: env::var("MNEMOSE_URL")?.parse()?,
        token: env::var("MNEMOSE_TOKEN")?.parse()?,
        source: Source::parse(repository),
        state_dir: state_dir.into(),
        jobs: 2,
        supervisor: Supervisor::this_program(&[])?,
        note: |line| eprintln!("{line}"),
    };
    serve(settings).await?;
    Ok(ExitCode::SUCCESS)
}
