"""A state that the last release wrote opens whole, and without the credentials that it held."""
import json
import sqlite3
import subprocess
import urllib.parse
from contextlib import closing

import pytest
from made_queries import ask, marked, page_of
from released_state import CONFIG, PASSWORD, UNFINISHED, answers_of, restore, sent_to
from runs import SKEW, append, recorded, split_at_skew
from servers import Watch, Webhook, wait_for


@pytest.fixture
def peer():
    with Webhook() as webhook:
        yield webhook


def upgraded(home, peer):
    return Watch(home, "--alertmanager", peer.url, "--external-url", "https://watch.example",
                 "--history-server", "https://history.example", config=CONFIG, cwd=home)


def within(old, new):
    """`new` without the keys that have been added since."""
    if isinstance(old, dict):
        return {key: within(value, new[key]) for key, value in old.items()}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def identities(alerts):
    return sorted((sorted(each["labels"].items()), each["startsAt"]) for each in alerts)


def still_firing(earlier):
    """An alert with a credential in a label is never sent again."""
    return [each for each in earlier["alerts"] if PASSWORD.decode() not in str(each["labels"])]


def test_nothing_is_lost_links_open_and_nothing_notifies_again(tmp_path, peer):
    earlier = restore(tmp_path, peer)
    with upgraded(tmp_path, peer) as watch:
        wait_for(lambda: watch.metric("logs", state="live") == 1 and len(sent_to(peer)) >= len(still_firing(earlier)))
        answers = answers_of(watch.finished(6))
        assert answers.keys() == earlier["answers"].keys()
        for application, before in earlier["answers"].items():
            if not application.startswith("leaky"):
                assert within(before, answers[application]) == before
        assert watch.metric("findings_total") == 0
        for alert in sent_to(peer):
            link = dict(urllib.parse.parse_qsl(alert["annotations"]["sparkwatch_url"].partition("#/query?")[2]))
            assert link["finding"] in [each["id"] for each in ask(watch, "query", **link)["findings"]]

        [finding] = watch.findings(kind="skew", app_name="nightly-orders")
        append(watch.logs / UNFINISHED, split_at_skew(recorded(SKEW))[1])
        (watch.logs / UNFINISHED).rename(watch.logs / "nightly")
        query = page_of(watch.finished(7), finding)
        assert query["status"] == "completed" and marked(query, finding)
        assert len(ask(watch, "applications")["applications"]) == 7
        assert watch.metric("findings_total", kind="skew") == 0 and "[skew]" not in watch.printed()
        assert watch.metric("active_findings") == len(still_firing(earlier)) > 3
    assert identities(sent_to(peer)) == identities(still_firing(earlier))


def test_stored_credentials_are_neither_served_nor_left_in_the_file(tmp_path, peer):
    earlier = restore(tmp_path, peer)
    assert all(PASSWORD.decode() in json.dumps(earlier[part]) for part in ("answers", "alerts"))
    with upgraded(tmp_path, peer) as watch:
        wait_for(lambda: len(sent_to(peer)) >= len(still_firing(earlier)))
        answers = answers_of(watch.finished(6))
        served = json.dumps([answers, sent_to(peer)]) + watch.scrape()
        assert served.count(PASSWORD.decode()) == 0 < served.count("bucket/tables/parcels")
        for application, before in earlier["answers"].items():
            assert [len(answers[application][part]) for part in ("found", "pages", "stages")] == \
                [len(before[part]) for part in ("found", "pages", "stages")]
        assert [path.name for path in (tmp_path / "state").iterdir() if PASSWORD in path.read_bytes()] == []
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as state:
        assert state.execute("PRAGMA freelist_count").fetchone() == (0,)  # where an old page could lie, compressed
        pages = b"".join(page for [page] in state.execute("SELECT page FROM queries"))
    assert subprocess.run(["zstd", "-dc"], input=pages, capture_output=True, check=True).stdout.count(PASSWORD) == 0
