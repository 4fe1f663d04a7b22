//! The tools that follow a command.

use mnemose_domain::{
    lifecycle::State,
    receipt::Receipt,
    record::{UNREADABLE, sentence},
    source::Source,
};
use mnemose_store::{
    Refusal,
    commands::{self, Filter, Record},
    record::{self, Entry, Order},
};
use serde_json::{Value, json};

use super::{Toolbox, arguments::Arguments, fit::fit, page, view, waiting};

const MAX_STORY_BYTES: usize = 16 * 1024;

pub(super) async fn list(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Value, Refusal> {
    let filter = Filter {
        operation: arguments.optional("operation")?,
        target: arguments.optional("target")?,
        states: arguments.optional::<State>("state")?.into_iter().collect(),
        ..Filter::default()
    };
    let found = commands::search(
        &*tools.services.db,
        &tools.by,
        filter,
        &page::paging(arguments)?,
        commands::Extent::Brief,
    )
    .await?;
    Ok(page::show("commands", found, |record| view::in_brief(&record.command)))
}

pub(super) async fn get(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Value, Refusal> {
    Ok(view::in_full(tools, &find(tools, arguments).await?).await)
}

pub(super) async fn wait(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Value, Refusal> {
    let seconds = arguments.count("seconds", waiting::MAX_SECONDS, waiting::MAX_SECONDS)?;
    let record = find(tools, arguments).await?;
    let is_held = |record: &Record| record.command.progress.state == State::AwaitingApproval;
    let was_held = is_held(&record);
    let record = waiting::until(tools, record, seconds, |record| is_held(record) && !was_held).await;
    Ok(view::in_full(tools, &record).await)
}

pub(super) async fn record(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Value, Refusal> {
    let (Toolbox { services, by }, paging) = (tools, page::paging(arguments)?);
    let id = find(tools, arguments).await?.command.id;
    let filter = record::Filter { command: Some(id), ..record::Filter::default() };
    let receipts = record::search(&*services.db, by.tenant, filter, Order::OldestFirst, &paging).await?;
    let mut answer = page::show("receipts", receipts, describe_receipt);
    answer["story"] = fit(record::story(services, by.tenant, id).await?.into(), MAX_STORY_BYTES);
    Ok(answer)
}

pub(super) async fn cancel(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Value, Refusal> {
    let reason = arguments.prose("reason")?;
    let command = find(tools, arguments).await?.command;
    // What a person asked for themselves is not a model's to withdraw, even with that person's token.
    if command.requester.id != tools.by.id || !matches!(command.request.source, Some(Source::Mcp)) {
        return Err(Refusal::Forbidden(
            "you may cancel only the commands that you requested over MCP".into(),
        ));
    }
    let record = commands::cancel(tools.services, &tools.by, command.id, Some(reason)).await?;
    Ok(view::in_full(tools, &record).await)
}

async fn find(tools: &Toolbox<'_>, arguments: &Arguments<'_>) -> Result<Record, Refusal> {
    commands::find(&*tools.services.db, &tools.by, arguments.required("id")?).await
}

fn describe_receipt(Entry { number, at, kind, body, .. }: Entry) -> Value {
    let receipt = Receipt::read(&body);
    json!({
        "number": number,
        "at": at,
        "kind": kind,
        "summary": receipt.as_ref().map_or_else(|| UNREADABLE.into(), sentence),
        "actor": receipt.as_ref().and_then(|receipt| Some(&receipt.actor.as_ref()?.name)),
        "state": receipt.as_ref().and_then(|receipt| receipt.state),
        "evidence": receipt.as_ref().and_then(|receipt| receipt.evidence.as_ref()),
    })
}
