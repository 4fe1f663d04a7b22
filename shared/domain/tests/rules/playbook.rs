use mnemose_domain::playbook::{Demand, Ending, REMARK, Report, Shortfall};
use serde_json::{Value, from_value, json};

const FORECAST: Demand = Demand::Forecast { must_see: true };
const DEMANDS: [Demand; 5] = [Demand::Success, Demand::Proof, Demand::Reading, Demand::NoChange, FORECAST];

/// `tasks` are a module and a result each.
fn server(status: &str, tasks: &[(&str, &str)]) -> Value {
    let count = |wanted| tasks.iter().filter(|(_, result)| *result == wanted).count();
    let shown = tasks.iter().filter(|(_, result)| *result != "ok");
    let shown = shown.map(
        |(module, result)| json!({ "name": module, "module": module, "result": result, "message": "no" }),
    );
    json!({
        "status": status,
        "checked": count("ok") + count("changed"),
        "changed": count("changed"),
        "unpredicted": count("unpredicted"),
        "tasks": shown.collect::<Value>(),
        "omitted": 0,
        "data": {},
    })
}

fn fine() -> Value {
    server("ok", &[("copy", "ok")])
}

fn lack(code: i32, servers: Value, demand: Demand) -> Option<String> {
    let report =
        Report { servers: from_value(servers).unwrap(), ..Report::of(Ending::Exited { code, error: None }) };
    report.meets(demand, &["a".into(), "b".into()]).err().map(Shortfall::into_cause)
}

#[test]
fn one_server_that_is_unreachable_fails_or_is_silent_is_never_a_success() {
    for demand in DEMANDS {
        assert_eq!(lack(0, json!({ "a": fine(), "b": fine() }), demand), None);
        // Even where Ansible itself exits with 0.
        let beside = |b: Value| lack(0, json!({ "a": fine(), "b": b }), demand).unwrap();
        assert_eq!(beside(server("unreachable", &[("setup", "failed")])), "b is unreachable: no");
        assert_eq!(beside(server("failed", &[("copy", "failed")])), "b failed at \"copy\": no");
        assert_eq!(lack(0, json!({ "a": fine() }), demand).unwrap(), "no play reached b");
        assert_eq!(lack(0, json!({}), demand).unwrap(), "no play reached a; no play reached b");
        assert_eq!(
            lack(8, json!({ "a": fine(), "b": fine() }), demand).unwrap(),
            "Ansible exited with status 8"
        );
        let local = json!({ "a": fine(), "b": fine(), "localhost": server("failed", &[("uri", "failed")]) });
        assert_eq!(lack(2, local, demand).unwrap(), "localhost failed at \"uri\": no");
    }
}

#[test]
fn check_mode_verifies_only_what_it_has_looked_at_and_found_unchanged() {
    let beside = |tasks, demand| lack(0, json!({ "a": fine(), "b": server("ok", tasks) }), demand);
    assert_eq!(beside(&[("copy", "changed")], Demand::NoChange).unwrap(), "b would still change at \"copy\"");
    assert_eq!(beside(&[("copy", "ok"), ("command", "unpredicted")], Demand::NoChange), None);
    for demand in [Demand::NoChange, FORECAST] {
        assert!(
            beside(&[("command", "unpredicted")], demand)
                .unwrap()
                .contains("no task that check mode can judge")
        );
    }
    assert_eq!(beside(&[("command", "unpredicted")], Demand::Forecast { must_see: false }), None);
    assert!(beside(&[("command", "unpredicted")], Demand::Reading).unwrap().contains("`check_mode: false`"));
}

#[test]
fn a_failure_in_check_mode_after_a_foreseen_change_only_ends_the_forecast_unless_a_guard_raised_it() {
    let after_change = |module, demand| {
        lack(
            2,
            json!({ "a": fine(), "b": server("failed", &[("copy", "changed"), (module, "failed")]) }),
            demand,
        )
    };
    assert_eq!(after_change("ansible.builtin.systemd", FORECAST), None);
    assert!(after_change("ansible.builtin.assert", FORECAST).is_some());
    assert!(after_change("fail", FORECAST).is_some());
    assert!(after_change("systemd", Demand::NoChange).is_some());
}

#[test]
fn a_cause_stays_short_however_much_went_wrong() {
    let names: Vec<_> = (0..1000).map(|number| format!("s{number}")).collect();
    let silent = Report::of(Ending::Exited { code: 0, error: None }).meets(Demand::Success, &names);
    assert!(silent.unwrap_err().into_cause().ends_with("s4; and 995 more"));
    let verbose = Report::of(Ending::CutShort { cause: "é\0".repeat(9000) }).meets(Demand::Success, &names);
    assert!(
        matches!(verbose, Err(Shortfall::Unknown(cause)) if cause.chars().count() == 500 && !cause.contains('\0'))
    );
}

#[test]
fn a_rolling_play_that_check_mode_cannot_finish_is_still_put_before_a_person() {
    let first = server("failed", &[("copy", "changed"), ("systemd", "failed")]);
    let left_behind = server("failed", &[(REMARK, "failed")]);
    assert_eq!(lack(2, json!({ "a": first, "b": left_behind }), FORECAST), None);
    assert_eq!(lack(2, json!({ "a": first }), FORECAST), None);
    assert!(lack(2, json!({ "a": fine(), "b": left_behind }), FORECAST).is_some());
    assert!(lack(2, json!({ "a": first, "b": server("unreachable", &[]) }), FORECAST).is_some());
}

#[test]
fn the_server_that_broke_a_play_off_is_named_before_those_that_it_left_behind() {
    let servers =
        json!({ "a": server("failed", &[(REMARK, "failed")]), "b": server("failed", &[("copy", "failed")]) });
    assert!(lack(2, servers, Demand::Success).unwrap().starts_with("b failed at \"copy\": no; a failed"));
}

#[test]
fn a_verification_that_checks_nothing_neither_passes_nor_fails() {
    let verdict = |server| {
        let servers = from_value(json!({ "a": server })).unwrap();
        Report { servers, ..Report::of(Ending::Exited { code: 0, error: None }) }
            .meets(Demand::Proof, &["a".into()])
    };
    let mut idle = server("ok", &[]);
    assert_eq!(
        verdict(idle.clone()),
        Err(Shortfall::Unknown("a was checked by no task of the verification".into()))
    );
    idle["asserted"] = 1.into();
    assert_eq!(verdict(idle), Ok(()));
}
