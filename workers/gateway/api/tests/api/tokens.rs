use jiff::SignedDuration;
use mnemose_store::Runtime;
use serde_json::json;

use crate::{
    scene::{Actor, rows},
    seeded,
};

fn revoke(actor: &Actor, id: &str) -> String {
    actor.code(&format!("mutation {{ revokeToken(id: {id}) {{ id }} }}"))
}

#[test]
fn a_token_is_stored_and_logged_nowhere() {
    let world = seeded();
    let agent = Actor::root(&world).issue("role: AGENT");
    assert!(agent.works());
    assert!(!format!("{} {:?}", rows(&world, None), world.runtime.log).contains(&agent.secret[4..]));
}

#[test]
fn a_token_stops_at_its_expiry_and_so_do_those_that_it_made_for_its_holder() {
    let world = seeded();
    let after =
        |hours| format!(r#"expiresAt: "{}""#, world.runtime.now() + SignedDuration::from_hours(hours));
    let visitor = Actor::root(&world).issue(&format!("role: OPERATOR, {}", after(2)));
    let all = [visitor.issue(&after(1)), visitor.issue(&after(9)), visitor.issue(""), visitor];

    world.wait(SignedDuration::from_hours(1));
    assert_eq!(all.each_ref().map(Actor::works), [false, true, true, true]);
    world.wait(SignedDuration::from_hours(1));
    assert_eq!(all.each_ref().map(Actor::works), [false; 4]);
    let late = format!(r#"mutation {{ createToken(input: {{ name: "t", {} }}) {{ secret }} }}"#, after(0));
    assert_eq!(Actor::root(&world).code(&late), "BAD_INPUT");
}

#[test]
fn revoking_a_token_ends_its_logins_but_not_its_successor() {
    let world = seeded();
    let person = Actor::root(&world).issue("role: OPERATOR");
    let (login, successor) = (person.issue("scope: REQUEST"), person.issue(""));
    assert_eq!(revoke(&successor, &person.token_id()), "OK");
    assert_eq!([&person, &login, &successor].map(Actor::works), [false, false, true]);
}

#[test]
fn a_login_or_a_machine_may_revoke_only_itself() {
    let world = seeded();
    let root = Actor::root(&world);
    let agent = root.issue("role: AGENT");
    let sibling = root.issue(&format!("memberId: {}", agent.id()));
    let (login, operator) = (root.issue("scope: REQUEST"), root.issue("role: OPERATOR"));
    for (actor, other, refusal) in [
        (&login, &root, "FULL_TOKEN_NEEDED"),
        (&agent, &sibling, "NOT_FOUND"),
        (&operator, &root, "NOT_FOUND"),
    ] {
        assert_eq!(revoke(actor, &other.token_id()), refusal);
        assert_eq!(revoke(actor, &actor.token_id()), "OK");
        assert_eq!([actor, other].map(Actor::works), [false, true]);
    }
}

#[test]
fn nobody_gets_a_token_that_acts_as_another_person() {
    let world = seeded();
    let root = Actor::root(&world);
    let by_access =
        root.get(r#"mutation { addMember(input: { email: "a@example.com", role: ADMIN }) { id } }"#);
    let (admin, operator) = (root.issue("role: ADMIN"), root.issue("role: OPERATOR"));
    let attempt = |actor: &Actor, input: &str| {
        actor.code(&format!(r#"mutation {{ createToken(input: {{ name: "t", {input} }}) {{ secret }} }}"#))
    };

    for person in [
        by_access["id"].to_string(),
        root.id(),
        operator.id(),
        json!(mnemose_domain::system::PROBE).to_string(),
    ] {
        assert_eq!(attempt(&admin, &format!("memberId: {person}")), "FORBIDDEN");
    }
    assert_eq!(attempt(&operator, "role: ADMIN"), "FORBIDDEN");
    assert_eq!(attempt(&admin, "role: PROBE"), "BAD_INPUT");
    assert_eq!(attempt(&root.issue("scope: REQUEST"), ""), "FULL_TOKEN_NEEDED");
    assert_eq!(
        admin.get("{ viewer { member { sponsorId } } }")["member"]["sponsorId"].to_string(),
        root.id()
    );
}

#[test]
fn only_an_admin_lists_other_members_tokens() {
    let world = seeded();
    let root = Actor::root(&world);
    let viewer = root.issue("role: VIEWER");
    let roles = |actor: &Actor| actor.get("{ tokens { nodes { role } } }")["nodes"].as_array().unwrap().len();
    assert_eq!([&root, &root.issue("scope: REQUEST"), &viewer].map(roles), [3, 3, 1]);
}

#[test]
fn a_leaked_token_can_be_revoked_while_its_tenant_is_suspended() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.found("acme");
    let leaked = admin.issue("role: AGENT");
    root.get(r#"mutation { updateTenant(tenant: "acme", input: { status: SUSPENDED }) { id } }"#);
    assert_eq!((revoke(&admin, &leaked.token_id()).as_str(), leaked.works()), ("OK", false));
}

#[test]
fn a_tenant_whose_admin_is_locked_out_is_rescued_by_way_of_suspension() {
    let world = seeded();
    let root = Actor::root(&world);
    root.found("acme");
    let appoint =
        || root.code(r#"mutation { issueTenantAdminToken(tenant: "acme", name: "rescuer") { secret } }"#);
    assert_eq!(appoint(), "CONFLICT");
    root.get(r#"mutation { updateTenant(tenant: "acme", input: { status: SUSPENDED }) { id } }"#);
    assert_eq!(appoint(), "OK");
}
