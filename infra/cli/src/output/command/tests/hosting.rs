use super::*;

fn action(name: &str, input: Value, preview: Value) -> Command {
    let risk = if input.get("confirm").is_some() { "DESTRUCTIVE" } else { "MUTATING" };
    command([
        ("/operation", json!(format!("deployment.{name}"))),
        ("/target", json!("shop")),
        ("/risk", json!(risk)),
        ("/input", input),
        ("/gate/preview", preview),
    ])
}

fn forecast(before: Value, after: Value) -> Value {
    let server = json!({ "status": "ok", "checked": 2, "changed": 0, "unpredicted": 0, "tasks": [], "omitted": 0, "data": {} });
    let report =
        json!({ "ending": { "kind": "exited", "code": 0 }, "servers": { "web1": server }, "log": "" });
    let forecast =
        json!({ "changed": 0, "unpredicted": 0, "complete": true, "document": { "report": report } });
    json!({ "before": before, "after": after, "forecast": forecast })
}

fn shown(commands: &[Command]) -> String {
    let screens: Vec<_> = commands.iter().map(|command| details::render(command, now(), WIDTH)).collect();
    screens.join("\n\n")
}

#[test]
fn a_declaration_shows_its_record_as_lines_and_whether_it_is_committed() {
    let declare = |before: Value, after: &str, is_committed: bool| {
        let after = json!({ "record": after, "committedToRepository": is_committed });
        let input = json!({ "record": { "name": "shop" }, "publish": is_committed });
        action("declare", input, json!({ "before": { "record": before }, "after": after }))
    };
    let first = "name: \"shop\"\nenv:\n  MODE: \"slow\"\n";
    let second = "name: \"shop\"\nenv:\n  MODE: \"fast\u{1b}[2K\u{202e}\"\n";
    assert_snapshot!(shown(&[declare(Value::Null, first, true), declare(first.into(), second, false)]));
}

#[test]
fn a_release_shows_the_commit_that_approval_binds() {
    let preview = forecast(json!({ "commit": "a1".repeat(20) }), json!({ "commit": "b2".repeat(20) }));
    assert_snapshot!(shown(&[action("release", json!({ "ref": "v2" }), preview)]));
}

#[test]
fn a_destructive_action_shows_its_two_answers() {
    let preview = forecast(Value::Null, json!({}));
    assert_snapshot!(shown(&[
        action("restore", json!({ "from": "c0", "backup": true, "confirm": "shop" }), preview.clone()),
        action("teardown", json!({ "backup": false, "confirm": "shop" }), preview),
    ]));
}
