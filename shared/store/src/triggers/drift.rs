//! Turns what a scheduled audit found into alerts.

use mnemose_domain::{
    alert::{Sender, Signal},
    command::Command,
    source::Source,
};

use crate::{
    Services, Statement, incidents,
    servers::{Finding, Status},
};

/// A server that could not be audited says nothing of its drift.
pub(crate) fn raise_drift(services: &Services, command: &Command, findings: &[Finding]) -> Vec<Statement> {
    let Some(Source::Schedule { name: schedule }) =
        command.request.source.as_ref().filter(|_| command.request.audit)
    else {
        return Vec::new();
    };
    let signals = findings.iter().flat_map(|Finding { server, status, cause, .. }| {
        let signal = |name: &str, is_firing: bool| {
            let labels = [
                ("alertname", name),
                ("schedule", schedule),
                ("operation", &command.request.operation),
                ("server", server),
            ];
            let summary =
                cause.clone().unwrap_or_else(|| format!("command {} shows what would change", command.id));
            let labels = labels.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
            Signal::new(Sender::Audit, labels, [("summary".into(), summary)].into(), is_firing)
        };
        let is_known = *status != Status::Unknown;
        is_known
            .then(|| signal("Drift", *status == Status::Drifted))
            .into_iter()
            .chain([signal("AuditFailed", !is_known)])
    });
    incidents::note(services, command.tenant, &signals.collect::<Vec<_>>()).into()
}
