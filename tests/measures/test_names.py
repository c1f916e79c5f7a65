import json

import pytest

import hitmiss as hm
from hitmiss.measures.names import OTHER_NAMES
from hitmiss.measures.registry import find

CELLS = "counts --tp 40 --fp 10 --fn 20 --tn 130"


def test_every_other_name_finds_its_metric():
    assert [(name, find(name).name) for name, _ in OTHER_NAMES] == OTHER_NAMES


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("hit rate", 40 / 60),
        ("Hit-Rate", 40 / 60),
        ("PPV", 0.8),
        ("type I error", 10 / 140),
        ("type_1_error", 10 / 140),
        ("Type II error rate", 20 / 60),
        ("LR+", (40 / 60) / (10 / 140)),
        ("LR-", (20 / 60) / (130 / 140)),
        ("Youden's J", 40 / 60 - 10 / 140),
        ("threat score", 40 / 70),
    ],
)
def test_a_fields_word_works_as_a_metric_a_gate_and_a_key(typed, value, cli):
    done = cli(f'{CELLS} --metric "{typed}" --require "{typed} <= {value + 0.01}" --json')
    assert json.loads(done.out)["requirements"][0]["value"] == pytest.approx(value)
    assert cli(f'{CELLS} --require "{typed}.low>={value}"').status == 1
    assert find(typed).summary in " ".join(cli(f'explain "{typed}"').out.split())
    report = hm.from_counts(tp=40, fp=10, fn=20, tn=130, metrics=typed)
    assert report[typed].value == pytest.approx(value)


def test_a_fields_word_works_as_a_known_rate(cli):
    theirs = cli("counts --ppv 0.8 --hit-rate 0.5 --type-i-error 0.1")
    assert theirs.status == 0
    assert theirs.out == cli("counts --precision 0.8 --recall 0.5 --fpr 0.1").out
