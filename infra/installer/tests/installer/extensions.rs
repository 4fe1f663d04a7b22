//! Extensions beside the core, with two providers whose clouds are held in memory.

use mnemose_installer::report::{ExtensionStatus, Report, Status};
use mnemose_installer::state::{Passphrase, State};
use mnemose_providers::fields;

use self::ExtensionStatus::{Active, Disabled, Fail};
use crate::account::{Channel, Cloud, Fault};
use crate::every_step::assert_same;
use crate::operator::Operator;
use crate::providers::{Fake, SECRET};
use crate::refusal::{assert_says, refusal};

const BOTH: &[(&str, &str)] =
    &[("enableRed", "true"), ("redProject", "r1"), ("enableBlue", "true"), ("blueProject", "b1")];

impl Operator {
    fn with_providers() -> Self {
        let mut operator = Self::new(Cloud::shared(1));
        operator.providers = Fake::pair();
        operator
    }

    async fn extended() -> Self {
        let mut operator = Self::with_providers();
        assert_eq!(statuses(&operator.install_with(BOTH).await), [Active, Active]);
        operator
    }

    fn ask(&mut self, settings: &[(&str, &str)]) {
        self.requested.extensions =
            settings.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    }

    async fn install_with(&mut self, settings: &[(&str, &str)]) -> Report {
        self.ask(settings);
        let report = self.install_with_report().await.unwrap();
        self.ask(&[]);
        report
    }

    fn rows(&self, sql: &str) -> Vec<String> {
        self.wire.cloud().column(&format!("mnemose-{}", self.environment), sql)
    }

    fn delegations(&self) -> Vec<String> {
        self.rows("SELECT project_id || ' as ' || act_as FROM cloud_projects ORDER BY 1")
    }

    fn roles(&self) -> Vec<bool> {
        self.providers.iter().map(Fake::has_role).collect()
    }

    fn calls(&self) -> Vec<usize> {
        self.providers.iter().map(|fake| fake.cloud.borrow().calls).collect()
    }

    fn refuse(&self, call: Option<&'static str>) {
        self.providers[0].cloud.borrow_mut().refuses = call;
    }

    async fn planned(&self) -> Vec<String> {
        let changes = self.plan().await.unwrap().changes;
        changes.iter().map(|change| format!("{:?} {}", change.action, change.address)).collect()
    }
}

fn statuses(report: &Report) -> Vec<ExtensionStatus> {
    report.extensions.iter().map(|extension| extension.status).collect()
}

