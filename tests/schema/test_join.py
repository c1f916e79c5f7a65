import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitmiss.errors import InputError
from hitmiss.io.ids import row_hashes
from hitmiss.io.inputs import TableInput
from tests.schema.reading_helpers import read, write


@pytest.fixture
def joined(tmp_path):
    def run(data, truth, **options):
        return read(write(tmp_path, data), truth_file=write(tmp_path, truth, "t.csv"), **options)

    return run


@given(st.permutations(range(8)), st.permutations(range(8)), st.sampled_from([int, float, str]))
def test_any_order_and_type_of_id(ours, theirs, kind):
    data = {"id": [kind(n) for n in ours], "pred": [f"c{n}" for n in ours]}
    truth = {"ID": [f"{n}.0" for n in theirs], "label": [f"c{n}" for n in theirs]}
    got = read(data, truth_file=truth, id="id")
    assert got.truth == got.pred == data["pred"]


def test_long_ids_stay_apart(joined):
    ids = 2**63, 2**63 + 1
    got = joined("id,pred / {},a / {},b".format(*ids), "id,y / {1},b / {0},a".format(*ids), id="id")
    assert got.truth == ["a", "b"]


def test_the_same_name_in_both_files(joined):
    got = joined(
        "PassengerId,Survived / 2,0 / 1,0",
        "PassengerId,Survived,Usage,w / 1,1,Public,2 / 2,0,Private,3",
        id="PassengerId",
        by="Usage",
        weight="w",
    )
    assert (got.truth, got.pred, got.weight) == (["0", "1"], ["0", "0"], [3, 2])
    assert got.by == {"Usage": ["Private", "Public"]}
    assert got.source.columns == ("PassengerId", "Survived", "Usage", "w")


def test_a_submission_of_probabilities(joined):
    truth = "id,target / 1,cat / 2,dog"
    assert joined("id,dog,cat / 1,0.1,0.9 / 2,0.7,0.3", truth).settings.scores == ("dog", "cat")
    assert joined("id,target / 1,0.1 / 2,0.7", truth, score="target").scores == [[0.1], [0.7]]


def test_a_copy_of_the_truth_is_not_the_prediction(joined):
    truth = "label / 1 / 0 / 1 / 0"
    for name in ("score", "svm"):
        copy = f"label,{name} / 1,0.2 / 0,0.4 / 1,0.9 / 0,0.1"
        with pytest.raises(InputError, match="copy of the truth"):
            joined(copy, truth)
        assert joined(copy, truth, score=name).pred is None
    assert joined("label,score / 0,0.8 / 0,0.6 / 1,0.7 / 0,0.9", truth).pred == list("0010")
    assert joined("label,pred / 1,0 / 0,0", "label / 1 / 0").pred == ["0", "0"]


@pytest.mark.parametrize(
    ("missing", "pred", "fate"),
    [("error", ["b"], "error"), ("drop", ["b"], "dropped"), ("wrong", ["b", None, None], "wrong")],
)
def test_ids_without_a_prediction(joined, missing, pred, fate):
    got = joined("id,pred,score / 2,b,0.5", "id,label / 1,a / 2,b / 3,a", id="id", missing=missing)
    assert (got.pred, got.gaps) == (pred, [(2, "id '1', line 2", fate)])


def test_ids_without_a_truth(joined):
    files = "id,pred / 1,a / 9,b / 2,b", "id,label / 2,b / 1,a"
    assert joined(*files, id="id", missing="wrong").gaps == [(1, "id '9', line 3", "error")]
    got = joined(*files, id="id", missing="drop")
    assert (got.truth, got.lines) == (["a", "b"], [2, 4])


def test_a_gap_in_the_truth_file_is_found_there(joined):
    (gap,) = joined("id,pred / 1,a / 2,b", "id,label / 2, / 1,a", id="id").chunks[0].gaps
    assert (gap.source[-5:], gap.first) == ("t.csv", "line 2")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("id,pred / 1,a / 2,a / 1.0,b", {"id": "id"}, r"repeated id \(first: id '1', line 4"),
        ("id,pred / 1,a / ,a", {"id": "id"}, r"no id \(first: line 3"),
        ("id,pred / 01,a / 02,a", {"id": "id"}, "no id in common"),
        ("key,pred / 1,a / 2,a", {"id": "id"}, "is called 'id'"),
        ("id,pred / 2,b / 1,a", {}, "id='id'"),
        ("file,pred / y.png,b / x.png,a", {}, "id='file'"),
        ("pred / a / b / b", {}, "has 3 rows, but .* has 2"),
    ],
)
def test_rows_that_do_not_pair(joined, data, options, message):
    with pytest.raises(InputError, match=message):
        joined(data, "id,file,label / 1,x.png,a / 2,y.png,b", **options)


def test_unrelated_row_numbers_pair_by_position(joined):
    assert joined(",pred / 0,a / 1,b", ",label / 44,a / 17,b").truth == ["a", "b"]


def test_bare_files(tmp_path):
    np.save(tmp_path / "scores.npy", np.array([[0.2, 0.8], [0.6, 0.4]]))
    truth = write(tmp_path, "1 / 0", "t.txt")
    got = read(tmp_path / "scores.npy", truth_file=truth, header=False)
    assert (got.settings.scores, got.truth) == ((None, None), ["1", "0"])


def test_batches_of_different_sizes_stay_aligned(tmp_path):
    labels = np.random.default_rng(0).integers(0, 9, 50).tolist()
    for number, (start, stop) in enumerate([(0, 7), (7, 30), (30, 50)]):
        write(tmp_path, " / ".join(["pred", *map(str, labels[start:stop])]), f"p{number}.csv")
    truth = [pa.table({"label": labels[:11]}), pa.table({"label": labels[11:]})]
    got = read(tmp_path, truth_file=truth)
    assert got.truth == got.pred == list(map(str, labels))


@pytest.mark.parametrize("form", ["{}", "-{}", "{:08x}-4b1d-4c5e-9f00-0123456789ab", "é {}"])
def test_ids_that_fill_several_hash_tables(form):
    rows = 40_000
    order = np.random.default_rng(0).permutation(rows).tolist()
    ids, labels = [form.format(n) for n in range(rows)], [f"c{n % 97}" for n in range(rows)]
    truth = pa.table({"id": ids, "label": labels})
    data = truth.rename_columns(["id", "pred"]).take(order)
    got = read(data, truth_file=truth, id="id")
    assert got.truth == got.pred == [labels[n] for n in order]
    with pytest.raises(InputError, match=f"a repeated id .first: id '{ids[7]}', row 40001"):
        read(data, truth_file=pa.concat_tables([truth, truth[7:8]]), id="id")


def test_ids_with_the_same_hash_stay_apart(joined):
    ids = "a-first-id-00000", "mltuidytTx6PhDYj"
    assert len(set(row_hashes(pa.array(ids))[0])) == 1
    got = joined("id,pred / {},a / {},b".format(*ids), "id,y / {1},b / {0},a".format(*ids), id="id")
    assert got.truth == ["a", "b"]


def test_a_truth_file_is_read_once(joined, monkeypatch):
    passes, batches = [], TableInput.batches

    def noted(self, *columns):
        passes.append(self.key)
        return batches(self, *columns)

    monkeypatch.setattr(TableInput, "batches", noted)
    assert joined("id,pred / 1,a / 2,b", "id,y / 2,b / 1,a", id="id").truth == ["a", "b"]
    assert passes.count("truth_file") == 1
