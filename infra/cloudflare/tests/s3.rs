//! The S3 client against scripted replies on loopback.
#![cfg(test)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use mnemose_cloudflare::s3::{Object, Objects, S3Objects, empty};
use sha2::{Digest, Sha256};

const TOKEN: &str = "the-api-token";

/// Gives the client, and each request as its first line, a space and its body.
fn scripted(replies: Vec<String>) -> (S3Objects, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for reply in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<_> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut request = head[0].replace("HTTP/1.1", "");
            (&mut stream).take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            sender.send(request.trim_end().to_owned()).unwrap();
            stream.get_mut().write_all(reply.as_bytes()).unwrap();
        }
    });
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    (S3Objects::new(http, endpoint, "id", &TOKEN.into()), requests)
}

fn reply(status: u16, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn refusal(status: u16, code: &str) -> String {
    reply(status, "", &format!("<Error><Code>{code}</Code><Message>no</Message></Error>"))
}

fn listing(keys: &[&str], rest: &str) -> String {
    let contents: String = keys.iter().map(|key| format!("<Contents><Key>{key}</Key></Contents>")).collect();
    reply(
        200,
        "",
        &format!("<ListBucketResult>{contents}<EncodingType>url</EncodingType>{rest}</ListBucketResult>"),
    )
}

#[tokio::test]
async fn a_get_is_repeated_after_a_lost_reply_or_a_passing_failure_and_keeps_only_metadata() {
    let found = reply(200, "etag: 1\r\ncontent-type: a/b\r\nx-amz-meta-by: é\r\n", "body");
    let (s3, _requests) = scripted(vec![String::new(), refusal(503, "SlowDown"), found]);
    let headers = [("content-type".into(), "a/b".into()), ("x-amz-meta-by".into(), "é".into())].into();
    assert_eq!(s3.get("b", "k").await.unwrap(), Some(Object { bytes: "body".into(), headers }));
}

#[tokio::test]
async fn only_no_such_key_means_absent_and_no_error_shows_a_secret() {
    let others =
        [refusal(404, "NoSuchBucket"), reply(404, "", "<html>"), refusal(403, "SignatureDoesNotMatch")];
    let (s3, _requests) = scripted([&[refusal(404, "NoSuchKey")], &others[..]].concat());
    assert_eq!(s3.get("b", "k").await.unwrap(), None);
    for _ in others {
        let error = format!("{:?}", s3.get("b", "k").await.unwrap_err());
        assert!(!error.contains(TOKEN) && !error.contains(&hex::encode(Sha256::digest(TOKEN))));
    }
}

#[tokio::test]
async fn a_key_never_addresses_another_object_or_bucket() {
    let (s3, requests) = scripted(vec![reply(200, "", "")]);
    s3.put("b", "/a b/~?#%", &Object::default()).await.unwrap();
    for key in ["", ".", "../other/k", "a/./b"] {
        assert!(s3.get("b", key).await.unwrap_err().to_string().contains("no URL can name"));
    }
    assert_eq!(Vec::from_iter(requests), ["PUT /b//a%20b/~%3F%23%25"]);
}

#[tokio::test]
async fn emptying_follows_every_page_and_deletes_exactly_the_listed_keys() {
    let more = "<IsTruncated>true</IsTruncated><NextContinuationToken>a+b=</NextContinuationToken>";
    let (s3, requests) = scripted(vec![
        listing(&["a+b%2B%3C", "padded%20"], more),
        reply(204, "", ""),
        reply(200, "", "<DeleteResult/>"),
        listing(&[], "<IsTruncated>false</IsTruncated>"),
    ]);
    empty(&s3, "b").await.unwrap();
    let expected = [
        "GET /b?list-type=2&encoding-type=url",
        "DELETE /b/padded%20",
        "POST /b?delete <Delete><Quiet>true</Quiet><Object><Key>a b+&lt;</Key></Object></Delete>",
        "GET /b?list-type=2&encoding-type=url&continuation-token=a%2Bb%3D",
    ];
    assert_eq!(Vec::from_iter(requests), expected);
}

#[tokio::test]
async fn a_bucket_that_is_gone_is_empty_but_one_with_a_key_left_is_not() {
    let (s3, _requests) = scripted(vec![
        refusal(404, "NoSuchBucket"),
        listing(&["k"], "<IsTruncated>false</IsTruncated>"),
        reply(200, "", "<DeleteResult><Error><Key>k</Key><Code>AccessDenied</Code></Error></DeleteResult>"),
    ]);
    empty(&s3, "b").await.unwrap();
    assert!(empty(&s3, "b").await.unwrap_err().to_string().contains("AccessDenied"));
}
