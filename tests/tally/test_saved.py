import hashlib
import json
import struct
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.tally import container
from tests.tally.cases import KINDS, assert_same, case, flat, tight

# Written by the first release. Never write these again: every later release has to open them.
FORMAT_1 = Path(__file__).parent / "format_1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())
# Likewise, and the expected values are those that the release which wrote them reported.
FORMAT_2 = Path(__file__).parent / "format_2"
EXPECTED_2 = json.loads((FORMAT_2 / "expected.json").read_text())


def split(content):
    """As docs/reference/tally-format.md says, without the product's own reader."""
    _, _, length, _ = struct.unpack_from("<8sIIQ", content)
    return json.loads(content[24 : 24 + length]), content[24 + length : -32]


def joined(header, body, version=1):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    prefix = struct.pack("<8sIIQ", b"\x89HITMISS", version, len(text), 56 + len(text) + len(body))
    return (content := prefix + text + body) + hashlib.sha256(content).digest()


@pytest.fixture
def load(tmp_path):
    def run(content):
        (tmp_path / "x.tally").write_bytes(content)
        return hm.Tally.load(tmp_path / "x.tally")

    return run


@pytest.mark.parametrize("name", EXPECTED)
def test_format_1_opens_and_still_adds_up(name):
    tally = hm.Tally.load(FORMAT_1 / f"{name}.tally")
    found = flat(hm.evaluate(tally).to_dict())
    assert {key: found[key] for key in EXPECTED[name]} == pytest.approx(EXPECTED[name], abs=1e-9)
    doubled = hm.evaluate(tally + tally)
    assert doubled.rows == 2 * found["/rows"]
    for metric in {"log_loss", "roc_auc", "macro_roc_auc"} & set(doubled.metrics):
        assert doubled[metric].value == pytest.approx(found[f"/metrics/{metric}/value"])


@pytest.mark.parametrize("name", EXPECTED)
def test_format_1_is_saved_again_as_format_2_and_loses_nothing(name, tmp_path):
    tally = hm.Tally.load(FORMAT_1 / f"{name}.tally")
    tally.save(tmp_path / "new.tally")
    assert (tmp_path / "new.tally").read_bytes()[8] == 2
    assert_same(hm.evaluate(hm.Tally.load(tmp_path / "new.tally")), hm.evaluate(tally))


@pytest.mark.parametrize(("name", "wanted"), EXPECTED_2.items(), ids=list(EXPECTED_2))
def test_format_2_opens(name, wanted):
    read = hm.monitor if name == "periods" else hm.evaluate
    found = flat(read(data=FORMAT_2 / f"{name}.tally").to_dict())
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("name", EXPECTED_2)
def test_format_2_is_saved_again_with_all_that_it_held(name, tmp_path):
    def fields(path):
        header, _ = split(path.read_bytes())
        del header["origin"]["files"], header["census"]["files"]  # these name the tally itself
        for column in (header["cells"][side] or {} for side in ("truth", "pred")):
            column.get("values", []).sort(key=str)
        del header["written_by"]
        return {key: value for key, value in flat(header).items() if not key.endswith("/offset")}

    hm.Tally.load(FORMAT_2 / f"{name}.tally").save(tmp_path / "new.tally")
    old, new = fields(FORMAT_2 / f"{name}.tally"), fields(tmp_path / "new.tally")
    assert {key: new.get(key) for key in old} == old


@pytest.mark.parametrize(
    ("options", "required"),
    [
        ({}, []),
        ({"cost_fn": 3}, ["costs"]),
        ({"cost_fn": [3, 4]}, ["costs"]),
        ({"cost_matrix": [[0, 1], [3, 0]]}, ["costs"]),
        ({"label_map": {0: "no", 1: "yes"}}, ["families"]),
    ],
)
def test_what_an_earlier_reader_would_misread_is_required(options, required, tmp_path):
    hm.Tally([0, 1], [0, 0], **options).save(tmp_path / "a.tally")
    assert split((tmp_path / "a.tally").read_bytes())[0]["requires"] == required


def test_format_2_still_knows_its_ids_marks_and_withheld_text():
    def added(id_, split="test", label="cat"):
        row = {"id": [id_], "split": [split], "label": [label], "pred": [label]}
        return hm.evaluate(hm.Tally.load(FORMAT_2 / "census.tally") + hm.Tally(data=row))

    for known in (12, "image_0003.jpg"):
        with pytest.raises(hm.InputError, match="1 repeated id"):
            added(known)
    with pytest.raises(hm.InputError, match="1 training row"):
        added(99, split="train")
    classes = added(99, label="sea lion").to_dict()["classes"]
    assert classes["sea lion"]["precision"]["value"] == 0.5
    with pytest.raises(hm.InputError, match=r"both hold the rows of 'monday\.csv'"):
        hm.Tally.load(FORMAT_2 / "census.tally", FORMAT_2 / "week.tally")


