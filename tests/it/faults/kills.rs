//! `kill -9` under load. `PORTARIA_TEST_KILLS` says how often; `--nocapture` shows the counts.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Json, Router, routing::post};
use bytes::Bytes;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use uuid::Uuid;

use super::process::Process;
use crate::harness::*;

#[derive(Clone, Copy)]
enum Load {
    Event,
    Direct,
    Queued,
}

const SENDERS: [Load; 7] =
    [Load::Event, Load::Event, Load::Event, Load::Event, Load::Direct, Load::Direct, Load::Queued];

/// Only ids and phones are kept, since a long run makes millions of requests.
#[derive(Default)]
struct Ledger {
    last_number: usize,
    /// The ids of the acknowledged events, and the phones of the acknowledged dispatches.
    events: Vec<String>,
    direct: Vec<String>,
    queued: Vec<String>,
    /// How often the sink got each id, or `message.sent` for each phone.
    delivered: HashMap<String, usize>,
    /// How often the provider was asked to write to each phone.
    sent: HashMap<String, usize>,
}

type Shared = Arc<Mutex<Ledger>>;

impl Ledger {
    fn next_number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    fn counts(&self) -> [usize; 3] {
        [self.events.len(), self.direct.len(), self.queued.len()]
    }
}

/// The sink and the provider. Returns their URL.
async fn stand_ins(ledger: &Shared) -> String {
    let (for_sink, for_provider) = (ledger.clone(), ledger.clone());
    let sink = move |body: Bytes| {
        let event: Value = serde_json::from_slice(&body).unwrap();
        let key = event["data"]["contact"]["phone"].as_str().or(event["delivery_id"].as_str()).unwrap();
        *for_sink.lock().unwrap().delivered.entry(key.to_owned()).or_default() += 1;
        std::future::ready(())
    };
    let provider = move |Json(send): Json<Value>| {
        let to = send["to"].as_str().unwrap().trim_start_matches('+');
        *for_provider.lock().unwrap().sent.entry(to.to_owned()).or_default() += 1;
        std::future::ready(Json(json!({"messages": [{"id": meta::new_wamid()}]})))
    };
    let router = Router::new().route("/hook", post(sink)).route("/200/messages", post(provider));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// Posts until the server dies. Like a real sender it starts with the request that the last death cut off, and it
/// returns the number of the one that this death does.
async fn send_until_cut_off(client: &Client, ledger: &Shared, load: Load, mut number: usize) -> usize {
    loop {
        let (id, to) = (Uuid::from_u128(number as u128).to_string(), phone(number));
        let request = match load {
            Load::Event => client.signed(&json!({"event": "message.received", "delivery_id": id, "data": {}})),
            Load::Direct => client.to_template(UTILITY).json(&json!({"phone_number": to, "variables": ["Ana", "9h"]})),
            Load::Queued => client.to_template(MARKETING).json(&json!({"phone_number": to, "variables": ["Ana"]})),
        };
        let Ok(answer) = Answer::try_of(request).await else { return number };
        number = {
            let mut ledger = ledger.lock().unwrap();
            match answer.outcome() {
                (200, "accepted" | "duplicate") => ledger.events.push(id),
                (200, "sent") => ledger.direct.push(to),
                (200, "queued") => ledger.queued.push(to),
                (409 | 502 | 503, _) => {}
                other => panic!("unexpected answer {other:?}"),
            }
            ledger.next_number()
        };
        if matches!(load, Load::Queued) {
            // Requests join a queue faster than they leave it.
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

/// Waits for as long as the backlog keeps changing.
async fn drain(database: &Database) {
    let query = "SELECT CAST((SELECT count(*) FROM deliveries WHERE status = 'pending')
                           + (SELECT count(*) FROM requests WHERE status = 'queued') AS TEXT)";
    let mut left: Vec<String> = Vec::new();
    while left != ["0"] {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let before = left;
        left =
            eventually("the backlog to move", async || Some(database.texts(query).await).filter(|now| *now != before))
                .await;
    }
}

#[tokio::test]
async fn killing_the_server_under_load_loses_nothing_and_sends_nothing_twice() {
    let kills: usize = std::env::var("PORTARIA_TEST_KILLS").map_or(3, |kills| kills.parse().unwrap());
    let ledger = Shared::default();
    let url = stand_ins(&ledger).await;
    let setup = Setup::new(&format!(
        r#"
        delivery = {{ timeout = "2s", retry_schedule = ["1s", "1s", "1s", "1s", "1s", "1s", "1s", "1s"] }}
        connections.comercial = {{ base_url = "{url}", timeout = "2s" }}
        webhooks.crm = {{ url = "{url}/hook", events = ["message.received", "message.sent"] }}
        templates.promo.mode = "queued"
        "#
    ))
    .await;

    let mut numbers: Vec<usize> = SENDERS.iter().map(|_| ledger.lock().unwrap().next_number()).collect();
    for round in 0..kills {
        let process = Process::serve(&setup).await;
        let (client, before) = (Client::clone(&process), ledger.lock().unwrap().counts());
        let load =
            SENDERS.iter().zip(numbers).map(|(load, number)| send_until_cut_off(&client, &ledger, *load, number));
        let killer = async {
            let is_loaded = || ledger.lock().unwrap().counts().iter().zip(before).all(|(now, then)| *now > then);
            eventually("every kind of request to be answered", async || is_loaded().then_some(())).await;
            tokio::time::sleep(Duration::from_millis(50 + round as u64 * 73 % 200)).await;
            drop(process);
        };
        numbers = tokio::join!(join_all(load), killer).0;
    }
    let _survivor = Process::serve(&setup).await;
    drain(&setup.database).await;

    let query = "SELECT c.phone FROM messages m JOIN contacts c ON c.id = m.contact_id WHERE m.status = 'unknown'";
    let unknown: HashSet<String> = setup.database.texts(query).await.into_iter().collect();
    let ledger = ledger.lock().unwrap();
    let lost: Vec<_> =
        ledger.events.iter().chain(&ledger.direct).filter(|key| !ledger.delivered.contains_key(*key)).collect();
    let queued = ledger.queued.iter().filter(|to| !unknown.contains(*to));
    let unsent: Vec<_> = queued.chain(&ledger.direct).filter(|to| !ledger.sent.contains_key(*to)).collect();
    let twice: Vec<_> = ledger.sent.iter().filter(|(_, count)| **count > 1).collect();
    let [events, direct, queued] = ledger.counts();
    println!("{kills} kills; acknowledged: {events} events, {direct} direct and {queued} queued dispatches");
    println!("{} events lost, {} templates never sent, {} sent twice", lost.len(), unsent.len(), twice.len());
    let repeated = ledger.delivered.values().filter(|count| **count > 1).count();
    println!("{repeated} events delivered more than once, {} sends logged with an unknown outcome", unknown.len());
    assert!(lost.is_empty(), "never delivered: {lost:?}");
    assert!(unsent.is_empty(), "never sent: {unsent:?}");
    assert!(twice.is_empty(), "sent twice: {twice:?}");
}
