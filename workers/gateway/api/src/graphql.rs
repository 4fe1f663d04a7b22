//! `/graphql`: finds out who sent a request, and answers it.
//!
//! A credential is checked against the database on every request. So that this costs no round trip of
//! its own, the operation starts at once, as whomever the credential stood for last time, and its first
//! reads go in the same batch as the check. All else that it would do is [held](Hold), and so is its
//! answer, until the check finds the very same caller. If the check does not, that start is dropped.

use std::{future::ready, pin::pin};

use futures::future::{Either, select};
use mnemose_domain::principal::Caller;

use crate::{
    Request, Response,
    admission::{Arrival, Turned},
    call::Call,
    cors,
    error::{Code, bad_input},
    gather::Gatherer,
    hold::Hold,
    operation::Operation,
    reply::{MediaType, Reply},
};

pub(crate) async fn answer(mut call: Call, http: &Request) -> Response {
    let media_type = MediaType::accepted_by(http);
    let gatherer = Gatherer::fit(&mut call.services.db);
    let outcome = gatherer.drive(admit_and_run(&mut call, http, media_type)).await;
    let origin = match outcome {
        Err(Turned::Throttled(_)) => cors::Origin::as_last_read(http),
        _ => cors::Origin::of(&call, http).await,
    };
    let reply = match outcome {
        Err(Turned::Throttled(throttled)) => throttled.into(),
        Err(Turned::Outdated(cause)) => Reply::refusal(400, Code::ClientTooOld.error(cause)),
        Err(Turned::Denied(error)) => Reply::denial(error),
        Ok(_) if http.method == "OPTIONS" => match origin.preflight() {
            Ok(response) => return origin.mark(response),
            Err(error) => Reply::refusal(403, error),
        },
        Ok(reply) => reply,
    };
    let mut response = reply.send(&call, media_type.unwrap_or(MediaType::Json));
    response.headers.extend(call.take_cookie().map(|cookie| ("set-cookie", cookie)));
    origin.mark(response)
}

async fn admit_and_run(
    call: &mut Call,
    http: &Request,
    media_type: Option<MediaType>,
) -> Result<Reply, Turned> {
    let arrival = Arrival::of(call, http)?;
    let operation = match media_type {
        Some(_) => Operation::of(http),
        None => Err(Reply::refusal(
            406,
            bad_input("accept application/graphql-response+json or application/json"),
        )),
    };

    let early_reply;
    (call.caller, early_reply) = match (arrival.likely_caller(), &operation) {
        (Some(guess), Ok(operation)) => {
            let (hold, services) = Hold::on(&call.services);
            let run = operation.run(Call { services, caller: guess.clone(), ..call.clone() });
            run_early(run, arrival.admit(call, http), &guess, hold).await?
        }
        _ => (arrival.admit(call, http).await?, None),
    };
    Ok(match (early_reply, operation) {
        (Some(reply), _) | (None, Err(reply)) => reply,
        (None, Ok(operation)) => operation.run(call.clone()).await,
    })
}

/// Gives the caller that `check` finds, and the reply of `run` if that is the one who was guessed.
async fn run_early(
    run: impl Future<Output = Reply>,
    check: impl Future<Output = Result<Caller, Turned>>,
    guess: &Caller,
    hold: Hold,
) -> Result<(Caller, Option<Reply>), Turned> {
    let (check, run) = (pin!(check), pin!(run));
    let (caller, rest_of_run) = match select(check, run).await {
        Either::Left((caller, unfinished)) => (caller?, Either::Left(unfinished)),
        Either::Right((reply, check)) => (check.await?, Either::Right(ready(reply))),
    };
    if caller != *guess {
        return Ok((caller, None));
    }
    hold.release();
    Ok((caller, Some(rest_of_run.await)))
}
