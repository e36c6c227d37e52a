//! Rate limits, the flood guard, and whose address a request counts against.

use futures_util::future::join_all;
use serde_json::json;

use super::support::*;
use crate::harness::*;

const BEHIND_A_PROXY: &str = "trusted_proxies = ['127.0.0.1', '10.0.0.0/8']";

async fn lead_for(client: &Client, forwarded_for: &str) -> Answer {
    let request = client.to_leads().header("X-Forwarded-For", forwarded_for);
    Answer::of(request.json(&json!({"contact": {"phone": PHONE}}))).await
}

#[tokio::test]
async fn each_tier_admits_its_default_number_for_each_ip_and_for_the_endpoint() {
    let gateway = Gateway::with(&format!(
        "{BEHIND_A_PROXY}\ninbound.leads.rate_limit = '@unset'\ntemplates.promo.rate_limit = '@unset'\n\
         inbound.site = {{ auth_mode = 'public', variable_mapping = {{ phone = '$.phone' }} }}"
    ))
    .await;
    for (route, per_ip, per_endpoint) in
        [("incoming/leads", 10, 60), ("incoming/site", 5, 30), (&format!("template-dispatch/{MARKETING}"), 10, 60)]
    {
        let post = |ip: usize, number: usize| {
            let request = gateway.request("POST", &format!("/api/webhooks/{route}"));
            let body = json!({"contact": {"phone": phone(number)}, "phone": phone(number), "v1": "Ana"});
            let request = request.header("X-Forwarded-For", format!("203.0.113.{ip}"));
            Answer::of(request.header("X-Prosalab-Secret", INBOUND_SECRET).json(&body))
        };
        for number in 0..per_endpoint {
            if number == per_ip {
                assert_refused(&post(0, number).await, 429, "RATE_LIMITED", "IP");
            }
            assert_eq!(post(number / per_ip, number).await.status, 200, "{route}, request {number}");
        }
        let over = post(200, per_endpoint).await;
        assert_refused(&over, 429, "RATE_LIMITED", "endpoint");
        assert_eq!(over.header("retry-after"), "60");
    }
}

#[tokio::test]
async fn the_minute_slides_and_survives_a_restart() {
    let mut gateway = Gateway::with("inbound.leads.rate_limit.per_endpoint = 2").await;
    gateway.advance("30s");
    assert_eq!(gateway.lead(PHONE, "Ana").await.status, 200);
    gateway.advance("20s");
    assert_eq!(gateway.lead(PHONE, "Ana").await.status, 200);
    gateway.restart("").await;
    for (time, status, retry_after) in
        [("15s", 429, "25"), ("24s 999ms", 429, "1"), ("1ms", 200, ""), ("0s", 429, "20")]
    {
        gateway.advance(time);
        let answer = gateway.lead(PHONE, "Ana").await;
        assert_eq!((answer.status, answer.header("retry-after")), (status, retry_after), "after {time}");
    }
}

#[tokio::test]
async fn simultaneous_requests_do_not_overrun_a_limit() {
    let gateway = Gateway::with("inbound.leads.rate_limit.per_endpoint = 5").await;
    let phones: Vec<_> = (0..20).map(phone).collect();
    let answers = join_all(phones.iter().map(|phone| gateway.lead(phone, "Ana"))).await;
    assert_eq!(answers.iter().filter(|answer| answer.outcome() == LIMITED).count(), 15);
    assert_eq!(row_count(&gateway, "contacts").await, 5);
}

#[tokio::test]
async fn a_refusal_uses_up_nothing_but_a_wrong_secret_counts_against_its_ip() {
    let changes = format!("{BEHIND_A_PROXY}\ninbound.leads.rate_limit = {{ per_endpoint = 2, per_ip = 2 }}");
    let gateway = Gateway::with(&changes).await;
    for status in [401, 401, 429] {
        let request = gateway.request("POST", "/api/webhooks/incoming/leads").header("X-Forwarded-For", "203.0.113.1");
        assert_eq!(Answer::of(request).await.status, status);
        assert_eq!(gateway.lead("no phone", "Ana").await.status, 400);
    }
    assert_eq!(lead_for(&gateway, "203.0.113.1").await.outcome(), LIMITED);
    for outcome in [CREATED, UPDATED, LIMITED] {
        assert_eq!(gateway.lead(PHONE, "Ana").await.outcome(), outcome);
    }
}

#[tokio::test]
async fn forwarded_for_counts_only_behind_a_trusted_proxy_and_from_the_right() {
    let mut gateway = Gateway::with("inbound.leads.rate_limit.per_ip = 1").await;
    assert_eq!(lead_for(&gateway, "203.0.113.1").await.status, 200);
    assert_eq!(lead_for(&gateway, "203.0.113.2").await.status, 429);
    gateway.restart(BEHIND_A_PROXY).await;
    for (forwarded_for, status) in [
        ("203.0.113.1", 200),
        ("198.51.100.7, 203.0.113.1", 429),
        ("203.0.113.1, 10.1.2.3", 429),
        ("203.0.113.1:4711", 429),
        ("::ffff:203.0.113.1", 429),
        ("203.0.113.1, 203.0.113.2", 200),
        ("2001:db8:0:1::1", 200),
        ("2001:db8:0:1:ffff::2", 429),
        ("2001:db8:0:2::1", 200),
        ("203.0.113.3, unknown", 429),
    ] {
        assert_eq!(lead_for(&gateway, forwarded_for).await.status, status, "{forwarded_for}");
    }
}

#[tokio::test]
async fn the_flood_guard_covers_both_open_routes_together_and_spares_the_receiver() {
    // The guard runs on real time, so its limit is one whose next turn is a whole minute away.
    let gateway = Gateway::with(&format!("{BEHIND_A_PROXY}\nflood_limit = 1")).await;
    assert_eq!(gateway.dispatch("no-such-token", PHONE, &[]).await.status, 404);
    for answer in [gateway.lead(PHONE, "Ana").await, gateway.dispatch(MARKETING, PHONE, &["Ana"]).await] {
        assert_refused(&answer, 429, "RATE_LIMITED", "flood");
        assert!((1..=60).contains(&answer.header("retry-after").parse::<u32>().unwrap()));
    }
    assert_eq!(lead_for(&gateway, "203.0.113.1").await.outcome(), CREATED);
    assert_eq!(gateway.receive(&event("a", json!({}))).await.outcome(), ACCEPTED);
}
