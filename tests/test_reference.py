"""The reference says what the code does: the JSON Schema, the findings and the public names."""

import ast
import doctest
import inspect
import json
import re
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from jsonschema_rs import meta, validator_for
from msgspec import Struct

import hitmiss as hm
from hitmiss.results.base import Result
from hitmiss.tally import header
from scripts.site import api, fields, keys, schema
from scripts.site.generated import PARTS

ROOT = Path(__file__).parent.parent
PUBLIC = api.public()


def page(name):
    return (ROOT / "docs" / "reference" / name).read_text("utf-8")


@pytest.fixture(scope="module")
def any_result():
    return validator_for(schema.schema())


@pytest.fixture(scope="module")
def report():
    return hm.evaluate([1, 0, 1, 0] * 10, y_score=[0.9, 0.6, 0.4, 0.1] * 10, require="f1>0")


def test_the_schema_is_one_and_covers_every_result():
    def descendants(kind):
        own = (k for k in kind.__subclasses__() if k.__module__.startswith("hitmiss"))
        return {one for kind in own for one in (kind, *descendants(kind))}

    published = schema.schema()
    assert meta.is_valid(published)
    covered = {choice["$ref"].rpartition("/")[2] for choice in published["anyOf"]}
    assert covered == {kind.__name__ for kind in descendants(Result)} - {"Choice", "RowList"}
    assert covered == set(keys.RESULTS) <= set(hm.__all__)


def test_a_saved_file_fits_the_schema(any_result, report, tmp_path):
    report.save(tmp_path / "report.json")
    any_result.validate(json.loads((tmp_path / "report.json").read_text()))


DAMAGE = {
    "text for a count": lambda data: data.update(rows="40"),
    "a fraction of a row": lambda data: data.update(rows=40.5),
    "an unknown key": lambda data: data.update(colour="red"),
    "a missing key": lambda data: data.pop("verdict"),
    "another version": lambda data: data.update(schema=2),
    "an unknown task": lambda data: data.update(task="regression"),
    "a bare number for an estimate": lambda data: data["metrics"].update(f1=0.5),
    "an unknown key in an estimate": lambda data: data["metrics"]["f1"].update(sd=0.1),
    "text among a class's counts": lambda data: data["classes"]["1"].update(tp="10"),
    "a curve's own name for an axis": lambda data: data["curves"]["1"]["roc"].update(x=[]),
    "a number for a gate's outcome": lambda data: data["requirements"][0].update(met=1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_result_fails(any_result, report, damage):
    data = json.loads(report.to_json())
    assert any_result.is_valid(data)
    DAMAGE[damage](data)
    assert not any_result.is_valid(data)


def test_the_suite_notices_a_result_that_breaks_the_schema(report, schema_faults):
    replace(report, rows="many").to_json()
    assert "Report at ['rows']" in schema_faults.pop()


def test_every_key_has_a_meaning():
    """Give a new field a `#:` comment, and a new record a docstring."""
    records = fields.parts([*fields.results(), hm.Difference])
    assert len(records) > len(fields.results())
    assert [(k, key.name) for k in records for key in fields.keys(k) if not key.meaning] == []
    assert [kind for kind in records if kind.__doc__.startswith(f"{kind.__name__}(")] == []


def findings_in_the_source():
    """Each code's levels."""
    computed = {
        "f'rows_{gap.fate}'": ["rows_filtered", "rows_ignored"],
        "said[0]": ["score_flipped", "score_is_confidence", "score_is_margin"],
    }
    levels = defaultdict(set)
    texts = (path.read_text("utf-8") for path in ROOT.glob("src/**/*.py"))
    for node in (n for text in texts if "Finding(" in text for n in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Finding":
            code, _, *level = [*node.args, *(k.value for k in node.keywords if k.arg == "level")]
            named = re.findall("'(warning|note)'", ast.unparse(level[0])) if level else ["warning"]
            for one in [code.value] if type(code) is ast.Constant else computed[ast.unparse(code)]:
                levels[one].update(named)
    return levels


def test_the_page_of_findings_has_each_code_once_with_its_levels():
    entries = re.findall(r"^- `(\w+)` \(([a-z ]+)\): ", page("findings.md"), re.MULTILINE)
    listed = {code: set(levels.split(" or ")) for code, levels in entries}
    assert len(listed) == len(entries) > 0
    assert listed == findings_in_the_source()


def test_the_tally_format_names_every_field():
    structs = [k for k in vars(header).values() if inspect.isclass(k) and issubclass(k, Struct)]
    names = {name for kind in structs for name in kind.__struct_encode_fields__}
    assert {"written_by", "offset"} <= names
    assert names - set(re.findall(r'[`"](\w+)(?=[`"])', page("tally-format.md"))) == set()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_holds(name, checkout, monkeypatch, any_result):
    """That of a result also makes one, so every kind of result meets the schema here."""
    made, finish = {}, Result.__post_init__

    def noted(result):
        finish(result)
        made[type(result).__name__] = result

    monkeypatch.setattr(Result, "__post_init__", noted)
    monkeypatch.chdir(checkout)
    monkeypatch.setenv("COLUMNS", "80")
    docstring = inspect.cleandoc(PUBLIC[name].__doc__ or "")
    assert re.match(r".+\n\nExample:\n +>>> ", docstring, re.DOTALL)
    names, said = {"hm": hm, "np": np, "metrics": hm.metrics}, []
    examples = doctest.DocTestParser().get_doctest(docstring, names, name, None, None)
    assert not doctest.DocTestRunner(verbose=False).run(examples, out=said.append).failed, said[0]
    if name in keys.RESULTS:
        any_result.validate(json.loads(made[name].to_json()))


def test_every_generated_part_has_a_page():
    pages = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*/*.md"))
    assert set(re.findall(r"<!-- generated: (.*?) -->", pages)) == set(PARTS)
