"""What the build of the site does not check: the README's examples, and links outside docs/."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page):
    return re.findall(
        r"^```([^\n]*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(block):
    lines = (line.split("&& ")[-1] for line in block.replace("\\\n", " ").splitlines())
    return [line.removeprefix("hitmiss ") for line in lines if line.startswith("hitmiss ")]


def test_the_readmes_examples_run(cli, tmp_path):
    page = ROOT / "README.md"
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    namespace = {}
    for kind, text in blocks(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), namespace)
        for line in commands(text) if kind == "sh" else ():
            done = cli(re.sub(r"\s+# .*", "", line))
            assert done.status == line.endswith("# exits 1"), f"{line}: {done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|made/)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
