"""What the build of the site does not check: the README's command, and links outside docs/."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_readmes_command_runs(cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (line,) = re.findall(r"&& hitmiss (.*)", (ROOT / "README.md").read_text("utf-8"))
    assert cli(line).out.startswith("Better than guessing")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|made/)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
