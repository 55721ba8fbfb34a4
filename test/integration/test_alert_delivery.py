"""Getting alerts to Alertmanagers that are down, slow or guarded."""
import json
import signal
import socket
import subprocess
from datetime import datetime

from conftest import sparkwatch
from runs import arrive, run
from servers import Alertmanager, Gate, Watch, Webhook, wait_for

# Of the password "open sesame".
BCRYPT = "$2b$04$daBD91ja7YLi0821NbZ1C.mpeN9/LmaUhb0VLOeMAq0sFpdCSOyFG"


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_dead_or_hung_peer_delays_no_other(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hung, Gate() as dead, Webhook() as good:
        hung_url = f"http://127.0.0.1:{hung.getsockname()[1]}"
        peers = [{"url": hung_url, "timeout": "1h"}, dead.url, good.url]
        with Watch(tmp_path, config={"alertmanagers": peers}) as watch:
            for name in "first", "second":
                arrive(watch.logs, run(name=name))
                wait_for(lambda: name in str(good.posts))
            wait_for(lambda: watch.metric("alerts_failed_total", alertmanager=dead.url) >= 3)
            assert watch.metric("alerts_waiting", alertmanager=hung_url) == 2
            assert watch.log().count("cannot send alerts") == 1
            watch.reload({"alertmanagers": [{"url": hung_url + "/again", "timeout": "50ms"}]})
            wait_for(lambda: "timed out" in watch.log())


def test_an_alert_outlasts_an_outage_and_a_crash_that_are_longer_than_its_hold(tmp_path):
    with Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager, Gate() as gate:
        with Watch(tmp_path, config={"alertmanagers": [gate.url], "alerts": {"hold": "100ms"}}) as watch:
            arrive(watch.logs, run())
            wait_for(lambda: watch.finished(1).metric("active_findings") == 0)
            assert watch.metric("alerts_waiting") == 1
            watch.stop(signal.SIGKILL)
        gate.target = alertmanager
        with Watch(tmp_path, config={"alertmanagers": [gate.url]}):
            wait_for(webhook.alerts)
            # A post that the first daemon left in the gate can arrive before this one's.
            wait_for(lambda: [seconds(alert["endsAt"]) - seconds(alert["updatedAt"]) > 14 * 60
                              for alert in alertmanager.alerts()] == [True])


def test_an_alert_is_sent_again_while_held_and_then_as_resolved(tmp_path):
    with Webhook() as peer, Watch(tmp_path, config={"alertmanagers": [peer.url], "alerts": {"hold": "1s"}}) as watch:
        arrive(watch.logs, run())
        wait_for(lambda: [at for at, _, [alert] in list(peer.posts) if seconds(alert["endsAt"]) <= at])
        assert len(peer.posts) > 1
        assert len({(alert["startsAt"], alert["endsAt"]) for _, _, [alert] in peer.posts}) == 1


def test_correcting_a_peers_address_loses_nothing(tmp_path):
    with Gate() as mistyped, Webhook() as peer:
        with Watch(tmp_path, config={"alertmanagers": [mistyped.url], "alerts": {"hold": "50ms"}}) as watch:
            arrive(watch.logs, run())
            wait_for(lambda: watch.finished(1).metric("active_findings") == 0)
        with Watch(tmp_path, "--alertmanager", peer.url):
            at, _, [alert] = wait_for(lambda: peer.posts)[0]
            assert seconds(alert["endsAt"]) > at


def test_tls_with_a_client_certificate_and_a_password(tmp_path):
    cert, key, password = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "password"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
                   check=True, capture_output=True)
    (tmp_path / "web.yaml").write_text(json.dumps({
        "tls_server_config": {"cert_file": str(cert), "key_file": str(key), "client_ca_file": str(cert),
                              "client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {"watcher": BCRYPT}}))
    password.write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    with (Webhook() as webhook,
          Alertmanager(tmp_path / "am", webhook, f"--web.config.file={tmp_path}/web.yaml") as alertmanager):
        peer = {"url": f"https://127.0.0.1:{alertmanager.port}", "username": "watcher", "password_file": "password",
                "cert_file": "cert.pem", "key_file": "key.pem"}
        with Watch(tmp_path, config={"alertmanagers": [peer]}) as watch:
            arrive(watch.logs, run())
            wait_for(lambda: "certificate" in watch.log())
            assert webhook.posts == []
            watch.reload({"alertmanagers": [peer | {"ca_file": "cert.pem"}]})
            wait_for(webhook.alerts)


def test_a_token_is_read_again_and_no_credential_is_shown(tmp_path):
    token = tmp_path / "token"
    token.write_text("stale-secret\n")
    with Webhook() as bearer, Webhook() as basic:
        bearer.status = basic.status = 401
        peers = [{"url": bearer.url, "bearer_token_file": "token"},
                 {"url": basic.url + "/", "username": "me", "password_file": "token"}]
        with Watch(tmp_path, config={"alertmanagers": peers}) as watch:
            arrive(watch.logs, run())
            wait_for(lambda: watch.log().count("HTTP 401; check the credentials") == 2)
            token.write_text("fresh-secret\n")
            wait_for(lambda: bearer.posts[-1][1]["Authorization"] == "Bearer fresh-secret")
            assert basic.posts[0][1]["Authorization"].startswith("Basic ")
            assert "-secret" not in watch.log() + watch.scrape()
        assert b"-secret" not in (tmp_path / "state/state.db").read_bytes()


def test_a_link_that_would_make_alertmanager_refuse_every_alert_is_refused_first(tmp_path):
    for url in "http://<history>:18080", "http://history/100%":
        assert "expected a URL" in sparkwatch("watch", tmp_path, "--listen", "127.0.0.1:0", "--history-server", url,
                                              status=2).stderr
