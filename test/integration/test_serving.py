"""The daemon's HTTP server: who is served what, and its limits."""
import base64
import contextlib
import http.client
import signal
import socket
import ssl
import subprocess

import pytest

from conftest import BINARY, sparkwatch
from servers import Program, wait_for

API = "/api/v1/findings"
DEADLINE = 20


class Served:
    def __init__(self, process, port, tls):
        self.process, self.port, self.tls = process, port, tls

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=DEADLINE)

    def ask(self, path, method="GET", login=None, peer="127.0.0.1", **headers):
        if login:
            headers["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
        client = (http.client.HTTPSConnection("127.0.0.1", self.port, timeout=DEADLINE, context=self.tls) if self.tls
                  else http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE))
        client.source_address = peer, 0
        with contextlib.closing(client):
            client.request(method, path, headers=headers)
            response = client.getresponse()
            response.body = response.read()
            return response

    def exchange(self, request):
        """Everything that the server sends in answer to these bytes, until it hangs up."""
        with self.connect() as connection:
            connection.sendall(request)
            return connection.makefile("rb").read()


@pytest.fixture
def serve(tmp_path):
    (tmp_path / "logs").mkdir()
    with contextlib.ExitStack() as stack:
        def start(server="", host="127.0.0.1", tls=None):
            (tmp_path / "config.yaml").write_text(f"server: {{{server}}}")
            command = [BINARY, "watch", "logs", "--config", "config.yaml", "--listen", f"{host}:0"]
            daemon = stack.enter_context(Program(tmp_path, command, r":(\d+)/metrics", cwd=tmp_path))
            served = Served(daemon.process, daemon.port, tls)
            wait_for(lambda: served.ask("/-/ready").status == 200)
            return served
        yield start


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True, text=True).stdout


def write_users(directory, **passwords):
    lines = [f"{user}:{openssl('passwd', '-6', password)}" for user, password in passwords.items()]
    (directory / "users").write_text("# who may read findings\n" + "".join(lines), newline="\r\n")
    return "credentials_file: users"


def write_certificate(directory, name):
    openssl("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
            "subjectAltName=IP:127.0.0.1", "-keyout", directory / f"{name}.key", "-out", directory / f"{name}.pem")
    return ssl.create_default_context(cafile=directory / f"{name}.pem")


def test_methods_and_paths(serve):
    server = serve()
    got = server.ask("/-/healthy")
    head = server.exchange(b"HEAD /-/healthy HTTP/1.1\r\nConnection: close\r\n\r\n")
    assert got.status == 200 and head.endswith(b"\r\n\r\n") and b"Content-Length: %d\r\n" % len(got.body) in head
    refused = server.ask("/metrics", "DELETE")
    assert (refused.status, refused.getheader("Allow")) == (405, "GET, HEAD")
    missing = server.ask("/metric")
    assert missing.status == 404 and b"/metrics" in missing.body


def test_one_connection_serves_several_requests(serve):
    request = b"GET /-/healthy HTTP/1.1\r\nHost: localhost\r\n"
    assert serve().exchange((request + b"\r\n") * 2 + request + b"Connection: close\r\n\r\n").count(b"200 OK") == 3


@pytest.mark.parametrize("request_bytes, status", [
    (b"hello\r\n\r\n", 400),
    (b"\x16\x03\x01", 400),
    (b"GET /metrics HTTP/1.1\r\nCookie: " + b"x" * 100_000, 431),
    (b"POST /metrics HTTP/1.1\r\nContent-Length: 9000000000\r\n\r\n", 413),
], ids=["not HTTP", "TLS", "long header", "long body"])
def test_a_bad_request_is_refused_and_harms_nothing(serve, request_bytes, status):
    server = serve()
    assert server.exchange(request_bytes).startswith(b"HTTP/1.1 %d " % status)
    assert server.ask("/metrics").status == 200


def test_a_stalled_client_is_dropped(serve):
    assert serve("timeout: 100ms").exchange(b"GET /metrics HTTP/1.1\r\n") == b""


def test_idle_connections_give_way_to_a_scrape(serve):
    server = serve("max_connections: 3, timeout: 1h")
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(server.connect()) for _ in range(3)]
        assert server.ask("/metrics").status == 200
        assert idle[0].recv(1) == b""


def test_on_loopback_the_api_refuses_a_foreign_host(serve):
    server = serve("external_url: 'https://Watch.example.com/spark'")
    for host in ("localhost:1", "127.0.0.1", "[::1]:18090", "watch.example.com"):
        assert server.ask(API, Host=host).status == 200
    for host in ("other.example.com", "127.0.0.1.example.com", "localhost.example.com", ""):
        assert server.ask(API, Host=host).status == 403
    assert server.ask("/metrics", Host="other.example.com").status == 200


@pytest.mark.parametrize("url", ["https://example.com/données/[a]/", "http://[::1]:80/donn%c3%a9es/%5Ba%5D",
                                 "http://10.0.0.1.example.com/données/[a]"])
