"""Write the tables of options in docs/cli.md from their declarations."""

from collections import defaultdict
from pathlib import Path

from hitmiss.cli.main import COMMANDS
from hitmiss.options import SHARED, calibrate, counts, functions, monitor, raters
from hitmiss.options.declaration import declared

PAGE = Path(__file__).resolve().parent.parent / "docs" / "cli.md"
MARK = "<!-- scripts/option_table.py writes the rest of this page. -->\n"
GROUPS = [group for name, group in vars(functions).items() if name.endswith("Options")]
GROUPS.append(raters.AgreementOptions)
GROUPS.append(monitor.MonitorOptions)
GROUPS.append(calibrate.CalibrateOptions)
GROUPS.append(counts.CountOptions)
KEYWORDS = {option.keyword for option in (*SHARED.values(), *declared(*GROUPS).values())}


def row(option, commands):
    flags = ", ".join(f"`{f'{flag} {option.value}'.strip()}`" for flag in option.flags)
    keyword = option.keyword + ("=False" if option.default is True else "")
    others = [name for name in COMMANDS if name not in commands]
    where = ", ".join(commands)
    if len(others) < len(commands):
        where = f"all but {', '.join(others)}" if others else "all"
    guide = f" [More]({option.guide}.md)" if option.guide else ""
    cells = [flags, f"`{keyword}`" * (option.keyword in KEYWORDS), option.shell_text + guide, where]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page():
    panels = defaultdict(lambda: defaultdict(list))
    for name, command in COMMANDS.items():
        for option in command.options.values():
            panels[option.panel][option].append(name)
    parts = [PAGE.read_text("utf-8").partition(MARK)[0] + MARK]
    for panel, options in panels.items():
        head = [
            f"### {panel}\n",
            "| option | in Python | meaning | commands |",
            "|---|---|---|---|",
        ]
        parts.append("\n".join([*head, *(row(*item) for item in options.items()), ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
