use std::process::ExitCode;

use miette::Result;
use mnemose_domain::lifecycle::State;
use serde_json::json;

use super::run::Request;
use crate::api::ClientArguments;
use crate::fleet::{self, Reading, Status};
use crate::gate::Until;
use crate::output::{print, print_json, servers};

const DRIFTED: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    client: ClientArguments,
}

pub async fn run(Arguments { request, client }: Arguments) -> Result<ExitCode> {
    let (mut api, command) = request.send(&client, ("audit", true)).await?;
    let command = command.follow(&api, Until::Final).await?.with_forecast(&mut api).await?;
    let fleet = fleet::servers(&mut api).await?;
    let reading = |name: &str| {
        let server = fleet.iter().find(|server| server.name == name)?;
        server.readings.iter().find(|reading| reading.command_id == command.id)
    };
    let names = command.execution.iter().flat_map(|execution| &execution.servers);
    let findings: Vec<_> = names.map(|name| (name.as_str(), reading(name))).collect();
    let status = status_of(command.state, &findings);

    if client.json {
        let mut document = json!(command);
        document["status"] = json!(status);
        document["readings"] = findings.iter().map(|(name, reading)| (*name, json!(reading))).collect();
        print_json(&document);
    } else {
        command.report(false);
        print(format_args!("\n{}", servers::audit(&findings)));
    }
    Ok(match status {
        Status::InSync => ExitCode::SUCCESS,
        Status::Drifted => DRIFTED.into(),
        Status::Read | Status::Unknown => ExitCode::FAILURE,
    })
}

/// Only a word from every server is an answer.
fn status_of(state: State, findings: &[(&str, Option<&Reading>)]) -> Status {
    let number = |status| {
        findings.iter().filter(|(_, reading)| reading.is_some_and(|reading| reading.status == status)).count()
    };
    match (number(Status::InSync), number(Status::Drifted)) {
        (in_sync, drifted) if findings.is_empty() || in_sync + drifted < findings.len() => Status::Unknown,
        (_, 0) if state == State::Previewed => Status::InSync,
        (_, 0) => Status::Unknown,
        _ => Status::Drifted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fleet_is_in_sync_only_if_every_server_was_seen_to_be() {
        let status = |state, statuses: &[Option<Status>]| {
            let reading = |status| Reading {
                operation: "site".into(),
                status,
                observed_at: Default::default(),
                command_id: "c1".into(),
                data: json!({}),
                cause: None,
            };
            let readings: Vec<_> = statuses.iter().map(|status| status.map(reading)).collect();
            status_of(state, &readings.iter().map(|reading| ("web", reading.as_ref())).collect::<Vec<_>>())
        };
        let [in_sync, drifted, unknown] = [Status::InSync, Status::Drifted, Status::Unknown].map(Some);
        assert_eq!(status(State::Previewed, &[in_sync, in_sync]), Status::InSync);
        assert_eq!(status(State::Previewed, &[in_sync, drifted]), Status::Drifted);
        for statuses in [&[][..], &[in_sync, None], &[drifted, unknown]] {
            assert_eq!(status(State::Previewed, statuses), Status::Unknown);
        }
        assert_eq!(status(State::Refused, &[in_sync]), Status::Unknown);
    }
}
