use mnemose_catalog::hosting::Stage;

use super::*;
use crate::column;

fn compose(shop: &Shop, form: Value) -> Result<Value, String> {
    let record = block_on(hosting::compose(&shop.services, system::TENANT, "web", &form));
    record.map(|record| json!(record)).map_err(|refusal| refusal.to_string())
}

#[test]
fn filing_writes_nothing_and_approval_writes_and_publishes_the_reviewed_bytes() {
    let shop = Shop::with(add_hosting);
    let host = Host::new(&shop);
    let reviewed =
        block_on(hosting::compose(&shop.services, system::TENANT, "web", &json!({ "name": "shop" })))
            .unwrap();
    let id = shop.ask(&ROOT, on_shop("declare", json!({ "record": reviewed })));
    assert_eq!(shop.command(id).gate.preview.unwrap().after["record"], reviewed.to_text());
    assert_eq!((column(&shop.world, "SELECT name FROM deployments"), host.executor.claim()), (vec![], None));

    host.approve(id, None).unwrap();
    shop.settle();
    assert_eq!((host.instance().text, host.instance().stage), (reviewed.to_text(), Stage::Planned));
    let job = host.executor.claim().unwrap();
    assert_eq!(
        (&job.playbook[..], job.check_mode, &job.vars["deployment"]["text"]),
        ("publish.yml", false, &json!(reviewed.to_text()))
    );
    host.finish(
        Some(job),
        &json!({ "published": { "branch": "records", "pull_request": "javascript:alert(1)" } }),
    );
    assert_eq!(
        (host.entry().branch, host.entry().pull_request, host.executor.claim()),
        (Some("records".into()), None, None)
    );
}

#[test]
fn a_blank_field_takes_the_templates_value_and_a_port_is_a_free_one() {
    let shop = Shop::with(add_hosting);
    Host::planned(&shop);
    let form = json!({
        "name": "acme",
        "web": { "domain": " ", "server": "www2" },
        "database": false,
        "redis": { "server": "", "port": null },
        "components": [{ "name": "web", "servers": [], "health": "/up" }],
        "env": { "A": "{{ name }}" },
    });
    let made = compose(&shop, form).unwrap();
    assert_eq!(
        made["web"],
        json!({ "domain": "acme.example.com", "server": "www2", "component": "web", "tls": true })
    );
    let web = json!({ "name": "web", "servers": ["www1", "www2"], "command": ["gunicorn", "app"], "port": 8001, "health": "/up" });
    assert_eq!(
        [&made["components"][0], &made["database"], &made["redis"]],
        [&web, &Value::Null, &Value::Null]
    );
    assert_eq!([&made["secrets"]["KEY"], &made["env"]["A"]], ["acme.key", "{{ name }}"]);
    assert_eq!(compose(&shop, json!({ "name": "shop" })), Err("there is a deployment shop already".into()));
}

