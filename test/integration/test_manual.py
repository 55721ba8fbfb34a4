"""The manual's links lead somewhere, and its examples print what it shows."""
import os
import re
import subprocess

import pytest

from conftest import BINARY, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("test/*/README.md")]
EXAMPLES = {f"{page.stem}-{number}": example for page in PAGES
            for number, example in enumerate(re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL))}


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_relative_link_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert links
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_an_example_prints_what_it_shows(name, tmp_path):
    """Lines after `$ ` are commands, and `...` stands for output that is left out."""
    (tmp_path / "test").symlink_to(ROOT / "test")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "sparkwatch").symlink_to(BINARY)
    environment = os.environ | {"PATH": f"{tmp_path / 'build'}:{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", EXAMPLES[name].replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        printed = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, text=True, timeout=60,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.$", shown)))
        assert re.fullmatch(pattern, printed, re.DOTALL), f"{command} printed:\n{printed}"
