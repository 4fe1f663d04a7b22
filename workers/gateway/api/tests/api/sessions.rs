use jiff::SignedDuration;
use mnemose_api::Request;
use mnemose_store::{fakes::World, sessions::MAX_PER_DAY};
use serde_json::json;

use crate::{ANONYMOUS, body, code, header, post, scene::Actor, seeded, send};

const ORIGIN: &str = "https://mnemose.example";

fn request(query: &str) -> Request {
    Request { url: format!("{ORIGIN}/graphql"), ..post(ANONYMOUS, &json!({ "query": query })) }
}

/// Gives the whole `Set-Cookie` value.
fn sign_in(actor: &Actor) -> String {
    let request =
        request("mutation { signIn }").with_header("authorization", format!("Bearer {}", actor.secret));
    header(&send(actor.world, request), "set-cookie").unwrap().into()
}

fn from_console(cookie: &str, query: &str) -> Request {
    let cookies = format!("other=1; {}", cookie.split(';').next().unwrap());
    request(query)
        .with_header("cookie", cookies)
        .with_header("origin", ORIGIN)
        .with_header("mnemose-csrf", "1")
}

fn answer(world: &World, request: Request) -> String {
    code(&body(&send(world, request))).into()
}

fn is_signed_in(world: &World, cookie: &str) -> bool {
    answer(world, from_console(cookie, "{ viewer { scope } }")) == "OK"
}

#[test]
fn the_cookie_is_closed_to_scripts_and_other_sites_and_is_not_stored() {
    let world = seeded();
    let cookie = sign_in(&Actor::root(&world));
    let (secret, attributes) =
        cookie.strip_prefix("__Host-mnemose-session=").unwrap().split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; Max-Age=43200; HttpOnly; SameSite=Strict; Secure");
    assert!(is_signed_in(&world, &cookie));
    assert_eq!(world.sessions.state.borrow().len(), 1);
    assert!(!format!("{:?}", world.sessions.state).contains(secret));
}

#[test]
fn a_session_ends_at_once_though_the_namespace_still_has_it() {
    let world = seeded();
    let root = Actor::root(&world);
    let people = [(); 4].map(|()| root.issue("role: OPERATOR"));
    let cookies = people.each_ref().map(sign_in);
    let signed_in = || cookies.each_ref().map(|cookie| is_signed_in(&world, cookie));

    let response = send(&world, from_console(&cookies[0], "mutation { signOut }"));
    assert!(header(&response, "set-cookie").unwrap().contains("Max-Age=0"));
    root.get(&format!("mutation {{ revokeToken(id: {}) {{ id }} }}", people[1].token_id()));
    root.get(&format!("mutation {{ removeMember(id: {}) {{ id }} }}", people[2].id()));
    assert_eq!(signed_in(), [false, false, false, true]);
    world.wait(SignedDuration::from_hours(12));
    assert_eq!(signed_in(), [false; 4]);
    assert_eq!(world.sessions.state.borrow().len(), 4);
}

#[test]
fn neither_a_session_nor_a_saved_login_opens_a_session() {
    let world = seeded();
    let root = Actor::root(&world);
    let cookie = sign_in(&root);
    for mutation in ["mutation { signIn }", "mutation { createSignInCode }"] {
        assert_eq!(answer(&world, from_console(&cookie, mutation)), "CONFLICT");
        assert_eq!(root.issue("scope: REQUEST").code(mutation), "FULL_TOKEN_NEEDED");
    }
}

#[test]
fn one_member_cannot_spend_the_namespaces_writes() {
    let world = seeded();
    let root = Actor::root(&world);
    let viewer = root.issue("role: VIEWER");
    for _ in 0..MAX_PER_DAY {
        send(&world, from_console(&sign_in(&viewer), "mutation { signOut }"));
    }
    assert_eq!(
        [&viewer, &viewer.issue(""), &root].map(|actor| actor.code("mutation { signIn }")),
        ["CONFLICT", "CONFLICT", "OK"]
    );
    world.wait(SignedDuration::from_hours(24));
    assert_eq!(viewer.code("mutation { signIn }"), "OK");
}

#[test]
fn only_the_latest_sign_in_code_works_and_only_once() {
    let world = seeded();
    let [old, new] = [(); 2].map(|()| Actor::root(&world).get("mutation { createSignInCode }"));
    let redeem = |code| {
        let response =
            send(&world, request(&format!("mutation {{ redeemSignInCode(code: {code}) {{ scope }} }}")));
        header(&response, "set-cookie").is_some_and(|cookie| is_signed_in(&world, cookie))
    };
    assert_eq!([&old, &new, &new].map(redeem), [false, true, false]);
}

#[test]
fn a_token_or_session_is_refused_for_another_tenant() {
    let world = seeded();
    let root = Actor::root(&world);
    root.found("acme");
    let query = "{ viewer { scope } }";
    for (tenant, verdict) in [("system", "OK"), ("acme", "FORBIDDEN"), ("none", "FORBIDDEN")] {
        let by_token = request(query).with_header("authorization", format!("Bearer {}", root.secret));
        for request in [by_token, from_console(&sign_in(&root), query)] {
            assert_eq!(answer(&world, request.with_header("mnemose-tenant", tenant)), verdict);
        }
    }
}

#[test]
fn another_sites_page_cannot_use_the_cookie() {
    let world = seeded();
    let cookie = sign_in(&Actor::root(&world));
    let freeze = || from_console(&cookie, "mutation { setFrozen(frozen: true) }");
    let mut unmarked = freeze();
    unmarked.headers.remove("mnemose-csrf");
    for forged in [
        unmarked,
        freeze().with_header("origin", "https://blog.mnemose.example"),
        freeze().with_header("origin", "null"),
        freeze().with_header("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(answer(&world, forged), "FORBIDDEN");
    }
    assert_eq!(answer(&world, freeze()), "OK");
}

#[test]
fn a_session_in_use_costs_a_query_one_call_with_its_check() {
    let world = seeded();
    let cookie = sign_in(&Actor::root(&world));
    assert!(is_signed_in(&world, &cookie));
    let calls = world.calls();
    assert_eq!(answer(&world, from_console(&cookie, "{ commands { nodes { id } } }")), "OK");
    assert_eq!(world.calls() - calls, 1);
}
