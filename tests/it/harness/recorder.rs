//! A server that stands in for a webhook's URL or a provider, and keeps every request.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Body,
    extract::Request,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::Value;
use tokio::{net::TcpListener, sync::watch};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Seen {
    /// Null unless the body is JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Empty when it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub struct Reply {
    response: Response,
    held_until: Option<CancellationToken>,
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self::raw(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn raw(status: u16, body: impl Into<Body>) -> Self {
        Self { response: (StatusCode::from_u16(status).unwrap(), body.into()).into_response(), held_until: None }
    }

    pub fn status(status: u16) -> Self {
        Self::raw(status, "")
    }

    /// Never answers.
    pub fn hang() -> Self {
        Self::status(200).after(&CancellationToken::new())
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.response.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    /// Answers only once the test has cancelled `gate`.
    pub fn after(self, gate: &CancellationToken) -> Self {
        Self { held_until: Some(gate.clone()), ..self }
    }
}

type Responder = Arc<dyn Fn(&Seen) -> Reply + Send + Sync>;

#[derive(Clone)]
pub struct Recorder {
    /// With no slash at the end.
    pub url: String,
    seen: watch::Sender<Vec<Seen>>,
    responder: Arc<Mutex<Responder>>,
}

impl Recorder {
    /// It answers 200 until it is told otherwise.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let recorder = Self {
            url,
            seen: watch::Sender::default(),
            responder: Arc::new(Mutex::new(Arc::new(|_| Reply::status(200)))),
        };
        let shared = recorder.clone();
        let router = Router::new().fallback(move |request| shared.clone().answer(request));
        tokio::spawn(axum::serve(listener, router).into_future());
        recorder
    }

    async fn answer(self, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
            return StatusCode::BAD_REQUEST.into_response();
        };
        let seen = Seen { method: parts.method.to_string(), path: parts.uri.to_string(), headers: parts.headers, body };
        let responder = self.responder.lock().unwrap().clone();
        let reply = responder(&seen);
        self.seen.send_modify(|all| all.push(seen));
        if let Some(gate) = reply.held_until {
            gate.cancelled().await;
        }
        reply.response
    }

    pub fn respond(&self, responder: impl Fn(&Seen) -> Reply + Send + Sync + 'static) {
        *self.responder.lock().unwrap() = Arc::new(responder);
    }

    pub fn all(&self) -> Vec<Seen> {
        self.seen.borrow().clone()
    }

    /// Waits until this many requests have arrived, answered or not.
    pub async fn wait_for(&self, count: usize) -> Vec<Seen> {
        let mut changes = self.seen.subscribe();
        let arrived =
            tokio::time::timeout(std::time::Duration::from_mins(2), changes.wait_for(|all| all.len() >= count));
        arrived.await.unwrap_or_else(|_| panic!("gave up waiting for {count} requests")).unwrap().clone()
    }

    /// The `data` of each delivered event of one type.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.all()
            .iter()
            .filter(|seen| seen.header("x-prosalab-event") == kind)
            .map(|seen| seen.json()["data"].take())
            .collect()
    }

    /// The body of each send to Meta.
    pub fn sends(&self) -> Vec<Value> {
        self.all()
            .iter()
            .filter(|seen| seen.method == "POST" && seen.path.ends_with("/messages"))
            .map(Seen::json)
            .collect()
    }
}
