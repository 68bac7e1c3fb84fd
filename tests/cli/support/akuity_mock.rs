//! A stand-in for Akuity's API on loopback, which answers with the bytes that a test gives it.

use std::io::Write;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use super::Request;

/// Bytes for the wire. The connection closes after them.
#[derive(Clone, Default)]
pub struct Reply {
    pub text: String,
    /// Sent again and again after the text, until the client hangs up.
    pub endless: String,
}

impl Reply {
    pub fn raw(text: impl Into<String>) -> Self {
        Self { text: text.into(), endless: String::new() }
    }

    /// Each header ends with CRLF.
    pub fn new(status: u16, headers: &str, body: &str) -> Self {
        Self::raw(format!(
            "HTTP/1.1 {status} \r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::new(status, "Content-Type: application/json\r\n", &body.to_string())
    }

    pub fn error(status: u16, code: u8, message: &str) -> Self {
        Self::json(status, serde_json::json!({"code": code, "message": message, "details": []}))
    }
}

pub struct Mock {
    address: SocketAddr,
    thread: JoinHandle<Vec<Request>>,
}

impl Mock {
    pub fn start(mut answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let exchange = move |mut stream: TcpStream| {
            let request = Request::read(&stream)?;
            let reply = answer(&request);
            let mut is_open = stream.write_all(reply.text.as_bytes()).is_ok();
            while is_open && !reply.endless.is_empty() {
                is_open = stream.write_all(reply.endless.as_bytes()).is_ok();
            }
            Some(request)
        };
        Self { address, thread: thread::spawn(move || listener.incoming().flatten().map_while(exchange).collect()) }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every request, in order.
    pub fn stop(self) -> Vec<Request> {
        drop(TcpStream::connect(self.address).unwrap());
        self.thread.join().unwrap()
    }
}
