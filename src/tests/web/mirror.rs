//! A server that answers with the request's own bytes, but for a page, cookies and redirects.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

fn main() {
    let port: u16 = std::env::args().nth(1).unwrap().parse().unwrap();
    for stream in TcpListener::bind(("127.0.0.1", port)).unwrap().incoming() {
        let mut stream = BufReader::new(stream.unwrap());
        let lines = (&mut stream).lines().map(Result::unwrap);
        let mut head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head
            .iter()
            .find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).unwrap();
        head[1..].sort();
        let (status, page) = match head[0].split(' ').nth(1).unwrap() {
            "/page" => (
                "200 OK\r\nContent-Type: text/html; charset=ISO-8859-1\r\nSet-Cookie: a=1, 2\r\nSet-Cookie: b=2".into(),
                b"<form action=/save><input type=hidden name=city value=K\xf6ln></form>".to_vec(),
            ),
            path if path.starts_with("/30") => (
                format!("{} Moved\r\nLocation: /moved", &path[1..]),
                Vec::new(),
            ),
            _ => (
                "200 OK".into(),
                [head.join("\n").as_bytes(), b"\n\n", &body].concat(),
            ),
        };
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n",
            page.len()
        );
        let answer = [head.into_bytes(), page].concat();
        stream.get_mut().write_all(&answer).unwrap();
    }
}
