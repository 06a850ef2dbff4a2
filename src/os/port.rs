//! A free loopback port that no other worker or run will choose meanwhile.

use std::borrow::Cow;
use std::io;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

use regex::bytes::Regex;

use crate::runners::http::browser::HOST;

pub struct Port {
    pub number: u16,
    in_addresses: Regex,
    /// The port itself is free between two servers, so a name in the abstract namespace holds it.
    _claim: UnixDatagram,
}

impl Port {
    pub fn claim() -> io::Result<Port> {
        loop {
            let number = TcpListener::bind((HOST, 0))?.local_addr()?.port();
            match UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!(
                "seed-port-{number}"
            ))?) {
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
