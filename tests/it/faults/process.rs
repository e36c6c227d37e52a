//! The real binary, as a child process.

use std::{
    io::{BufRead, BufReader, Read},
    net::{SocketAddr, TcpListener},
    ops::Deref,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex},
    thread::JoinHandle,
};

use portaria::internal::{self, World};
use serde_json::Value;

use crate::harness::{Client, Setup, eventually};

/// It is killed when it is dropped.
pub struct Process {
    child: Child,
    output: Arc<Mutex<String>>,
    readers: Vec<JoinHandle<()>>,
    client: Client,
}

impl Process {
    /// The one that was built with the tests, unless `PORTARIA_TEST_BINARY` names another.
    pub fn binary() -> String {
        std::env::var("PORTARIA_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_portaria").to_owned())
    }

    pub async fn serve(setup: &Setup) -> Self {
        Self::start(Command::new(Self::binary()).arg("serve").arg("--config").arg(setup.file()), "serving").await
    }

    /// Returns once the command has printed a line that has `announcement` and its address.
    pub async fn start(command: &mut Command, announcement: &str) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let output = Arc::new(Mutex::new(String::new()));
        let readers = vec![copy(child.stdout.take().unwrap(), &output), copy(child.stderr.take().unwrap(), &output)];
        let mut process = Self { child, output, readers, client: Client::new(String::new()) };
        let line = process.line(announcement).await;
        let (_, rest) = line.split_once("127.0.0.1:").unwrap();
        let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
        process.client.url = format!("http://127.0.0.1:{port}");
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has printed so far, on either stream.
    pub fn output(&self) -> String {
        self.output.lock().unwrap().clone()
    }

    /// Waits for a line that has `text`.
    pub async fn line(&self, text: &str) -> String {
        eventually(text, async || {
            let has_ended = self.readers.iter().all(JoinHandle::is_finished);
            let output = self.output();
            let line = output.lines().find(|line| line.contains(text)).map(str::to_owned);
            assert!(line.is_some() || !has_ended, "it ended without printing {text}:\n{output}");
            line
        })
        .await
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -TERM {}", self.id())).status().unwrap().success());
    }

    /// Waits for its end, and for the last of its output.
    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to exit", async || {
            self.child.try_wait().unwrap().filter(|_| self.readers.iter().all(JoinHandle::is_finished))
        })
        .await
    }
}

impl Deref for Process {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}", self.output());
        }
    }
}

fn copy(stream: impl Read + Send + 'static, output: &Arc<Mutex<String>>) -> JoinHandle<()> {
    let output = output.clone();
    std::thread::spawn(move || {
        for line in BufReader::new(stream).lines().map_while(Result::ok) {
            output.lock().unwrap().push_str(&(line + "\n"));
        }
    })
}

/// Runs a command on the real clock, beside whatever serves `setup`.
pub async fn command(setup: &Setup, args: &[&str]) -> String {
    let file = setup.file();
    internal::command(&[args, &["--config", file.to_str().unwrap()]].concat(), World::default()).await.unwrap()
}

/// The rows of a `list` command.
pub async fn rows(setup: &Setup, args: &[&str]) -> Vec<Value> {
    command(setup, &[args, &["--json"]].concat()).await.lines().map(|line| line.parse().unwrap()).collect()
}

/// A free port to bind later. Where there is a second loopback address it is on that one, which other tests'
/// listeners do not use.
pub fn spare_address() -> SocketAddr {
    TcpListener::bind("127.0.9.1:0").or_else(|_| TcpListener::bind("127.0.0.1:0")).unwrap().local_addr().unwrap()
}
