"""The tables of options, from their declarations."""

from collections import defaultdict
from pathlib import Path

from hitmiss.cli.main import COMMANDS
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


def row(option, commands):
    flags = ", ".join(f"`{f'{flag} {option.value}'.strip()}`" for flag in option.flags)
    keyword = option.keyword + ("=False" if option.default is True else "")
    others = [name for name in COMMANDS if name not in commands]
    where = ", ".join(commands)
    if len(others) < len(commands):
        where = f"all but {', '.join(others)}" if others else "all"
    guide = f" [More]({page_named(option.guide)})" if option.guide else ""
    cells = [flags, f"`{keyword}`" * (option.keyword in KEYWORDS), option.shell_text + guide, where]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def tables():
    panels = defaultdict(lambda: defaultdict(list))
    for name, command in COMMANDS.items():
        for option in command.options.values():
            panels[option.panel][option].append(name)
    parts = []
    for panel, options in panels.items():
        head = [
            f"### {panel}\n",
            "| option | in Python | meaning | commands |",
            "|---|---|---|---|",
        ]
        parts.append("\n".join([*head, *(row(*item) for item in options.items()), ""]))
    return "\n".join(parts)
