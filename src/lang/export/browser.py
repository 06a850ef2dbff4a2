from __future__ import annotations

import contextlib
import http.client
import http.cookiejar
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

import pytest

HOST = "127.0.0.1"
SECONDS = 20
MOST_REDIRECTS = 20


class Request(NamedTuple):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: str | None
    keep_hidden: bool
    is_observed: bool


class Forms(HTMLParser):
    """The action and the hidden inputs of each form of a page."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.forms: list[tuple[str | None, list[tuple[str, str]]]] = [(None, [])]
        self.current = self.forms[0]
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        own = {name: value or "" for name, value in reversed(attrs)}
        is_hidden = own.get("type", "").lower() == "hidden" and "disabled" not in own
        if tag == "form":
            self.current = (own.get("action", ""), [])
            self.forms.insert(-1, self.current)
        elif tag == "input" and is_hidden and own.get("name"):
            self.current[1].append((own["name"], own.get("value", "")))

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            self.current = self.forms[-1]


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    port: int

    def connect(self) -> http.client.HTTPConnection:
        """Waits until it listens. A connection with no request could upset a simple server."""
        deadline = time.monotonic() + SECONDS
        while True:
            connection = http.client.HTTPConnection(HOST, self.port, SECONDS)
            with contextlib.suppress(ConnectionRefusedError):
                connection.connect()
                return connection
            assert self.process.poll() is None and time.monotonic() < deadline, "it does not listen"
            time.sleep(0.01)


class Browser:
    def __init__(self, server: Server) -> None:
        self.server, self.port, self.address, self.page = server, server.port, "", b""
        self.cookies = http.cookiejar.CookieJar()
        self.observed: list[tuple[int, bytes]] = []

    def with_hidden(self, request: Request) -> Request:
        """Adds the hidden inputs of the last page's form for this path, or else of any form."""
        path, _, query = request.target.partition("?")

        def rank(form: tuple[str | None, list[tuple[str, str]]]) -> tuple[bool, bool]:
            action, hidden = form
            is_aimed = action is not None and urlsplit(urljoin(self.address, action)).path == path
            return not is_aimed, not hidden

        _, hidden = min(Forms(self.page.decode(errors="replace")).forms, key=rank)
        fields = query if request.body is None else request.body
        if request.body is not None and fields.startswith("{"):
            return request._replace(body=json.dumps(dict(hidden) | json.loads(fields)))
        given = dict(parse_qsl(fields, keep_blank_values=True))
        more = urlencode([field for field in hidden if field[0] not in given])
        fields = "&".join(part for part in (fields, more) if part)
        if request.body is None:
            return request._replace(target=f"{path}?{fields}" if fields else path)
        return request._replace(body=fields)

    def send(self, request: Request) -> http.client.HTTPResponse:
        self.address = f"http://{HOST}:{self.port}{request.target}"
        for_cookies = urllib.request.Request(self.address)
        self.cookies.add_cookie_header(for_cookies)
        headers = {"host": f"{HOST}:{self.port}", "user-agent": "seed", "accept": "*/*"}
        headers |= dict(request.headers)
        cookies = [for_cookies.get_header("Cookie"), headers.pop("cookie", None)]
        if any(cookies):
            headers["cookie"] = "; ".join(filter(None, cookies))
        body = None if request.body is None else request.body.encode()
        if body is not None:
            headers["content-length"] = str(len(body))
        with contextlib.closing(self.server.connect()) as connection:
            connection.putrequest(request.method, request.target, True, True)
            for name, value in headers.items():
                connection.putheader(name, value.encode())
            connection.endheaders(body)
            response = connection.getresponse()
            self.page = response.read()
        self.cookies.extract_cookies(response, for_cookies)
        if request.is_observed:
            self.observed.append((response.status, self.page))
        return response

    def visit(self, request: Request) -> None:
        """Follows redirects, on this server only."""
        request = self.with_hidden(request) if request.keep_hidden else request
        here = {f"{HOST}:{self.port}", f"localhost:{self.port}", dict(request.headers).get("host")}
        for _ in range(MOST_REDIRECTS + 1):
            response = self.send(request)
            location = response.getheader("location")
            to = urlsplit(urljoin(self.address, location or ""))
            is_redirect = location is not None and response.status in (301, 302, 303, 307, 308)
            if not is_redirect or to.scheme != "http" or to.netloc not in here:
                return
            target = to.path + (f"?{to.query}" if to.query else "")
            request = request._replace(target=quote(target, "%/?&=+:;,@!$'()*[]", "latin-1"))
            was_post = response.status in (301, 302) and request.method == "POST"
            if was_post or (response.status == 303 and request.method != "HEAD"):
                headers = [own for own in request.headers if not own[0].startswith("content-")]
                request = request._replace(method="GET", body=None, headers=headers)


class Site(NamedTuple):
    start: list[str]
    reset_command: list[str] | None
    reset_request: Request | None
    masks: list[str]

    @contextlib.contextmanager
    def running(self) -> Iterator[Server]:
        """Starts a server for one test."""
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]

        def filled(word: str) -> str:
            if "SEED_BIN" in word and "SEED_BIN" not in os.environ:
                pytest.fail("put the path of the server's executable in the variable SEED_BIN")
            word = word.replace("SEED_PORT", str(port))
            return word.replace("SEED_BIN", os.environ.get("SEED_BIN", ""))

        reset = [filled(word) for word in self.reset_command or []]
        if reset and not any("SEED_PORT" in word for word in self.reset_command or []):
            subprocess.run(reset, check=True, timeout=SECONDS)
            reset = []
        words = [filled(word) for word in self.start]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True)
        server = Server(process, port)
        try:
            if reset:
                server.connect().close()
                subprocess.run(reset, check=True, timeout=SECONDS)
            if own := self.reset_request:
                body = own.body and filled(own.body)
                Browser(server).visit(own._replace(target=filled(own.target), body=body))
            yield server
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def observe(self, requests: list[Request]) -> tuple[str, str, str]:
        """The responses before the last; then the last one's status, unless it is 200, and body."""
        with self.running() as server:
            browser = Browser(server)
            for request in requests:
                browser.visit(request)

        def masked(page: bytes) -> str:
            address = rf"(?i)((?:127\.0\.0\.1|localhost)(?::|%3A| Port )){server.port}\b"
            text = re.sub(address, r"\1PORT", page.decode(errors="replace"))
            for mask in self.masks:
                text = re.sub(mask, "", text)
            return text

        *earlier, (status, body) = browser.observed
        before = b"".join(b"Answered(%d)\n%b\n" % response for response in earlier)
        return masked(before), "" if status == 200 else f"status {status}", masked(body)
