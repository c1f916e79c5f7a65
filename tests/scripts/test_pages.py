import re
from pathlib import Path

import pytest

from hitmiss.cli.main import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
GUIDES = sorted(set(DOCS.glob("guides/*.md")) - {DOCS / "guides" / "index.md"})


def test_the_gallery_has_every_command():
    shown = re.findall(r"^## `(\w+)`", (DOCS / "gallery.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(shown) == sorted(COMMANDS)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_is_short_and_opens_with_an_example(page):
    text = page.read_text("utf-8")
    assert len(text.split()) < 1200
    assert re.search(r"^```(sh|python)$", text.partition("\n## ")[0], re.MULTILINE)
