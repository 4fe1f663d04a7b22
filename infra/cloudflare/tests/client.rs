//! The client against scripted replies.
#![cfg(test)]

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use mnemose_cloudflare::d1::Repeat;
use mnemose_cloudflare::{Account, Request, Response, Transport};
use serde_json::{Value, json};
use tokio::time::Instant;

type Reply = Result<Response, String>;

struct Script {
    replies: RefCell<VecDeque<Reply>>,
    calls: Rc<RefCell<Vec<String>>>,
}

#[async_trait(?Send)]
impl Transport for Script {
    async fn send(&self, request: &Request) -> Reply {
        self.calls.borrow_mut().push(format!(
            "{} {}",
            request.method,
            request.path.replace("/accounts/a", "")
        ));
        self.replies.borrow_mut().pop_front().expect("a call beyond the script")
    }
}

fn scripted(replies: impl IntoIterator<Item = Reply>) -> (Account, Rc<RefCell<Vec<String>>>) {
    let calls = Rc::<RefCell<_>>::default();
    (
        Account::new(
            "a",
            Script { replies: RefCell::new(replies.into_iter().collect()), calls: calls.clone() },
        ),
        calls,
    )
}

fn reply(status: u16, body: impl ToString) -> Reply {
    Ok(Response { status, retry_after: None, body: body.to_string().into() })
}

fn ok(result: Value) -> Reply {
    reply(200, json!({ "success": true, "errors": [], "result": result }))
}

fn refused(status: u16, code: u32) -> Reply {
    reply(status, json!({ "success": false, "errors": [{ "code": code, "message": "no" }], "result": null }))
}

fn queue(name: &str) -> Value {
    json!({ "queue_id": format!("id-{name}"), "queue_name": name })
}

fn lost() -> Reply {
    Err("connection reset".into())
}

#[tokio::test]
async fn a_list_without_a_total_is_read_until_a_page_is_empty() {
    let page = |items: Value| {
        reply(200, json!({ "success": true, "result": items, "result_info": { "per_page": 20 } }))
    };
    let (account, _) = scripted([page(json!([queue("a")])), page(json!([queue("b")])), page(json!([]))]);
    let names: Vec<_> = account.queues().await.unwrap().into_iter().map(|queue| queue.queue_name).collect();
    assert_eq!(names, ["a", "b"]);
}

#[tokio::test]
async fn http_200_without_success_is_a_failure() {
    let (account, _) = scripted([refused(200, 10000)]);
    assert!(account.queues().await.unwrap_err().is_not_permitted());
}

#[tokio::test(start_paused = true)]
async fn a_throttled_create_waits_as_told_and_is_sent_again() {
    let throttled =
        Ok(Response { status: 429, retry_after: Some(Duration::from_secs(300)), body: "slow".into() });
    let (account, calls) = scripted([throttled, refused(200, 971), ok(queue("a"))]);
    let started = Instant::now();
    account.create_queue("a").await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(300));
    assert_eq!(*calls.borrow(), ["POST /queues"; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_create_whose_reply_was_lost_is_looked_up_and_not_repeated() {
    let (account, calls) = scripted([lost(), ok(json!([queue("ab"), queue("a")]))]);
    assert_eq!(account.create_queue("a").await.unwrap().queue_id, "id-a");
    assert_eq!(*calls.borrow(), ["POST /queues", "GET /queues"]);
}

#[tokio::test(start_paused = true)]
async fn a_lost_create_that_shows_late_is_found_after_the_duplicate_error() {
    let (account, _) = scripted([lost(), ok(json!([])), refused(409, 11009), ok(json!([queue("a")]))]);
    assert_eq!(account.create_queue("a").await.unwrap().queue_id, "id-a");
}

#[tokio::test]
async fn a_duplicate_that_we_cannot_have_made_is_not_taken_for_ours() {
    let (account, _) = scripted([refused(409, 11009)]);
    assert!(account.create_queue("a").await.unwrap_err().has_code(&[11009]));
}

#[tokio::test(start_paused = true)]
async fn only_the_products_own_not_found_means_absent() {
    let (account, _) = scripted([refused(404, 10006)]);
    assert!(account.bucket("b").await.unwrap().is_none());
    for other in [refused(403, 10000), refused(404, 7003), refused(404, 10007), reply(404, "<html>")] {
        assert!(scripted([other]).0.bucket("b").await.is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn reads_are_retried_a_few_times_and_writes_to_d1_never() {
    let (account, calls) = scripted([lost(), reply(502, "<html>"), refused(500, 1), lost(), lost()]);
    assert_eq!(
        account.queues().await.unwrap_err().to_string(),
        "GET /accounts/a/queues failed: no reply (connection reset)"
    );
    assert_eq!(calls.borrow().len(), 5);

    let (account, calls) = scripted([lost()]);
    assert!(account.query("d", &[], Repeat::Never).await.is_err());
    assert_eq!(calls.borrow().len(), 1);
}

#[tokio::test]
async fn a_key_stays_one_path_segment() {
    let (account, calls) = scripted([reply(200, "raw")]);
    assert_eq!(account.value("n", "a/../b?c#d").await.unwrap().unwrap(), b"raw");
    assert_eq!(*calls.borrow(), ["GET /storage/kv/namespaces/n/values/a%2F..%2Fb%3Fc%23d"]);
}
