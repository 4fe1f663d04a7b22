use mnemose_domain::evidence::Phase;

use super::*;
use crate::farm::without;

#[test]
fn the_run_is_given_the_commit_that_was_approved_and_the_records_secrets() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let id = host.approved(on_shop("release", json!({ "ref": "v2" })), &json!({ "commit": commit('b') }));
    assert_eq!(shop.command(id).gate.preview.unwrap().after["commit"], commit('b'));

    let job = host.executor.claim().unwrap();
    let told = &job.vars["deployment"];
    assert_eq!([&told["release"], &told["current"]], [&json!(commit('b')), &json!(commit('a'))]);
    assert_eq!((&job.secrets["secret_KEY"].name[..], &job.scope.target[..]), ("shop.key", "pg1,www1,www2"));
    host.finish(Some(job), &json!({ "commit": commit('c') }));
    assert_eq!(host.instance().releases, [commit('b'), commit('a')]);
}

#[test]
fn a_preview_that_resolves_no_commit_is_refused() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    for data in [json!({}), json!({ "commit": "main" })] {
        let id = shop.ask(&ROOT, on_shop("release", json!({})));
        host.finish(host.executor.claim(), &data);
        shop.assert_ended(id, State::Refused, "did not resolve main to one commit");
    }
    host.assert_refused(on_shop("release", json!({ "ref": "--upload-pack=x" })), "ref");
    host.assert_refused(on_shop("provision", json!({ "ref": "v2" })), "belongs to deployment.release");
}

#[test]
fn a_rollout_that_fails_on_one_server_is_rolled_back() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    let id = host.approved(on_shop("release", json!({})), &json!({ "commit": commit('b') }));
    let run = host.executor.claim().unwrap();
    let undo = host.executor.report(&run, without("www2", came_through(&run, 1))).unwrap();
    assert_eq!((undo.phase, &undo.playbook[..]), (Phase::Rollback, "undo.yml"));
    host.finish(Some(undo), &json!({}));
    shop.assert_ended(id, State::RolledBack, "www2 is unreachable");
    assert_eq!(host.instance().releases, [commit('a')]);
}

#[test]
fn only_a_kept_release_can_be_returned_to() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    for digit in ['b', 'c'] {
        host.verified("release", json!({}), json!({ "commit": commit(digit) }));
    }
    for to in ["aaaa", ""] {
        host.assert_refused(on_shop("rollback", json!({ "to": to })), "must name one of its kept releases");
    }
    host.verified("rollback", json!({ "to": "bbbb" }), json!({}));
    assert_eq!(host.instance().releases, [commit('b'), commit('c')]);
}

#[test]
fn a_rollout_names_every_secret_that_is_not_set() {
    let shop = Shop::with(add_hosting);
    let host = Host::new(&shop);
    shop.run(declaring(edited(|record| record["secrets"]["MAIL"] = "shop.mail".into())));
    host.assert_refused(on_shop("provision", json!({})), "not set: shop.key, shop.mail");
}

#[test]
fn a_component_moves_at_the_next_provisioning_and_not_before() {
    let shop = Shop::with(add_hosting);
    let host = Host::live(&shop);
    shop.run(declaring(edited(|record| record["components"][0]["servers"] = json!(["www1"]))));
    let servers_of = |action: &str| {
        host.approved(on_shop(action, json!({})), &json!({ "commit": commit('b') }));
        let job = host.executor.claim().unwrap();
        let found =
            (job.scope.target.clone(), job.vars["deployment"]["record"]["components"][0]["servers"].clone());
        host.finish(Some(job), &json!({}));
        found
    };
    assert_eq!(servers_of("release"), ("pg1,www1,www2".into(), json!(["www1", "www2"])));
    assert_eq!(servers_of("provision"), ("pg1,www1,www2".into(), json!(["www1"])));
    assert_eq!(servers_of("release"), ("pg1,www1".into(), json!(["www1"])));
}
