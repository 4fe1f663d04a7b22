use mnemose_repository::servers_of;
use serde_json::{Value, json};

fn servers(mnemose: Value) -> Result<Value, String> {
    let listing = json!({
        "_meta": { "hostvars": { "web1": { "ansible_password": "hunter2", "mnemose": mnemose } } },
        "all": { "children": ["ungrouped", "world", "empty"] },
        "world": { "children": ["eu"] },
        "eu": { "children": ["web"], "vars": { "token": "hunter2" } },
        "web": { "hosts": [{ "__ansible_unsafe": "web1" }] },
        "ungrouped": { "hosts": ["db1"] },
    });
    servers_of("main", listing.to_string().as_bytes())
        .map(|servers| json!(servers))
        .map_err(|error| error.to_string())
}

#[test]
fn only_names_groups_at_any_depth_and_the_mnemose_variable_are_kept() {
    let vars = json!({ "environment": { "__ansible_unsafe": "staging" }, "racks": [{ "__ansible_unsafe": "{{ a }}" }, 2] });
    let web = json!({
        "name": "web1", "fleet": "main", "groups": ["eu", "web", "world"],
        "vars": { "environment": "staging", "racks": ["{{ a }}", 2] },
    });
    assert_eq!(servers(vars).unwrap(), json!([{ "name": "db1", "fleet": "main" }, web]));
}

#[test]
fn a_secret_or_a_template_in_the_mnemose_variable_is_refused_without_being_quoted() {
    for (value, words) in [
        (json!({ "a": [{ "__ansible_vault": "$ANSIBLE_VAULT;1.1;AES256 hunter2" }] }), "encrypted"),
        (json!({ "a": "ENC[AES256_GCM,data:hunter2]" }), "encrypted"),
        (json!({ "a": { "b": "x{{ hunter2 }}" } }), "template"),
        (json!("{{ hunter2 }}"), "template"),
        (json!("hunter2"), "mapping"),
    ] {
        let error = servers(value).unwrap_err();
        assert!(error.contains("\"web1\"") && error.contains(words) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn other_output_is_no_inventory() {
    for output in ["", "{}", "[]", "warning\n{\"_meta\": {}}", r#"{"_meta": {}, "web": {"hosts": [1]}}"#] {
        assert!(servers_of("main", output.as_bytes()).is_err(), "{output}");
    }
}
