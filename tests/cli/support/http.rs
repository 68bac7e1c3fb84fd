//! Reads a request for the test servers. It shares no code with the product.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    /// `None` for a connection that sends nothing, or breaks.
    pub fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = head.next()?;
        let (method, path) = line.trim_end_matches(" HTTP/1.1").split_once(' ')?;
        let headers =
            head.filter_map(|line| line.split_once(": ").map(|(key, text)| (key.to_lowercase(), text.into())));
        let mut request =
            Self { method: method.into(), path: path.into(), headers: headers.collect(), body: String::new() };
        let length = request.header("content-length").parse().unwrap_or(0);
        reader.take(length).read_to_string(&mut request.body).ok()?;
        Some(request)
    }

    /// `GET /path?query`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The wanted headers as they are sent, each ending in CRLF.
    pub fn header_lines(&self, wanted: impl Fn(&str) -> bool) -> String {
        self.headers.iter().filter(|(name, _)| wanted(name)).map(|(name, text)| format!("{name}: {text}\r\n")).collect()
    }
}
