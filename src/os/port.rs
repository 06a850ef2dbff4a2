//! A free loopback port that no other worker or run will choose meanwhile.

use std::borrow::Cow;
use std::io;
use std::net::{TcpListener, UdpSocket};

use regex::bytes::Regex;

pub const LOOPBACK: &str = "127.0.0.1";

pub struct Port {
    pub number: u16,
    in_addresses: Regex,
    /// The TCP port is free between two servers, so the UDP port of the same number reserves it.
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> io::Result<Port> {
        loop {
            let number = TcpListener::bind((LOOPBACK, 0))?.local_addr()?.port();
            match UdpSocket::bind((LOOPBACK, number)) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                claim => {
                    let pattern =
                        format!(r"(?i-u)((?:127\.0\.0\.1|localhost)(?::|%3A| Port )){number}\b");
                    return Ok(Port {
                        number,
                        in_addresses: Regex::new(&pattern).map_err(io::Error::other)?,
                        _claim: claim?,
                    });
                }
            }
        }
    }

    /// A page may give its own address, which differs from worker to worker.
    pub fn blanked(&self, page: Vec<u8>) -> Vec<u8> {
        match self.in_addresses.replace_all(&page, b"${1}PORT") {
            Cow::Owned(changed) => changed,
            Cow::Borrowed(_) => page,
        }
    }
}
