import errno
import json
from unittest.mock import Mock

import pandas as pd
import pytest

from hitmiss import progress
from hitmiss.errors import InputError
from hitmiss.io.formats import jsonfile, jsonruns, limits

TABLE = {"y": ["a", "b", "a"], "p": [0.5, 0.25, 1.0]}
ROWS = pd.DataFrame(TABLE).to_dict("records")
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps(row, indent=2) for row in ROWS),
        f"// run 4\n{LINES}",
        f"```json\n{json.dumps(ROWS)}\n```",
        LINES.replace("\n", ",\n"),
        json.dumps({"model": "m", "classes": ["a", "b"], "rows": ROWS}),
        json.dumps(TABLE | {"model": "m"}),
        json.dumps([["y", "p"], *zip(*TABLE.values(), strict=True)]),
        *(pd.DataFrame(TABLE).to_json(orient=o) for o in ("columns", "split", "index", "table")),
    ],
)
def test_shapes_of_json(read, text):
    columns = read(text, ["p"])
    assert {name: columns[name] for name in TABLE} == TABLE


def test_nested_late_and_mixed_fields(read, small_blocks):
    small_blocks(32)
    text = (
        '{"a": 1, "b": null}\n' * 9 + '{"a": "tie", "b": {"c": {"d": true}}}\n{"a": 2.0, "e": NaN}'
    )
    assert read(text) == {
        "a": ["1"] * 9 + ["tie", "2"],
        "b.c.d": [None] * 9 + ["True", None],
        "e": [None] * 11,
    }


def test_a_dotted_key_is_not_confused_with_a_path(read):
    assert read('[{"a.b": 1, "a": {"b": 2}}]') == {"a.b (column 1)": ["1"], "a.b (column 2)": ["2"]}


def test_labels_with_scores_become_a_column_each(read):
    up, down = {"label": "up", "score": 0.75}, {"label": "down", "score": 0.25}
    text = json.dumps([{"all": [up, down], "top": [up]}, {"all": [down, up], "top": [down]}])
    assert read(text, ["all.up", "all.down", "top.score"]) == {
        "all.up": [0.75, 0.75],
        "all.down": [0.25, 0.25],
        "top.label": ["up", "down"],
        "top.score": [0.75, 0.25],
    }


def test_values_without_names(read, opened):
    assert read("[1, 0, 12345678901234567891]") == {"1": ["1", "0", "12345678901234567891"]}
    assert (
        read("[1, 2]\n[3, 4]\n") == read("[[1, 2], [3, 4]]") == {"1": ["1", "3"], "2": ["2", "4"]}
    )
    assert not opened("[1, 0]").named


