use crate::{scene::Actor, seeded};

fn set_role(actor: &Actor, id: &str, role: &str) -> String {
    actor.code(&format!("mutation {{ setMemberRole(id: {id}, role: {role}) {{ id }} }}"))
}

fn remove(actor: &Actor, id: &str) -> String {
    actor.code(&format!("mutation {{ removeMember(id: {id}) {{ id }} }}"))
}

#[test]
fn the_last_admin_who_can_sign_in_stays() {
    let world = seeded();
    let admin = Actor::root(&world).found("acme");
    let locked_out = admin.issue("role: ADMIN");
    admin.get(&format!("mutation {{ revokeToken(id: {}) {{ id }} }}", locked_out.token_id()));
    assert_eq!([remove(&admin, &admin.id()), set_role(&admin, &admin.id(), "VIEWER")], ["CONFLICT"; 2]);

    let successor = admin.issue("role: ADMIN");
    assert_eq!(remove(&successor, &admin.id()), "OK");
    assert_eq!([&admin, &successor].map(Actor::works), [false, true]);
}

#[test]
fn root_can_be_neither_removed_nor_demoted() {
    let world = seeded();
    let root = Actor::root(&world);
    let admin = root.issue("role: ADMIN");
    assert_eq!([remove(&admin, &root.id()), set_role(&admin, &root.id(), "VIEWER")], ["CONFLICT"; 2]);
}

#[test]
fn a_new_role_holds_at_once_and_never_turns_a_machine_into_a_person() {
    let world = seeded();
    let root = Actor::root(&world);
    let (person, machine) = (root.issue("role: ADMIN"), root.issue("role: AGENT"));
    assert_eq!(set_role(&root, &person.id(), "VIEWER"), "OK");
    assert_eq!(person.code("mutation { setFrozen(frozen: true) }"), "FORBIDDEN");

    for (id, role) in [(machine.id(), "OPERATOR"), (machine.id(), "PROBE"), (person.id(), "AGENT")] {
        assert_eq!(set_role(&root, &id, role), "BAD_INPUT");
    }
}

#[test]
fn one_address_is_one_member_however_it_is_typed() {
    let world = seeded();
    let root = Actor::root(&world);
    let add = |input: &str| format!("mutation {{ addMember(input: {{ {input} }}) {{ id email }} }}");
    let member = root.get(&add(r#"email: " Ops@Example.COM", role: VIEWER"#));
    assert_eq!(member["email"], "ops@example.com");
    assert_eq!(root.get(&add(r#"email: "ops@example.com", role: VIEWER"#)), member);
    assert_eq!(root.code(&add(r#"email: "ops@example.com", role: ADMIN"#)), "CONFLICT");

    // The Kelvin sign lower-cases to an ASCII k.
    for input in [
        r#"email: "\u212Aim@example.com", role: ADMIN"#,
        r#"email: "a@b.c", role: AGENT"#,
        r#"serviceToken: "a.access", role: ADMIN"#,
        "role: ADMIN",
    ] {
        assert_eq!(root.code(&add(input)), "BAD_INPUT", "{input}");
    }
}
