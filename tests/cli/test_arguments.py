from pathlib import Path

import pytest

from hitmiss.cli.main import NAMES, _flags_of

VALUED = [
    (command, spelling, flag)
    for command in NAMES
    for spelling, flag in _flags_of(command).items()
    if flag.takes_value
]


def test_no_option_of_any_command_takes_an_empty_value_or_silently_the_last_of_two(cli):
    assert len(VALUED) > 100
    for command, spelling, flag in VALUED:
        done = cli(f"{command} {spelling} ''")
        assert (done.status, f"{spelling} has no value" in done.err) == (2, True)
        if not flag.repeatable:
            done = cli(f"{command} {spelling} 1 {flag.name}=2")
            assert (done.status, f"{flag.name} is given more than once" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("p.csv --weight=", "--weight has no value"),
        ("p.csv --positive --json", "--positive has no value"),
        ("p.csv --require", "--require has no value"),
        ("p.csv --json=no", "--json takes no value"),
        ("p.csv --seed 1.5", "--seed cannot be '1.5'. Give it a whole number"),
        ("p.csv --confidence high", "--confidence cannot be 'high'. Give it a number"),
        ("p.csv --missing skip", "--missing cannot be 'skip'. Use one of 'error', 'drop'"),
        ("report --json", "no file was named"),
        ("tally p.csv", "tally needs --output PART.tally"),
        ("p.csv ''", "name of a file is empty"),
        ("p.csv --treshold 1", "Did you mean '--threshold'?"),
        ("tally p.csv -oa.tally -o b.tally", "--output is given more than once"),
    ],
)
def test_slips_are_named(cli, line, words):
    done = cli(line)
    assert done.status == 2
    assert words in done.err


def test_values_that_look_like_flags_and_repeated_switches_are_read(cli):
    Path("-p.csv").write_text("label,prediction\n-1,-1\n1,-1\n1,1\n")
    done = cli("--json --json --positive -1 -or.md -o r.json -- -p.csv")
    assert done.status == 0
    assert '"positive": "-1"' in done.out
    assert Path("r.md").exists()
    assert Path("r.json").exists()