#[test]
fn a_record_that_is_unsafe_or_takes_what_is_anothers_is_refused() {
    let shop = Shop::with(add_hosting);
    Host::planned(&shop);
    for (mut form, cause) in [
        (
            json!({ "web": { "domain": "shop.example.com" } }),
            "the domain shop.example.com belongs to the deployment shop",
        ),
        (json!({ "database": { "name": "shop" } }), "the database shop on pg1 belongs to"),
        (json!({ "components": [{ "name": "web", "port": 8000 }] }), "the port 8000 on www1 belongs to"),
        (json!({ "secrets": { "KEY": "shop.key" } }), "starts with the deployment's"),
        (json!({ "env": { "DB_PASSWORD": "hunter2" } }), "looks like a secret's value"),
        (json!({ "env": { "QUEUE": "amqp://a:hunter2@example.com" } }), "looks like a secret's value"),
        (json!({ "env": { "SECRET_KEY": "hunter2" } }), "looks like a secret's value"),
        (
            json!({ "components": [{ "name": "web", "command": ["x", "--at=amqp://a:hunter2@b"] }] }),
            "looks like a secret's value",
        ),
        (json!({ "env": { "PORT": "1" } }), "Mnemose sets this variable"),
        (json!({ "web": { "domain": "a.example.com; return 200" } }), "a domain is written like"),
        (json!({ "database": { "name": "postgres" } }), "PostgreSQL's own"),
        (json!({ "database": { "server": "lab1" } }), "one fleet and one environment"),
        (json!({ "database": { "server": "pg" } }), "no inventory has a server"),
        (json!({ "packages": ["openssh-server-"] }), "named as in Debian"),
        (json!({ "storage": { "volumes": ["../etc"] } }), "a name is up to"),
        (json!({ "source": { "repository": "other" } }), "one of the Hosting's `repositories`"),
        (json!({ "components": [{ "name": "web", "command": ["+sh"] }] }), "no shell reads it"),
        (json!({ "pakages": ["git"] }), "unknown field `pakages`"),
    ] {
        form["name"] = "acme".into();
        let found = compose(&shop, form).unwrap_err();
        assert!(found.contains(cause) && !found.contains("hunter2"), "{found}");
    }
}

#[test]
fn an_edit_can_move_neither_the_data_nor_the_environment() {
    let shop = Shop::with(add_hosting);
    let host = Host::planned(&shop);
    host.assert_refused(
        declaring(json!({ "name": "shop", "servers": ["lab1"] })),
        "it is in production, and cannot move to staging",
    );
    host.verified("provision", json!({}), json!({ "commit": commit('a') }));
    for database in [json!({ "server": "www1" }), json!({ "server": "pg1", "name": "other" }), Value::Null] {
        host.assert_refused(
            declaring(edited(|record| record["database"] = database)),
            "can neither move nor remove",
        );
    }
}

#[test]
fn a_record_is_not_changed_under_a_step_that_is_running() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    host.executor.started(on_shop("provision", json!({})));
    let edit = shop.run(declaring(edited(|record| record["packages"] = json!(["git"]))));
    shop.assert_ended(edit.id, State::Refused, "another command is changing the deployment");
}

#[test]
fn apply_neither_removes_a_deployment_nor_writes_one() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let with_record = |catalog: &mut Value| {
        add_hosting(catalog);
        catalog["deployments"] = json!([record()]);
    };
    assert!(
        matches!(shop.apply(&ROOT, with_record), Err(Refusal::Invalid(cause)) if cause.contains("deployment.declare"))
    );
    shop.apply(&ROOT, |_| ()).unwrap();
    assert_eq!(host.instance().stage, Stage::Live);
}

#[test]
fn a_deployment_cannot_be_named_so_as_to_take_an_operations_secret() {
    let shop = Shop::with(|catalog| {
        add_hosting(catalog);
        let rotate = catalog["operations"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|operation| operation["name"] == "rotate");
        rotate.unwrap()["ansible"]["secrets"]["key"] = "github.key".into();
    });
    assert!(
        compose(&shop, json!({ "name": "github" })).unwrap_err().contains("an operation uses this secret")
    );
}

#[test]
fn a_component_does_not_leave_its_volume_behind_unless_the_server_is_lost() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let mut record = edited(|record| record["storage"]["volumes"] = json!(["uploads"]));
    shop.run(declaring(record.clone()));
    host.verified("provision", json!({}), json!({}));
    record["components"][0]["servers"] = json!(["www1"]);
    host.assert_refused(declaring(record.clone()), "its volume uploads on www2 would not follow");

    let lose_two = |catalog: &mut Value| {
        add_hosting(catalog);
        catalog["servers"].as_array_mut().unwrap().drain(1..3);
        catalog["deploymentTemplates"] = json!([]);
    };
    shop.apply(&ROOT, lose_two).unwrap();
    record["database"]["server"] = "www1".into();
    assert_eq!(shop.run(declaring(record)).progress.state, State::Verified);
    host.verified("provision", json!({}), json!({}));
}