def test_a_prefix_matches_however_it_is_escaped(serve, url):
    server = serve(f"external_url: '{url}'")
    for prefix in "/donn%C3%A9es/%5Ba%5D", "/données/[a]":
        answer = server.exchange(f"GET {prefix}{API} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        assert answer.startswith(b"HTTP/1.1 200")


def test_on_another_address_the_api_is_off_without_credentials(serve):
    server = serve(host="0.0.0.0")
    assert [server.ask(path).status for path in ("/metrics", "/-/healthy", API)] == [200, 200, 403]


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_passwords(serve, tmp_path, host):
    server = serve(write_users(tmp_path, reader="pass:wörd", other="second"), host)
    challenge = server.ask(API)
    assert challenge.status == 401 and challenge.getheader("WWW-Authenticate").startswith("Basic ")
    for login in ("reader:pass:wörd", "reader:pass:wörd", "other:second"):
        assert server.ask(API, login=login).status == 200
    for login in ("reader:second", "reader:", "reader", "nobody:second"):
        assert server.ask(API, login=login).status == 401
    assert server.ask("/metrics").status == 200


def test_a_password_is_generated_once_and_can_be_replaced(serve, tmp_path):
    file = tmp_path / "password"
    (tmp_path / "config.yaml").write_text("server: {password_file: password}")
    sparkwatch("check-config", tmp_path / "config.yaml")
    assert not file.exists()
    server = serve("password_file: password", "0.0.0.0")
    password = file.read_text().strip()
    assert len(password) == 32 and file.stat().st_mode & 0o777 == 0o600
    assert password not in (tmp_path / "stderr").read_text()
    logins = None, "sparkwatch:", f"other:{password}", f"sparkwatch:{password}"
    assert [server.ask(API, login=login).status for login in logins] == [401, 401, 401, 200]
    server.process.terminate()
    server.process.wait(DEADLINE)

    server = serve(write_users(tmp_path, reader="own") + ", password_file: password")
    assert [server.ask(API, login=login).status for login in ("reader:own", logins[-1])] == [200, 200]
    file.write_text("\ufeffchosen wörds\r\n\r\n")
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.ask(API, login="sparkwatch:chosen wörds").status == 200)
    assert server.ask(API, login=logins[-1]).status == 401


@pytest.mark.parametrize("password, refusal", [("", 403), (", password_file: password", 401)])
def test_only_a_trusted_proxy_needs_no_password(serve, password, refusal):
    server = serve("trusted_proxies: [127.0.0.4/31], external_url: 'https://watch.example.com'" + password, "0.0.0.0")

    def status(peer, host="watch.example.com"):
        return server.ask(API, peer=peer, **{"Host": host, "X-Forwarded-For": "127.0.0.4"}).status

    assert [status(f"127.0.0.{last}") for last in (3, 4, 5, 6)] == [refusal, 200, 200, refusal]
    assert status("127.0.0.4", "other.example.com") == refusal


def test_tls_and_its_renewal_with_the_passwords(serve, tmp_path):
    files = write_users(tmp_path, reader="old") + ", tls_certificate_file: own.pem, tls_key_file: own.key"
    server = serve(files, tls=write_certificate(tmp_path, "own"))
    assert server.ask(API, login="reader:old").status == 200
    write_users(tmp_path, reader="new")
    server.tls = write_certificate(tmp_path, "own")
    server.process.send_signal(signal.SIGHUP)

    def renewed():
        with contextlib.suppress(ssl.SSLCertVerificationError):
            return server.ask(API, login="reader:new").status == 200

    wait_for(renewed)
    assert server.ask(API, login="reader:old").status == 401


@pytest.mark.parametrize("server, message", [
    ("credentials_file: gone", "gone: No such file"),
    ("credentials_file: users", "users:1: expected `user:hash`"),
    ("password_file: own.key", "own.key must hold one password"),
    ("password_file: /dev/null", "must hold one password"),
    ("trusted_proxies: [proxy.example.com]", "expected an IP address or a network"),
    ("tls_certificate_file: users, tls_key_file: own.key", "users is not a PEM certificate"),
    ("tls_certificate_file: own.pem, tls_key_file: other.key", "other.key is not the unencrypted PEM key of"),
])
def test_check_config_tries_the_servers_files(tmp_path, server, message):
    write_certificate(tmp_path, "own")
    write_certificate(tmp_path, "other")
    (tmp_path / "users").write_text("reader:secret\n")
    (tmp_path / "config.yaml").write_text(f"server: {{{server}}}")
    said = sparkwatch("check-config", tmp_path / "config.yaml", status=2).stderr
    assert message in said and "secret" not in said


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = "127.0.0.1:%d" % taken.getsockname()[1]
        run = sparkwatch("watch", tmp_path, "--listen", address, status=4)
    assert f"cannot listen on {address}: Address already in use" in run.stderr
