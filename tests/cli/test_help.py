import shlex

import pytest

from hitmiss.cli.arguments import parse
from hitmiss.cli.main import COMMANDS, _flags_of


def test_the_programs_help_starts_with_examples_and_lists_every_command(cli):
    text = cli("--help").out
    assert text.split("\n\n")[1].startswith("Examples:\n  hitmiss ")
    assert [name for name in COMMANDS if f"\n  {name} " not in text] == []
    assert text == cli("").out == cli("help").out


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_starts_with_examples_and_has_every_flag(cli, name):
    text = cli(f"{name} -h").out
    assert text.split("\n\n")[1].startswith("Examples:\n  hitmiss ")
    words = set(text.replace(",", " ").split())
    assert {flag for option in COMMANDS[name].options.values() for flag in option.flags} <= words
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("line", [line for one in COMMANDS.values() for line in one.examples])
def test_an_example_is_a_command_that_parses(line):
    program, *words = shlex.split(line)
    typed = parse(words if words[0] in COMMANDS else ["report", *words], _flags_of)
    given = COMMANDS[typed.command].keywords(typed)
    assert program == "hitmiss"
    assert given or typed.files


def test_help_on_a_misspelt_command_names_the_right_one(cli):
    done = cli("help treshold")
    assert done.status == 2
    assert "'threshold'" in done.err
