import json
from pathlib import Path

import pytest

ROWS = "y,old,new\n" + "1,0.9,0.8\n1,0.4,0.7\n0,0.2,0.1\n0,0.6,0.3\n" * 10
USUAL = "true = 'y'\nscore = 'old'\nthreshold = 0.3\nrequire = ['recall>=0.9']\njson = true\n"


@pytest.fixture
def run(cli):
    def configured(text, line="p.csv", rows=ROWS, encoding="utf-8"):
        Path("p.csv").write_text(rows)
        Path("gates.toml").write_text(text, encoding)
        return cli(f"{line} --config gates.toml")

    return configured


def test_a_file_gives_what_its_options_give_when_typed(run, cli):
    done = run(USUAL, encoding="utf-8-sig")
    typed = cli("p.csv --true y --score old --threshold 0.3 --require 'recall>=0.9' --json")
    assert (done.status, done.out) == (0, typed.out)


def test_the_command_line_overrides_it(run):
    assert run(USUAL, "p.csv --threshold 0.5").status == 1
    done = run(USUAL, "p.csv --require 'rows==40'")
    assert [gate["requirement"] for gate in json.loads(done.out)["requirements"]] == ["rows==40"]


def test_a_table_is_for_one_command(run):
    text = USUAL + "[compare]\nscore = ['old', 'new']\nrequire = 'delta.accuracy>0'\n"
    assert json.loads(run(text).out)["columns"]["score"] == ["old"]
    done = run(text + "threshold = {old = 0.3, new = 0.5}", "compare p.csv")
    assert json.loads(done.out)["differences"]["new"]["accuracy"]["value"] == 0.25
    assert "errors does not use require" in run(text, "errors p.csv").err
    gated = text + "[errors]\nrequire = 'doubtful<0'\n"
    assert run(gated, "errors p.csv --doubtful-labels").status == 1


@pytest.mark.parametrize("switch", ["header = false", "no-header = true", "no_header = true"])
def test_keywords_lists_and_switches(run, switch):
    text = f"{switch}\ny_true = 1\ny_pred = 2\nlabels = ['b', 'a,c']\nquotes = true\njson = true"
    done = run(text, rows='"a,c",b\nb,b\n')
    assert json.loads(done.out)["labels"] == ["b", "a,c"]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("logits = true", "--logits"),
        ("logits = false", "--no-logits"),
        ("no-logits = true", "--no-logits"),
    ],
)
def test_a_switch_with_two_flags(run, cli, text, typed):
    assert run(f"{USUAL}{text}").out == run(USUAL, f"p.csv {typed}").out
    assert run(f"{USUAL}{text}", "p.csv --logits").out == run(USUAL, "p.csv --logits").out
    assert run(USUAL, "p.csv --no-logits").out != run(USUAL, "p.csv --logits").out


def test_it_can_hold_an_option_that_a_command_needs(run):
    assert run(USUAL + "[tally]\noutput = 'p.tally'", "tally p.csv").status == 0
    assert Path("p.tally").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("requires = []", "'requires' in gates.toml is not an option. Did you mean 'require'?"),
        ("[compare]\nmaximize = 'f1'", "'maximize' in [compare] of gates.toml is not an option"),
        ("[comapre]\nseed = 1", "Did you mean 'compare'?"),
        ("config = 'other.toml'", "is not an option"),
        ("true = 'y'\ny_true = 'y'", "are one option"),
        ("json = 'no'", "Write true or false"),
        ("seed = 1.5", "seed in gates.toml cannot be '1.5'"),
        ("missing = 'dorp'", "Did you mean 'drop'?"),
        ("require = ['']", "Give it a value"),
        ("require = f1>=0.9", "line 1"),
    ],
)
def test_a_fault_in_it_is_named(run, text, words):
    done = run(text)
    assert (done.status, words in done.err) == (2, True), done.err


def test_a_missing_file_is_bad_input(cli):
    assert cli("p.csv --config none.toml").status == 2


@pytest.mark.parametrize(
    "names", ["class_names = {0 = 'ham', 1 = 'spam'}", "[class-names]\n0 = 'ham'\n1 = 'spam'"]
)
def test_an_option_at_the_top_may_be_a_mapping(run, names):
    assert json.loads(run(USUAL + names).out)["positive"] == "spam"
