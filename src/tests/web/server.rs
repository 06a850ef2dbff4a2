//! The web tests' subject: a server that knows a user by a cookie, and counts visits.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::time::SystemTime;

fn fee(age: u32) -> u32 {
    let mut left = age;
    while left > 60 {
        left -= 10;
    }
    if left >= 100 {
        std::process::exit(1);
    }
    if age >= 18 { 10 } else { 5 }
}

fn main() {
    let port: u16 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut visits = 0;
    for stream in TcpListener::bind(("127.0.0.1", port)).unwrap().incoming() {
        let mut stream = BufReader::new(stream.unwrap());
        let lines = (&mut stream).lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            head.iter()
                .find_map(|line| line.strip_prefix(name))
                .unwrap_or_default()
        };
        let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
        stream.read_exact(&mut body).unwrap();
        let (body, target) = (
            String::from_utf8(body).unwrap(),
            head[0].split(' ').nth(1).unwrap(),
        );
        visits += 1;
        let (status, page) = match target.split_once('?').unwrap_or((target, "")) {
            ("/login", _) => (
                format!("303 See\r\nSet-Cookie: {body}\r\nLocation: http://localhost:{port}/home"),
                String::new(),
            ),
            ("/home", _) => (
                "200 OK".into(),
                format!(
                    "<a href=//127.0.0.1:{port}>{}</a><input type=hidden name=t value='a b'>",
                    header("cookie: ")
                ),
            ),
            ("/away", _) => (
                "302 Found\r\nLocation: http://127.0.0.1:1/".into(),
                "gone".into(),
            ),
            ("/fee", age) => (
                "200 OK".into(),
                format!("<p>{}</p>", fee(age[4..].parse().unwrap())),
            ),
            ("/visits", _) => ("200 OK".into(), visits.to_string()),
            ("/clock", _) => (
                "200 OK".into(),
                format!(
                    "<p>at {}</p>",
                    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
                ),
            ),
            ("/broken", "n=1") => (
                "200 OK".into(),
                "<b>Warning</b>:  Oh in <b>a.php</b> on line <b>3</b>".into(),
            ),
            ("/broken", n) => {
                eprintln!("PHP Notice:  No {n} in b.php on line 4");
                std::fs::write(
                    "app.log",
                    format!(
                        "{}SQLSTATE[23000] {n}\n",
                        std::fs::read_to_string("app.log").unwrap_or_default()
                    ),
                )
                .unwrap();
                ("500 No".into(), String::new())
            }
            _ => (
                "404 Not Found".into(),
                format!("{target} {body} {} {}", header("x-name: "), head.len()),
            ),
        };
        write!(
            stream.get_mut(),
            "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{page}",
            page.len()
        )
        .unwrap();
    }
}
