import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hitmiss as hm

ROWS = "truth,pred,p_dog,n\n" + "cat,cat,0.1,5\ncat,dog,0.6,1\ndog,dog,0.8,3\ndog,cat,0.4,1\n"


@pytest.fixture
def pets(tmp_path):
    (tmp_path / "pets.csv").write_text(ROWS)


pytestmark = pytest.mark.usefixtures("pets")


def test_the_command_is_the_python_call(cli):
    expected = hm.evaluate(data="pets.csv", threshold=0.3, confidence=0.9).to_dict()
    for line in ("pets.csv --json", "report pets.csv --json", "--json pets.csv"):
        assert json.loads(cli(f"{line} --threshold 0.3 --confidence 0.9").out) == expected
    assert expected["confusion"]["dog"] == {"cat": 0, "dog": 2}


def test_a_file_of_counts(cli):
    report = json.loads(cli("pets.csv --count n --json").out)
    assert (report["rows"], report["metrics"]["accuracy"]["value"]) == (10, 0.8)


def test_a_failed_gate_still_reports_and_writes(cli):
    done = cli("pets.csv --require 'f1>=0.9' -o out.json -o out.md")
    assert (done.status, done.err) == (1, "")
    assert "f1>=0.9" in done.out
    assert json.loads(Path("out.json").read_text())["requirements"][0]["met"] is False
    assert cli("pets.csv --require 'f1>=0.5'").status == 0


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("absent.csv", "absent.csv"),
        ("pets.csv --true truht", "Did you mean 'truth'"),
        ("pets.csv --threshold half", "not a number"),
        ("pets.csv --threshold nan", "threshold"),
        ("pets.csv -o ./pets.csv", "overwritten"),
        ("pets.csv -o out.pdf", ".html"),
        ("pets.csv -o nowhere/out.json", "does not exist"),
        ("pets.csv --weight n --count n", "one of them"),
        ("counts --tp 1 --tn 3", "--fn"),
        ("counts --matrix '1,2;3,x'", "numbers"),
        ("counts --tp 1 --fp 2 --fn 3 --tn 4 --labels sick,well", "--positive"),
        ("counts --matrix '4,2,6;1,3,4;5,5,10'", "totals"),
        ("treshold pets.csv", "Did you mean 'threshold'?"),
        ("pets.csv --score a --score=b", "hitmiss compare"),
        ("counts --matrix '1,2;3,4' --tp 1", "--matrix"),
    ],
)
def test_bad_input_gives_a_cause_and_no_number(cli, line, says):
    done = cli(line)
    assert (done.status, done.out) == (2, "")
    assert says in done.err
    assert Path("pets.csv").read_text() == ROWS


@pytest.mark.parametrize("labels", ["", "--labels a,b --positive b", "--labels a,b --positive A"])
def test_named_cells_belong_to_the_positive_class(cli, labels):
    report = json.loads(cli(f"counts --tp 1 --fp 2 --fn 3 --tn 4 --json {labels}").out)
    cells = report["classes"][report["positive"]]
    assert [cells[name] for name in ("tp", "fp", "fn", "tn")] == [1, 2, 3, 4]


def test_an_error_cannot_send_escape_codes(cli):
    assert "\x1b" not in cli("'\x1b[31mabsent.csv'").err


def test_version_and_help(cli):
    assert cli("--version").out == f"hitmiss {hm.__version__}\n"
    assert "hitmiss counts --tp" in cli("--help").out


def test_a_plain_report_from_standard_input_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hitmiss", "-"]
    done = subprocess.run(command, input=ROWS, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pandas", "sklearn", "matplotlib", "scipy"}
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "positive"),
    [("--labels yes,no", "yes"), ("--labels 1,0", "1"), ("--positive sick", "sick")],
)
def test_named_cells_find_their_positive_class(cli, options, positive):
    report = json.loads(cli(f"counts --tp 1 --fp 2 --fn 3 --tn 4 --json {options}").out)
    assert (report["positive"], report["confusion"][positive][positive]) == (positive, 1)


@pytest.mark.parametrize("matrix", ["[[4, 2], [1, 3]]", "[[4 2]\n [1 3]]"])
def test_a_matrix_may_be_pasted_as_python_prints_it(cli, matrix):
    report = json.loads(cli(f"counts --matrix '{matrix}' --json").out)
    assert report["confusion"] == {"0": {"0": 4, "1": 2}, "1": {"0": 1, "1": 3}}


def test_shares_may_be_typed_as_percentages(cli):
    Path("risk.csv").write_text("truth,risk\n1,85%\n0,10%\n1,40.7%\n0,55%\n")
    line = "risk.csv --score risk --json --threshold"
    report = json.loads(cli(f"{line} 40.7% --prevalence 1.1% --confidence 90%").out)
    assert (report["projected"]["prevalence"], report["confidence"]) == (0.011, 0.9)
    assert report["metrics"]["recall"]["value"] == 1
    assert "for 50%, give 0.5" in cli(f"{line} 50").out
    assert cli(f"{line} 0.5 --prevalence few").status == 2


def test_a_table_of_counts_is_not_taken_for_four_rows(cli):
    Path("n.csv").write_text("truth,pred,count\n1,1,50\n0,0,900\n1,0,5\n0,1,12\n")
    assert "Use --count count if so, or --true truth" in cli("n.csv").err
    assert json.loads(cli("n.csv --count count --json").out)["rows"] == 967
    assert json.loads(cli("n.csv --true truth --json").out)["rows"] == 4


def test_help_is_understood_as_a_word(cli):
    assert "--maximize" in cli("help threshold").out


@pytest.mark.parametrize(("gate", "status"), [("f1>0", 0), ("f1>0.99", 1)])
def test_a_closed_pipe_leaves_the_status_to_the_gate(gate, status):
    reader, writer = os.pipe()
    os.close(reader)
    line = ["-m", "hitmiss", "counts", "--matrix", "4,2;1,3", "--require", gate]
    done = subprocess.run(
        [sys.executable, *line], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")
