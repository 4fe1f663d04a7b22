use insta::assert_snapshot;

use super::*;

#[test]
fn every_error_of_a_resource_is_reported_where_it_stands() {
    let shop = Shop::new();
    shop.edit(SCALE, "idempotent: true", "idempotent: yes\ncolour: red")
        .edit(SCALE, "[checkout-staging, checkout]", "[checkout-staging, chekout]")
        .edit(SCALE, "minimum: 1", "minimun: 1")
        .edit(SCALE, "  verify:", "  verfy:")
        .edit(SCALE, "method: PUT", "method: PUT\n    method: POST")
        .edit(SCALE, "preview.replicas", "preview.copies")
        .edit(POLICY, "verifiedRuns: 2", "verifiedRuns: 0")
        .edit(POLICY, "perHour: 6", "perHour: 99999999999")
        .edit(POLICY, "autonomy:", "approvalWindow: soon\nautonomy:")
        .edit(POLICY, "maximum: 5", "maximum: ");
    assert_snapshot!(shop.errors(), @r#"
    operations/scale.yaml:6:13: idempotent: it must be true or false
    operations/scale.yaml:7:1: unknown key `colour`; the keys here are ansible, apiVersion, description, http, idempotent, input, kind, name, risk, targets, timeout
    operations/scale.yaml:8:29: targets.1: there is no target named "chekout"; did you mean "checkout"?
    operations/scale.yaml:12:32: input.properties.replicas: unknown key `minimun`; did you mean `minimum`?
    operations/scale.yaml:24:5: the key `method` is given twice; it is also on line 23
    operations/scale.yaml:27:3: http: unknown key `verfy`; did you mean `verify`?
    operations/scale.yaml:34:23: http.rollback.json.replicas: the `show` of the preview has no "copies"
    policies/scale-staging.yaml:7:17: approvalWindow: a length of time is a number and a unit, such as 30s, 5m or 48h
    policies/scale-staging.yaml:9:17: autonomy.verifiedRuns: it must be at least 1
    policies/scale-staging.yaml:10:12: autonomy.perHour: it must be at most 4294967295
    policies/scale-staging.yaml:13:19: autonomy.input.properties.replicas.maximum: it is empty, and must be a number
    "#);
}

#[test]
fn a_document_must_say_what_it_is() {
    let shop = Shop::new();
    shop.edit(ORIGIN, "mnemose/v1", "mnemose/v2")
        .edit(TARGETS, "kind: Target", "kind: Server")
        .edit(SCALE, "apiVersion: mnemose/v1\nkind: Operation\n", "")
        .write("policies/list.yaml", "- apiVersion: mnemose/v1\n");
    assert_snapshot!(shop.errors(), @r"
    operations/scale.yaml:1:1: `apiVersion` is missing; it must be mnemose/v1
    operations/scale.yaml:1:1: `kind` is missing; it must be Operation
    origins/shop.yaml:1:13: apiVersion: unknown version; this `mnemose` reads mnemose/v1
    policies/list.yaml:1:1: a resource is a mapping; put `---` between two of them
    targets/checkout.yaml:2:7: kind: unknown kind; here it must be Target
    ");
}

#[test]
fn a_resource_in_the_wrong_folder_is_never_silently_left_out() {
    let shop = Shop::new();
    shop.rename(ORIGIN, "targets/shop.yaml").rename("policies", "polices").rename(SCALE, "scale.yml");
    assert_snapshot!(shop.errors(), @r"
    polices/scale-staging.yaml:2:7: this policy is in the wrong folder; move it to policies/
    scale.yml:2:7: this operation is in the wrong folder; move it to operations/
    targets/shop.yaml:2:7: this origin is in the wrong folder; move it to origins/
    ");
}

#[test]
fn a_broken_resource_causes_no_errors_elsewhere() {
    for (file, from, to) in [
        (ORIGIN, "url: http", "url: [http"),
        (ORIGIN, "name: shop", "nam: shop"),
        (ORIGIN, "name: shop\n", ""),
        (TARGETS, "environment: staging", "environment: [staging]"),
        (TARGETS, "environment: staging\n", ""),
        (TARGETS, "origin: shop", "origin: 7"),
        (TARGETS, "name: checkout-staging", "name: \"checkout-staging"),
        (SCALE, "risk: mutating", "risk: changing"),
        (SCALE, "[checkout-staging, checkout]", "checkout"),
        (SCALE, "method: PUT", "method: put"),
        (SCALE, "show: { replicas: /replicas }", "show: /replicas"),
        (POLICY, "operation: service.scale", "operation:"),
    ] {
        let errors = Shop::new().edit(file, from, to).errors();
        assert!(errors.starts_with(file) && errors.lines().count() == 1, "{to}: {errors}");
    }
}

#[test]
fn a_broken_resource_hides_no_reference_to_another_name() {
    let shop = Shop::new();
    shop.edit(ORIGIN, "url: http://127.0.0.1:8790", "url: 8790").edit(
        TARGETS,
        "origin: shop",
        "origin: store",
    );
    assert_snapshot!(shop.errors(), @r#"
    origins/shop.yaml:5:6: url: it must be text; put it in quotes
    targets/checkout.yaml:6:9: origin: there is no origin named "store"
    "#);
}

#[test]
fn the_documents_after_one_that_is_not_yaml_are_still_checked() {
    let shop = Shop::new();
    shop.edit(TARGETS, "environment: staging", "\tenvironment: staging").edit(
        TARGETS,
        "production",
        "Production",
    );
    assert_snapshot!(shop.errors(), @r"
    targets/checkout.yaml:5:1: YAML is indented with spaces, and this is a tab
    targets/checkout.yaml:12:14: environment: the environment may hold only lower-case letters, digits, `.`, `_` and `-`, and must start with a letter or digit
    ");
}

#[test]
fn a_name_that_is_used_twice_points_at_its_twin() {
    let shop = Shop::new();
    assert_snapshot!(shop.write("origins/twin.yaml", shop.text(ORIGIN)).errors(), @"origins/twin.yaml:3:7: name: another origin has this name (see origins/shop.yaml:3:7)");
}

#[test]
fn an_unquoted_placeholder_is_told_to_be_quoted() {
    for (value, column) in [
        ("{{ input.replicas }}", 11),
        ("{{input.replicas}}", 11),
        ("{{ input.replicas }} copies", 11),
        ("{{ input.replicas }}/{{ target.id }}", 11),
        ("{ replicas: {{ input.replicas }} }", 23),
        ("{ replicas: x{{ input.replicas }} }", 24),
        ("[{{ input.replicas }}]", 12),
    ] {
        let errors = Shop::new().edit(SCALE, "{ replicas: \"{{ input.replicas }}\" }", value).errors();
        let advice =
            "YAML takes this `{{` for a mapping; put the whole value in quotes, as in \"{{ input.size }}\"";
        assert_eq!(errors, format!("{SCALE}:24:{column}: {advice}"), "{value}");
    }
}

#[test]
fn a_secret_is_reported_and_never_repeated() {
    let header = "{ secret: shop-token, prefix: \"Bearer \" }";
    for secret in [format!("ghp_{}", "abcd".repeat(9)), "4f9A".repeat(8)] {
        for (file, from, to) in [
            (ORIGIN, header, "Bearer SECRET"),
            (ORIGIN, header, "{ secret: SECRET }"),
            (ORIGIN, header, "{ SECRET }"),
            (ORIGIN, header, "[SECRET]"),
            (ORIGIN, header, "\"SECRET"),
            (ORIGIN, header, "*SECRET"),
            (ORIGIN, header, "{ SECRET: 1, SECRET: 2 }"),
            (ORIGIN, "127.0.0.1", "me:SECRET@127.0.0.1"),
            (TARGETS, "origin: shop", "origin: SECRET"),
            (TARGETS, "origin: shop", "origin: shop\nvars: { token: SECRET }"),
            (SCALE, "mutating", "SECRET"),
            (SCALE, "input.replicas", "SECRET"),
        ] {
            let errors = Shop::new().edit(file, from, &to.replace("SECRET", &secret)).errors();
            assert!(errors.starts_with(file) && !errors.contains(&secret), "{to}: {errors}");
        }
    }
    assert_snapshot!(Shop::new().edit(ORIGIN, header, "Bearer hunter2").errors(), @"origins/shop.yaml:7:18: headers.Authorization: this looks like a secret's value; store it with `mnemose secret set NAME`, and give its name: in a header as `{ secret: NAME }`, or in `ansible.secrets`");
}

#[test]
fn what_yaml_would_misread_is_refused() {
    let vars = "\n  a: 1.10\n  b: 007\n  c: !vault x\n  d: &d [*d]\n  e: { <<: 3 }\n";
    let shop = Shop::new();
    shop.write("targets/a.yaml", format!("{VARS}{vars}"))
        .write("targets/b.yaml", format!("{VARS} {{ [f]: 1 }}").replace("extra", "b"));
    assert_snapshot!(shop.errors(), @r"
    targets/a.yaml:6:6: vars.a: YAML reads this as a number, and would not keep its spelling; quote it, or write it as JSON would
    targets/a.yaml:7:6: vars.b: YAML reads this as a number, and would not keep its spelling; quote it, or write it as JSON would
    targets/a.yaml:8:13: Mnemose knows no YAML tags; quote a value that starts with `!`
    targets/a.yaml:9:10: this alias is inside its own anchor
    targets/a.yaml:10:12: `<<` takes a mapping, such as `*name`, or a list of them
    targets/b.yaml:5:9: a key must be text
    ");
}

#[test]
fn a_missing_folder_is_an_error_and_not_an_empty_project() {
    let problems = mnemose_project::read(&Shop::new().path("typo")).unwrap_err();
    assert!(problems[0].message.starts_with("cannot read this folder"), "{problems:?}");
}