def test_a_later_field_is_passed_over_unless_it_is_required(load):
    header, body = split((FORMAT_2 / "census.tally").read_bytes())
    header["cells"]["moon"] = {"phase": 1}
    assert load(joined(header, body, 2)).rows == EXPECTED_2["census"]["/rows"]
    with pytest.raises(hm.InputError, match=r"'moon', which is newer(?s:.*)Upgrade"):
        load(joined(header | {"requires": ["moon"]}, body, 2))


@pytest.mark.parametrize("rows", [60, 400], ids=["exact", "sketched"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_saved_comes_back(kind, rows, tmp_path):
    columns, settings = case(kind, rows)
    with tight():
        tally = hm.Tally(**columns, **settings)
        tally.save(tmp_path / "a.tally")
        (before,), (after,) = (
            one.ledger.merged().parts for one in (tally, hm.Tally.load(tmp_path / "a.tally"))
        )
    assert leaves(after) == leaves(before)


def leaves(value):
    if hasattr(value, "__dataclass_fields__"):
        return {name: leaves(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, dict):
        return {name: leaves(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [leaves(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def test_odd_text_and_tallies_without_rows_are_saved(tmp_path):
    odd = hm.Tally(["naïve \N{SNOWMAN}", '"\\'], ['"\\', None], missing="drop")
    parts = {"a": odd, "b": hm.Tally(), "c": hm.Tally(["x"], [None], missing="drop")}
    for name, tally in parts.items():
        tally.save(tmp_path / f"{name}.tally")
    total = hm.Tally.load(tmp_path / "*.tally") + hm.Tally(['"\\'], ['"\\'], missing="drop")
    report = hm.evaluate(total)
    assert (set(report.labels), report.rows) == ({"naïve \N{SNOWMAN}", '"\\'}, 2)
    assert report.to_dict()["dropped"] == 2


def test_the_documented_layout_is_the_real_one(load):
    content = (FORMAT_1 / "binary.tally").read_bytes()
    header, body = split(content)
    mass = header["cells"]["mass"]
    rows = np.frombuffer(body, "<f8", mass["shape"][1], mass["offset"])
    assert rows.sum() == EXPECTED["binary"]["/rows"]
    assert_same(hm.evaluate(load(joined(header, body))), hm.evaluate(load(content)))


def test_any_changed_byte_and_any_cut_is_refused(load):
    content = (FORMAT_1 / "labels.tally").read_bytes()
    for at in [*range(32), *range(32, len(content), 13), len(content) - 1]:
        flipped = content[:at] + bytes([content[at] ^ 2]) + content[at + 1 :]
        for bad in (flipped, content[:at]):
            with pytest.raises(hm.InputError, match=r"x\.tally is (a damaged|not a saved) tally"):
                load(bad)
    with pytest.raises(hm.InputError, match="damaged"):
        load(content + content)


def test_a_newer_format_is_refused_as_such(load):
    with pytest.raises(hm.InputError, match=r"format 3, which is newer(?s:.*)Upgrade"):
        load(joined(b"anything", b"", version=3))


def test_a_huge_file_is_refused_without_being_read(tmp_path):
    with (tmp_path / "x.tally").open("wb") as file:
        file.write(struct.pack("<8sIIQ", b"\x89HITMISS", 1, 8, 5 << 30))
        file.truncate(5 << 30)
    with pytest.raises(hm.InputError, match="5,120 MiB, and the limit is 4,096 MiB"):
        hm.Tally.load(tmp_path / "x.tally")


def test_nothing_is_written_that_could_not_be_read(tmp_path):
    with (
        mock.patch.object(container, "MOST_BYTES", 100),
        pytest.raises(hm.InputError, match="the limit is"),
    ):
        hm.Tally([1], [1]).save(tmp_path / "x.tally")
    assert not list(tmp_path.iterdir())


def changed(value):
    """Copies of a header, each with one field replaced."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from (value | {name: other} for other in changed(item))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in changed(value[0]))
        yield value[1:]
    elif isinstance(value, int) and not isinstance(value, bool):
        yield from (value + 8, -1, 10**15)
    yield 7 if value is None else None


@pytest.mark.parametrize("name", ["weights", "sketch-of-everything"])
def test_a_header_that_makes_no_sense_is_refused_despite_its_checksum(name, load):
    header, body = split((FORMAT_1 / f"{name}.tally").read_bytes())
    refused = 0
    for other in changed(header):
        try:
            tally = load(joined(other, body))
        except hm.InputError as error:
            refused += "damaged" in str(error)
        else:
            assert tally.rows >= 0
    assert refused > 80


@pytest.mark.parametrize("header", [b"[" * 100_000, b"\xff", b"[]", b""], ids=range(4))
def test_a_header_that_is_none_is_refused(header, load):
    with pytest.raises(hm.InputError, match="damaged"):
        load(joined(header, b""))