#[tokio::test(start_paused = true)]
async fn one_that_is_off_gets_no_call() {
    let mut operator = Operator::with_providers();
    let report = operator.install_with(&[("enableRed", "false"), ("blueProject", "b1")]).await;
    assert_eq!((report.status, statuses(&report)), (Status::Pass, vec![Disabled, Disabled]));
    assert_eq!(operator.state().await.extensions.key, None);
    operator.destroy(false).await.unwrap();
    assert_eq!(operator.calls(), [0, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_second_install_remembers_them_and_writes_nothing() {
    let operator = Operator::extended().await;
    let (report, calls) = operator.wire.watch(None, operator.install_with_report()).await;
    let report = report.unwrap().unwrap();
    assert_eq!(calls.iter().find(|call| call.is_write), None);
    assert_eq!((report.changes, statuses(&report)), (0, vec![Active, Active]));
    assert_eq!(report.extensions[0].resources["role"], "role/red");
    assert_eq!(operator.delegations(), ["b1 as role/blue", "r1 as role/red"]);

    assert_eq!(operator.note("red", "secret").await.unwrap(), SECRET);
    assert!(!serde_json::json!(operator.state().await).to_string().contains(SECRET));
}

#[tokio::test(start_paused = true)]
async fn drift_is_planned_and_repaired_but_a_disabled_artifact_stays_so() {
    let mut operator = Operator::extended().await;
    operator.providers[0].cloud.borrow_mut().role = Some(fields([("issuer", &"https://other.example.com")]));
    operator.rows("UPDATE cloud_projects SET act_as = 'role/admin' WHERE provider = 'red'");
    operator.rows("DELETE FROM cloud_projects WHERE provider = 'blue'");
    operator.rows("UPDATE artifacts SET status = 'disabled' WHERE key = 'red'");
    let expected = ["Update role red", "Update registration of red", "Create registration of blue"];
    assert_eq!(operator.planned().await, expected);

    assert_eq!(operator.install_with(&[]).await.changes, 3);
    operator.assert_settled_on(&operator.release).await;
    assert_eq!(operator.delegations(), ["b1 as role/blue", "r1 as role/red"]);
    assert_eq!(operator.rows("SELECT status FROM artifacts WHERE key = 'red'"), ["disabled"]);
}

#[tokio::test(start_paused = true)]
async fn one_that_fails_leaves_the_core_and_the_other_working() {
    for call in ["plan", "apply"] {
        let mut operator = Operator::with_providers();
        operator.refuse(Some(call));
        let report = operator.install_with(BOTH).await;
        assert_eq!((report.status, statuses(&report)), (Status::Fail, vec![Fail, Active]));
        assert_eq!(report.error.unwrap(), format!("extension red: {call} is denied (grant it)"));
        assert_eq!(operator.delegations(), ["b1 as role/blue"]);

        operator.refuse(None);
        assert_eq!(operator.planned().await, ["Create role red", "Create registration of red"]);
        assert_eq!(operator.install_with(&[]).await.status, Status::Pass);
        operator.assert_settled_on(&operator.release).await;
    }
}

#[tokio::test(start_paused = true)]
async fn bad_settings_stop_the_run_before_any_change() {
    let mut operator = Operator::with_providers();
    operator.ask(&[("enableRed", "true"), ("enableBlue", "true")]);
    operator.requested.forgotten = vec!["blue".into(), "green".into()];
    let expected = ["red: it needs a project", "both forget the extension blue", "no extension \"green\""];
    assert_says(&refusal(&operator, operator.install()).await, &expected);
}

#[tokio::test(start_paused = true)]
async fn switching_off_uses_the_settings_that_it_was_installed_with() {
    let mut operator = Operator::extended().await;
    assert_eq!(statuses(&operator.install_with(&[("redProject", "r2")]).await), [Fail, Active]);
    let report = operator.install_with(&[("enableRed", "false")]).await;
    assert_eq!((report.changes, statuses(&report)), (2, vec![Disabled, Active]));
    assert_eq!(
        (operator.roles(), operator.delegations()),
        (vec![false, true], vec!["b1 as role/blue".into()])
    );
    assert_eq!(operator.note("red", "secret").await, None);

    let calls = operator.calls()[0];
    operator.destroy(false).await.unwrap();
    assert_eq!((operator.calls()[0], operator.roles()), (calls, vec![false, false]));
}

#[tokio::test(start_paused = true)]
async fn one_that_is_forgotten_or_skipped_gets_no_call() {
    let mut operator = Operator::extended().await;
    let calls = operator.calls();
    operator.options.skips_extensions = true;
    assert_eq!(operator.install_with(&[]).await.changes, 0);
    assert_eq!(operator.calls(), calls);

    operator.options.skips_extensions = false;
    operator.requested.forgotten = vec!["red".into()];
    assert_eq!(operator.install_with(&[]).await.changes, 2);
    operator.requested.forgotten.clear();
    assert_eq!(operator.delegations(), ["b1 as role/blue"]);
    operator.assert_settled_on(&operator.release).await;
    assert_eq!((operator.calls()[0], operator.roles()), (calls[0], vec![true, true]));
}

#[tokio::test(start_paused = true)]
async fn the_state_outlives_a_destroy_while_one_may_own_something() {
    let start = Operator::extended().await;
    for (call, forgets) in [("plan", true), ("destroy", false)] {
        let mut operator = start.fork();
        operator.refuse(Some(call));
        assert_says(&operator.destroy(false).await.unwrap_err().to_string(), &["extension red", "denied"]);
        assert!(operator.wire.cloud().workers.keys().all(|name| !name.ends_with("-dev")));
        assert_eq!(operator.state().await.extensions.by_name.keys().collect::<Vec<_>>(), ["red"]);

        match forgets {
            true => operator.requested.forgotten = vec!["red".into()],
            false => operator.refuse(None),
        }
        operator.destroy(false).await.unwrap();
        assert_eq!(operator.roles(), [forgets, false]);
        assert_same(&operator.wire.cloud().outline(), &Cloud::shared(1).outline());
    }
}

#[tokio::test(start_paused = true)]
async fn a_destroy_that_fails_in_one_and_in_the_core_names_both() {
    let start = Operator::extended().await;
    start.refuse(Some("destroy"));
    let (rehearsal, operator) = (start.fork(), start.fork());
    let (_, calls) = rehearsal.wire.watch(None, rehearsal.destroy(false)).await;
    let deletion = calls.iter().position(|call| call.channel == Channel::Rest && call.is_write).unwrap();

    let (outcome, _) = operator.wire.watch(Some((deletion, Fault::Refuse)), operator.destroy(false)).await;
    assert_says(&outcome.unwrap().unwrap_err().to_string(), &["extension red", "a refusal out of the blue"]);
}

#[tokio::test(start_paused = true)]
async fn a_restore_switches_them_on_only_in_the_environment_that_had_them() {
    let operator = Operator::extended().await;
    let folder = operator.back_up().await.unwrap();
    operator.destroy(false).await.unwrap();

    let mut other = operator.fork();
    other.environment = "copy";
    other.restore(&folder).await.unwrap();
    assert_eq!((other.calls(), other.delegations()), (operator.calls(), vec![]));

    operator.restore(&folder).await.unwrap();
    assert_eq!(operator.roles(), [true, true]);
    operator.assert_settled_on(&operator.release).await;
}

#[tokio::test(start_paused = true)]
async fn an_adoption_keeps_them_whether_the_passphrase_or_the_state_is_lost() {
    let mut operator = Operator::extended().await;
    operator.options.adopt = true;
    operator.passphrase = Passphrase::generate().unwrap();
    assert_eq!(statuses(&operator.install_with(&[]).await), [Active, Active]);
    operator.assert_settled_on(&operator.release).await;
    assert_eq!(operator.note("red", "secret").await, None);

    let store = operator.wire.state_store("dev");
    store.locked(&store.load().await.unwrap(), async |lease| lease.erase().await).await.unwrap();
    assert_says(
        &refusal(&operator, operator.install()).await,
        &["extension red", "extension blue", "leaves it out"],
    );
    operator.install_with(BOTH).await;
    operator.destroy(false).await.unwrap();
    assert_eq!((operator.roles(), operator.state().await), (vec![false, false], State::default()));
}

/// Spoils each write to the state or the database, of a run that switches `red` on or off.
#[tokio::test(start_paused = true)]
async fn no_fault_hides_what_one_owns_or_doubles_a_receipt() {
    const RECEIPTS: &str = "SELECT kind FROM receipts ORDER BY number";
    let mut start = Operator::with_providers();
    start.install().await.unwrap();
    for (switch, receipts) in [("true", 3), ("false", 4)] {
        start.ask(&[("enableRed", switch), ("redProject", "r1")]);
        let clean = start.fork();
        let (_, calls) = clean.wire.watch(None, clean.install()).await;
        assert_eq!(clean.rows(RECEIPTS).len(), receipts);
        let verified = calls.iter().position(|call| call.channel == Channel::Edge).unwrap();
        let writes = calls.iter().enumerate().skip(verified).filter(|(_, call)| call.is_write);
        for (number, call) in writes.filter(|(_, call)| !call.label.starts_with("DELETE")) {
            for fault in [Fault::Refuse, Fault::LoseReply, Fault::KillAfter] {
                let (operator, trial) = (start.fork(), format!("{fault:?} at {}", call.label));
                operator.wire.watch(Some((number, fault)), operator.install()).await;
                let is_known = operator.state().await.extensions.by_name.contains_key("red");
                assert!(is_known || (!operator.roles()[0] && operator.delegations().is_empty()), "{trial}");

                assert_eq!(operator.install_with_report().await.unwrap().status, Status::Pass, "{trial}");
                let outcome = async |it: &Operator| {
                    (it.roles(), it.delegations(), it.rows(RECEIPTS), it.note("red", "secret").await)
                };
                assert_eq!(outcome(&operator).await, outcome(&clean).await, "{trial}");
            }
        }
        start = clean;
    }
}