def test_lines_count_empty_ones(lines, small_blocks):
    small_blocks(32)
    assert lines(LINES.replace("\n", "\n\n")) == [1, 3, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES + '{"y": "a",\n' + LINES + '{"y', r"2 lines .*line 4"),
        ("{'y': 1}\n" * 500, "At least 100 lines .*double quotes"),
        (LINES + "7\n", "Line 4 .* not an object"),
        (json.dumps(ROWS)[:-1], "cut off"),
        (json.dumps(ROWS)[:-1] + ",", "cut off"),
        (json.dumps(ROWS) * 2, "after the array"),
        ('[{"y": 1, "y": 2}]', "'y' twice"),
        ('{"y": [1, 2], "p": [1]}', "differ in length"),
        (json.dumps({"dev": ROWS, "test": ROWS}), "several lists"),
        ("[]", "no rows"),
        ('{"a":' * 101 + "1" + "}" * 101, "more than 100 levels"),
        ('{"a":' + "[" * 200 + "]" * 200 + "}", "more than 100 levels"),
        ("[" * 100_000, "more than 100 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_size_limit_is_on_an_object_and_not_on_an_array(read, small_blocks, monkeypatch):
    small_blocks(64)
    monkeypatch.setattr(limits, "JSON_BYTES", 300)
    monkeypatch.setattr(limits, "JSON_ROW_BYTES", 300)
    assert len(read(json.dumps(ROWS * 100))["y"]) == 300
    with pytest.raises(InputError, match="JSON object of over"):
        read(json.dumps({"rows": ROWS * 100}))


def test_a_row_has_a_lower_limit_on_values_than_a_whole_file(read, small_blocks, monkeypatch):
    small_blocks(64)
    monkeypatch.setattr(limits, "JSON_VALUES", 1000)
    monkeypatch.setattr(limits, "JSON_ROW_VALUES", 100)
    assert len(read(json.dumps({"y": [1] * 900}))["y"]) == 900
    assert len(read(LINES * 500)["y"]) == 1500
    with pytest.raises(InputError, match="over 1,000 keys and values"):
        read(json.dumps({"y": [1] * 1200}))
    with pytest.raises(InputError, match=r"over 100 keys and values.*line 4"):
        read(LINES + json.dumps({"y": [1] * 900}))


def test_spark_vectors_are_lists(opened):
    table = opened('{"p": {"type": 1, "values": [0.25, 0.75]}}\n' * 2)
    assert table.head().columns["p"].to_pylist() == [[0.25, 0.75]] * 2


@pytest.mark.parametrize("size", [16, 100, 333])
def test_pieces_of_any_size_keep_the_rows_and_their_lines(read, lines, small_blocks, size):
    small_blocks(size)
    rows = [{"n": n, "note": '},{"', "more": {"a": [{}, {}]}} for n in range(40)]
    text = "".join(json.dumps(row) + "\n" * (1 + (row["n"] == 9)) for row in rows)
    assert lines(text) == [*range(1, 11), *range(12, 42)]
    assert lines(json.dumps(rows)) == list(range(1, 41))
    for content in (text, json.dumps(rows), json.dumps(rows, indent=1)):
        assert read(content, ["n"])["n"] == list(range(40))
    with pytest.raises(InputError, match=r"1 line .*line 42"):
        read(text + '{"n": \n')
    with pytest.raises(InputError, match="more than 100 levels"):
        read(text + '{"n":' + "[" * 101 + "]" * 101 + "}\n" + text)


def as_lines(rows):
    return "\n".join(rows) + "\n"


def as_array(rows):
    return "[" + ",\n".join(rows) + "]"


@pytest.mark.parametrize("layout", [as_lines, as_array])
@pytest.mark.parametrize(
    ("usual", "odd", "labels"),
    [
        ("1", '"tie"', ("1", "tie")),
        ("1", "2.5", ("1", "2.5")),
        ("1", "true", ("1", "True")),
        ("1", "9007199254740993", ("1", "9007199254740993")),
        ("0.5", "12345678901234567891", ("0.5", "12345678901234567891")),
        ("0.5", "2.0", ("0.5", "2")),
        ("0.5", "NaN", ("0.5", None)),
        ("0.5", "-Infinity", ("0.5", "-inf")),
        ('"a"', "NaN", ("a", None)),
        ('"a"', '"b NaN, c"', ("a", "b NaN, c")),
        ('"a"', r'"}, {\"n\""', ("a", '}, {"n"')),
        ("null", '"late"', (None, "late")),
        ('"2026-01-01"', '"2026-01-02 10:00:00"', ("2026-01-01", "2026-01-02 10:00:00")),
        ('"a"', r'"\udc00"', ("a", r"\udc00")),
        ("[1]", "[9007199254740993]", ("1", "9007199254740993")),
    ],
)
def test_an_odd_value_far_down_is_read_as_typed(read, small_blocks, layout, usual, odd, labels):
    small_blocks(200)
    rows = [f'{{"n": {n}, "a": {{"b": {odd if n == 50 else usual}}}}}' for n in range(70)]
    assert read(layout(rows)) == {
        "n": list(map(str, range(70))),
        "a.b": [labels[n == 50] for n in range(70)],
    }


@pytest.mark.parametrize("layout", [as_lines, as_array])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"a": Inf}', "line 51"),
        ('{"a": -NaN}', "line 51"),
        ('{"a": 0.5}}', "line 51"),
        ('{"a": 0.5, "b": "x\ny"}', "line 51"),
        ("null", "51 .* not an object"),
        ('{"a": 0.5, "a": 1.5}', "'a' twice"),
        ('{"a": ' + "1" * 5000 + "}", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_far_down_is_refused(read, small_blocks, layout, row, message):
    small_blocks(200)
    with pytest.raises(InputError, match=message):
        read(layout(['{"a": 0.5}'] * 50 + [row] + ['{"a": 0.5}'] * 20))


@pytest.mark.parametrize("size", [40, 200, 2**20])
def test_a_field_that_later_holds_objects_keeps_its_own_values(read, small_blocks, size):
    small_blocks(size)
    columns = read(as_lines(['{"a": NaN}'] * 40 + ['{"a": 0.5}'] * 40 + ['{"a": {"b": 1}}']))
    assert columns["a"][:80] == [None] * 40 + ["0.5"] * 40
    assert columns["a.b"] == [None] * 80 + ["1"]


@pytest.mark.parametrize("layout", [as_lines, as_array])
def test_rows_are_parsed_once_however_many_passes(opened, small_blocks, monkeypatch, layout):
    small_blocks(1000)
    sizes = []
    for name in ("decoded", "parsed_table"):
        parse = getattr(jsonruns, name)
        monkeypatch.setattr(
            jsonruns,
            name,
            lambda text, *a, f=parse, **k: sizes.append(len(text)) or f(text, *a, **k),
        )
    text = layout([*LINES.splitlines()[:2], '{"y": NaN, "p": NaN}'] * 200)
    table = opened(text)
    for _ in range(2):
        assert sum(len(batch.columns["y"]) for batch in table.batches(["y"])) == 600
    assert 0.9 * len(text) < sum(sizes) <= len(text)


def test_long_text_and_a_full_disk_only_mean_parsing_again(read, small_blocks, monkeypatch):
    small_blocks(30_000)
    rows = [{"n": str(n), "text": f"{n}" + "x" * 2000} for n in range(60)]
    text, columns = as_lines(map(json.dumps, rows)), pd.DataFrame(rows).to_dict("list")
    assert read(text) == columns
    monkeypatch.setattr("tempfile.TemporaryFile", Mock(side_effect=OSError(errno.ENOSPC, "full")))
    assert read(text) == columns


def test_too_many_keys_are_refused_unparsed_unless_beside_rows(read, monkeypatch):
    fields = {f"k{n}": n for n in range(limits.COLUMNS + 1)}
    assert read(json.dumps(fields | {"rows": ROWS}))["y"] == TABLE["y"]
    monkeypatch.delattr(jsonfile, "_Reader")
    with pytest.raises(InputError, match="more than 50,000 columns"):
        read(json.dumps(fields))


def test_the_search_for_keys_shows_progress_unless_a_bar_is_showing(opened, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    opened(LINES)
    assert "Finding fields" in capsys.readouterr().err
    with progress.progress("Reading", 1) as advance:
        advance(0.5)
        opened(LINES)
    shown = capsys.readouterr().err
    assert "Reading" in shown
    assert "Finding fields" not in shown


def test_colons_in_texts_and_comments_neither_hide_nor_feign_a_repeated_key(read):
    rows = r'{"a": "x:\u003a"}' + "\n// note: more\n"
    assert read(rows * 2) == {"a": ["x::"] * 2}
    with pytest.raises(InputError, match="'a' twice"):
        read(r'{"a": 1, "a": "\u003a"}' + '\n{"a": 1}\n')
