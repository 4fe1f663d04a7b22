use std::{cell::RefCell, rc::Rc};

use futures::executor::block_on;
use mnemose_domain::{incident::State::*, lifecycle::State};
use mnemose_store::{WebReply, secrets};
use serde_json::{Value, json};

use crate::{
    ROOT, column,
    pager::{add_autonomy, add_rule, down},
    shop::{Shop, change, everything_kept},
};

const KEY: &str = "model-key-model-key";

/// A shop whose rule names no remedy, and whose model gives `answers` in turn, then repeats the last.
/// With it come the questions that the model was asked.
fn advised(answers: &[Option<&str>]) -> (Shop, Rc<RefCell<Vec<Value>>>) {
    let shop = Shop::with(|catalog| {
        add_rule(catalog);
        add_autonomy(catalog, 1);
        catalog["alertRules"][0].as_object_mut().unwrap().remove("remedy");
        let origin = json!({ "name": "llm", "url": "https://llm.example", "headers": { "x-key": { "secret": "llm" } } });
        catalog["origins"].as_array_mut().unwrap().push(origin);
        catalog["models"] = json!([{ "name": "triage", "origin": "llm", "model": "tiny", "callsPerDay": 4 }]);
    });
    block_on(secrets::set(&shop.services, &ROOT, "llm", None, KEY)).unwrap();
    let (asked, service) = (Rc::<RefCell<Vec<Value>>>::default(), shop.service.clone());
    let (questions, answers): (_, Vec<_>) =
        (asked.clone(), answers.iter().map(|answer| answer.map(str::to_owned)).collect());
    shop.world.serve(move |request| {
        if request.url != "https://llm.example/v1/chat/completions" {
            return service.borrow_mut().answer(request);
        }
        assert!(request.headers.contains(&("x-key".into(), KEY.into())));
        let mut questions = questions.borrow_mut();
        questions.push(serde_json::from_str(request.body.as_ref().unwrap()).unwrap());
        let content = answers[questions.len().min(answers.len()) - 1].clone()?;
        Some(WebReply {
            status: 200,
            body: json!({ "choices": [{ "message": { "content": content } }] }).to_string().into(),
        })
    });
    (shop, asked)
}

fn answer(operation: &str, target: &str, input: Value) -> String {
    json!({ "diagnosis": format!("I was sent {KEY}"), "operation": operation, "target": target, "input": input }).to_string()
}

#[test]
fn a_models_proposal_is_labelled_and_waits_for_a_person_whatever_has_been_earned() {
    let valid = format!(
        "<think>{{ hm }}</think>\n```json\n{}\n```",
        answer("scale", "web", json!({ "replicas": 2 }))
    );
    let (shop, asked) = advised(&[Some(&answer("scale", "web", json!({}))), Some(&valid)]);
    shop.run(change("scale", "web", 2));
    assert!(shop.run(change("scale", "web", 2)).gate.licence.is_some());

    let course = shop.page(down("firing", "web")).course;
    let remedy = shop.command(shop.remedy());
    assert_eq!((course.model.as_deref(), remedy.progress.state), (Some("tiny"), State::AwaitingApproval));
    assert!(remedy.gate.held_because.unwrap().starts_with("the model tiny proposed it"));
    assert!(!everything_kept(&shop.world).contains(KEY));

    let text = |question: usize, message: usize| {
        asked.borrow()[question]["messages"][message]["content"].to_string()
    };
    assert!(text(0, 0).contains("scale") && !text(0, 0).contains("wipe"));
    assert!(text(0, 1).contains("draining") && !text(0, 1).contains(crate::shop::SECRET), "{}", text(0, 1));
    assert!(text(1, 1).contains("the input of scale is not valid"));
}

#[test]
fn an_answer_that_is_junk_or_names_what_it_may_not_changes_nothing() {
    let size = || json!({ "replicas": 2 });
    let cases = [
        ("Restart it!".into(), "holds no JSON object"),
        ("} {".into(), "holds no JSON object"),
        (json!({ "operation": ["scale", "set"] }).to_string(), "not the JSON that was asked for"),
        (answer("rm", "web", size()), "\"rm\" is not among"),
        (answer("wipe", "web", size()), "\"wipe\" is not among"),
        (answer("status", "web", json!({})), "\"status\" is not among"),
        (answer("flag.set", "flag:x", json!({ "key": "x", "enabled": true })), "\"flag.set\" is not among"),
        (answer("scale", "moon", size()), "needs one of these targets"),
        (answer("scale", "web\0", size()), "NUL"),
    ];
    for (answer, fault) in cases {
        let (shop, asked) = advised(&[Some(&answer)]);
        let course = shop.page(down("firing", "web")).course;
        assert!(course.state == NeedsPerson && course.cause.as_ref().unwrap().contains(fault), "{course:?}");
        assert_eq!((asked.borrow().len(), course.diagnosis), (3, None));
        assert_eq!(column(&shop.world, "SELECT operation FROM commands"), ["status"]);
    }
}

#[test]
fn a_model_that_proposes_nothing_leaves_its_diagnosis_for_a_person() {
    let (shop, _) = advised(&[Some(r#"{"diagnosis": "A blip.", "operation": null}"#)]);
    let course = shop.page(json!({ "status": "firing", "labels": { "alertname": "Unruled" } })).course;
    assert_eq!(
        (course.state, course.diagnosis.as_deref(), course.model.as_deref()),
        (NeedsPerson, Some("A blip."), Some("tiny"))
    );
}

#[test]
fn an_endpoint_that_is_down_is_tried_again_later_within_both_budgets() {
    let (shop, asked) = advised(&[None]);
    assert_eq!((shop.page(down("firing", "web")).course.state, asked.borrow().len()), (Diagnosing, 1));
    shop.minutes_pass(4);
    assert!(
        shop.incident().course.cause.unwrap().contains("in 3 tries; at the last, its endpoint gave no reply")
    );

    shop.page(down("firing", "api"));
    shop.minutes_pass(4);
    assert!(shop.incident().course.cause.unwrap().contains("has had its 4 calls"));
    shop.world.wait(jiff::SignedDuration::from_hours(24));
    shop.page(down("firing", "db"));
    assert_eq!(asked.borrow().len(), 5);
}
