"""The commands and their options, from their declarations."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from hitmiss.cli.main import COMMANDS
from hitmiss.errors import joined
from hitmiss.options import SHARED, calibrate, counts, functions, monitor, raters
from hitmiss.options.declaration import declared

DOCS = Path(__file__).resolve().parents[2] / "docs"
GROUPS = [group for name, group in vars(functions).items() if name.endswith("Options")]
GROUPS.append(raters.AgreementOptions)
GROUPS.append(monitor.MonitorOptions)
GROUPS.append(calibrate.CalibrateOptions)
GROUPS.append(counts.CountOptions)
KEYWORDS = {option.keyword for option in (*SHARED.values(), *declared(*GROUPS).values())}


def page_named(name):
    """The address of a guide, or else of the one other page with that name."""
    (path,) = [*DOCS.glob(f"guides/{name}.md")] or DOCS.glob(f"*/{name}.md")
    return f"/{path.relative_to(DOCS)}"


def plain(text):
    """Text in which Markdown finds no emphasis, link or tag."""
    return re.sub(r"[*_<\[]", r"\\\g<0>", text)


def _entry(option, note=""):
    flags = ", ".join(f"`{f'{flag} {option.value}'.strip()}`" for flag in option.flags)
    keyword = option.keyword + ("=False" if option.default is True else "")
    python = f"In Python, `{keyword}`." if option.keyword in KEYWORDS else ""
    guide = f"[More]({page_named(option.guide)})" if option.guide else ""
    said = filter(None, [plain(option.shell_text), note, python, guide])
    return f"{flags}\n: {' '.join(said)}\n"


def _shared():
    """The options that more than two commands have, with the names of those commands."""
    takers = defaultdict(list)
    for name, command in COMMANDS.items():
        for option in command.options.values():
            takers[option].append(name)
    return {option: names for option, names in takers.items() if len(names) > 2}


def commands():
    common, lines = _shared(), []
    for name, command in COMMANDS.items():
        summary, *more = (plain(text) + "\n" for text in command.about)
        lines += [f"## hitmiss {name}\n", summary, "```bash", *command.examples, "```\n", *more]
        if command.files:
            lines.append(f"`{command.argument}`\n: {plain(command.files)}\n")
        options = [option for panel in command.panels.values() for option in panel]
        lines += [_entry(option) for option in options if option not in common]
        lines.append("It takes these [shared options](#shared-options):\n")
        for panel, own in command.panels.items():
            if flags := [f"`{option.flag}`" for option in own if option in common]:
                lines.append(f"- {panel}: {', '.join(flags)}")
        lines.append("")
    return "\n".join(lines)


def shared():
    common, panels = _shared(), defaultdict(list)
    variants = Counter(option.flag for option in common)
    for option, names in common.items():
        note = f"Under {joined(names)}." if variants[option.flag] > 1 else ""
        panels[option.panel].append(_entry(option, note))
    return "\n".join(f"### {panel}\n\n" + "\n".join(own) for panel, own in panels.items())
