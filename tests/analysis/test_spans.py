"""Sequences of tags, from every source and through every analysis."""

import json

import numpy as np
import pandas as pd
import pytest
from seqeval import scheme
from seqeval.metrics import classification_report

import hitmiss as hm
from benchmarks.spans import coverage, tagged

NAMES = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
TOKENS = ["Ada", "King", "met", "Bob", "in", "Rome", "at", "IBM", "today"]
TRUTH = ["B-PER", "I-PER", "O", "B-PER", "O", "B-LOC", "O", "B-ORG", "O"]
GUESS = ["B-PER", "O", "O", "B-PER", "O", "B-ORG", "O", "O", "B-DATE"]


def noise(prefixes, seed, sentences=300):
    """Tags in any order, so that every ill-formed run occurs."""
    rng = np.random.default_rng(seed)
    tags = ["O", *(f"{prefix}-{name}" for prefix in prefixes for name in ("a", "b-c"))]
    truth = [rng.choice(tags, rng.integers(1, 8)).tolist() for _ in range(sentences)]
    return truth, [[t if rng.random() < 0.7 else str(rng.choice(tags)) for t in s] for s in truth]


def conll(path, *columns, gap="\t", end="\n"):
    lines = [[gap.join(cells) for cells in zip(*own, strict=True)] for own in zip(*columns)]  # noqa: B905
    path.write_bytes((end * 2).join(end.join(own) for own in lines).encode())
    return path


def values(report):
    return {name: estimate.value for name, estimate in report.metrics.items()}


@pytest.fixture(scope="module")
def sample():
    truth, (old, new) = tagged(300, (0.7, 0.85), np.random.default_rng(0))
    words = [[f"w{at}" for at in range(len(tags))] for tags in truth]
    columns = {"id": range(300), "tokens": words, "labels": truth, "old": old, "new": new}
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("prefixes", "spans", "strict"),
    [
        ("BI", None, None),
        ("BIES", None, None),
        ("BI", "bio", scheme.IOB2),
        ("BI", "iob1", scheme.IOB1),
        ("BIES", "strict", scheme.IOBES),
        ("BILU", "strict", scheme.BILOU),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_values_are_seqevals(prefixes, spans, strict, seed):
    truth, pred = noise(prefixes, seed)
    ours = hm.evaluate(truth, pred, spans=spans)
    mode = {"mode": "strict", "scheme": strict} if strict else {}
    theirs = classification_report(truth, pred, output_dict=True, **mode)
    for name, key in NAMES.items():
        assert ours[f"span_{name}"].value == pytest.approx(theirs["micro avg"][key])
        for average in ("macro", "weighted"):
            assert ours[f"{average}_{name}"].value == pytest.approx(theirs[f"{average} avg"][key])
        for label in ("a", "b-c"):
            assert ours.classes[label][name].value == pytest.approx(theirs[label][key])
            assert ours.classes[label].support == theirs[label]["support"]


def test_bilou_is_bioes_by_other_letters():
    assert values(hm.evaluate(*noise("BILU", 0))) == values(hm.evaluate(*noise("BIES", 0)))


def test_strict_takes_its_scheme_from_the_truth():
    def f1(truth, pred):
        return hm.evaluate([truth], [pred], spans="strict")["span_f1"].value

    assert f1(["B-a", "O", "B-a"], ["I-a", "O", "B-a"]) == pytest.approx(2 / 3)
    assert f1(["I-a", "O", "I-a"], ["I-a", "O", "I-a"]) == 1
    with pytest.raises(hm.InputError, match=r"token 1 in .* 'S-a', which the scheme bio lacks"):
        f1(["B-a"], ["S-a"])


def test_a_span_ends_with_its_sentence():
    assert hm.evaluate([["B-a"], ["I-a", "O"]], [["B-a"], ["O", "O"]])["span_recall"].value == 0.5


def test_each_kind_of_error_is_counted_and_shown_in_its_sentence():
    data = [{"tokens": TOKENS, "ner_tags": TRUTH, "predictions": GUESS}]
    report = hm.evaluate(data=data)
    assert report.span_errors == {"wrong_type": 1, "wrong_boundary": 1, "missed": 1, "spurious": 1}
    assert report.to_dict()["classes"]["DATE"]["spurious"] == 1
    assert "Kinds of error" in report.to_html()
    found = hm.find_errors(data=data)
    assert found.wrong == 4
    assert [(m.truth, m.pred, *list(m.columns.values())[:3]) for m in found.mistakes] == [
        ("PER", "PER", "wrong boundary", "Ada King", "Ada"),
        ("LOC", "ORG", "wrong type", "Rome", "Rome"),
        ("ORG", "O", "missed", "IBM", None),
        ("O", "DATE", "spurious", None, "today"),
    ]
    assert found.mistakes[1].columns["in context"] == "Ada King met Bob in [Rome] at IBM today"
    assert hm.find_errors([TRUTH], [GUESS]).mistakes[0].columns["true span"] == "tokens 1 to 2"


def test_errors_of_a_long_input_are_those_of_a_short_one(sample, monkeypatch):
    expected = hm.find_errors("labels", "old", data=sample, top=3)
    monkeypatch.setattr("hitmiss.analysis.shortlist.HELD_BYTES", 1)
    parts = [sample[start : start + 10] for start in range(0, 300, 10)]
    found = hm.find_errors("labels", "old", data=parts, top=3)
    assert [m.columns for m in found.mistakes] == [m.columns for m in expected.mistakes]


def test_every_form_gives_the_same_report(sample, tmp_path):
    words, truth, pred = (sample[name].tolist() for name in ("tokens", "labels", "old"))
    frame = pd.DataFrame({"labels": truth, "predictions": pred})
    frame.to_json(tmp_path / "p.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "printed.csv", index=False)
    frame.map(" ".join).to_csv(tmp_path / "joined.csv", index=False)
    frame.to_parquet(tmp_path / "p.parquet")
    both = conll(tmp_path / "both", words, words, truth, pred, gap="  ", end="\r\n")
    headed = conll(tmp_path / "headed", words, truth, pred)
    headed.write_text("word\tgold\tpred\n# sent_id = 1\n" + headed.read_text() + "\n\n\n")
    gold = conll(tmp_path / "gold", words, [["B-NP"] * len(s) for s in truth], truth, gap=" ")
    gold.write_text("-DOCSTART- -X- O\n\n" + gold.read_text())
    files = [tmp_path / name for name in ("p.jsonl", "printed.csv", "joined.csv", "p.parquet")]
    reports = [hm.evaluate(data=path) for path in (*files, both, headed)]
    reports.append(hm.evaluate(data=conll(tmp_path / "p", words, pred), truth_file=gold))
    reports.append(hm.evaluate(truth[::-1], pred[::-1]))
    expected = hm.evaluate(truth, pred)
    for report in reports:
        assert report.span_errors == expected.span_errors
        assert report["span_f1"].low == pytest.approx(expected["span_f1"].low)
    with pytest.raises(hm.InputError, match="predictions"):  # its phrases are no truth
        hm.evaluate(data=gold)


def test_a_conll_file_is_read_across_chunks(sample, tmp_path, monkeypatch):
    path = conll(tmp_path / "p", *(sample[name] for name in ("tokens", "labels", "old")))
    expected = hm.find_errors(data=path, top=1000).mistakes
    monkeypatch.setattr("hitmiss.io.formats.decoding._CHUNK", 997)
    assert hm.find_errors(data=path, top=1000).mistakes == expected


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a\tB-x\nb\tO\n\nc\tO\nX\tB-y\n\ne\tO", r"tokens do not line up: line 5 of .*p is 'X'"),
        ("a\tB-x\nb\tO\n\nd\tB-y\n\ne\tO", r"line 4 of .*p is 'd', but line 4 of .*gold is 'c'"),
        ("a\tB-x\nb\tO\nc\tO\nd\tB-y\n\ne\tO", "tags do not line up at line 3 of"),
        ("a\tB-x\nb\tO\n\nc\tO\nd\tB-y\n", "without a partner is at line 7 of .*gold"),
        ("a\tB-x\nb\tO\n\nc\tO\nd\ty\n\ne\tO", "line 5 of .*p has 'y', which is no tag"),
    ],
)
def test_files_that_do_not_line_up_stop_at_the_first_such_line(tmp_path, text, says):
    (tmp_path / "gold").write_text("a\tB-x\nb\tO\n\nc\tO\nd\tB-y\n\ne\tO\n")
    (tmp_path / "p").write_text(text)
    with pytest.raises(hm.InputError, match=says):
        hm.evaluate(data=tmp_path / "p", truth_file=tmp_path / "gold")


def test_tags_are_never_sets_and_other_labels_are_never_tags(tmp_path):
    with pytest.raises(hm.InputError, match="sequences of tags"):
        hm.evaluate([TRUTH], [GUESS], multilabel=True)
    with pytest.raises(hm.InputError, match="'PER', which is no tag"):
        hm.evaluate([["B-PER", "PER", "O"]], [["B-PER", "O", "O"]])
    with pytest.raises(hm.InputError, match="no true negatives"):
        hm.evaluate([TRUTH], [GUESS], metrics="balanced_accuracy")
    with pytest.raises(hm.InputError, match="prevalence"):
        hm.evaluate([TRUTH], [GUESS], positive="PER", prevalence=0.1)
    with pytest.raises(hm.InputError, match="any span"):
        hm.evaluate([["O"]], [["O"]])
    sets = [["E-commerce", "news"], ["B-movie"], ["news"]]
    assert hm.evaluate(sets, sets).task == "multilabel"
    (tmp_path / "blood.tsv").write_text("truth\tpred\n" + "O\tO\nO\tB\nO\tO\nB\tB\n" * 5)
    assert hm.evaluate(data=tmp_path / "blood.tsv").task == "binary"


def test_padding_and_missing_answers():
    truth, pred = [["-100", "B-a", "-100", "I-a"], ["B-a"]], [["B-b", "B-a", "O", "I-a"], None]
    with pytest.raises(hm.InputError, match="ignore_label"):
        hm.evaluate(truth, pred, missing="wrong")
    with pytest.raises(hm.InputError, match="no value"):
        hm.evaluate(truth, pred, ignore_label=-100)
    for missing, recall in (("wrong", 0.5), ("drop", 1)):
        report = hm.evaluate(truth, pred, ignore_label=-100, missing=missing)
        assert (report["span_precision"].value, report["span_recall"].value) == (1, recall)
        assert report.to_dict()["ignored"] == 2


def test_tallies_add_up_and_survive_saving(sample, tmp_path):
    truth, pred = sample["labels"].tolist(), sample["old"].tolist()
    total = sum(hm.Tally(truth[at : at + 7], pred[at : at + 7]) for at in range(0, 300, 7))
    (total + hm.Tally([["O", "O"]], [["O", "O"]])).save(tmp_path / "t.tally")
    found, whole = hm.evaluate(data=tmp_path / "t.tally"), hm.evaluate(truth, pred)
    assert (values(found), found.span_errors) == (values(whole), whole.span_errors)
    assert found["span_f1"].low == pytest.approx(whole["span_f1"].low)
    assert values(hm.evaluate(total, class_names=["O", "B-PER"], ignore_label=-100)) == values(
        whole
    )
    with pytest.raises(hm.InputError, match="joined into spans"):
        hm.evaluate(total, ignore_label="O")


def test_compare_gives_each_model_its_own_report(sample, tmp_path):
    found = hm.compare("labels", ["old", "new"], data=sample)
    for name, report in found.models.items():
        assert values(report) == values(hm.evaluate("labels", name, data=sample))
    gain = found.models["new"]["span_f1"].value - found.models["old"]["span_f1"].value
    assert (found["span_f1"].value, found["span_f1"].verdict) == (pytest.approx(gain), "better")
    for name, rows in (("old", sample), ("new", sample[::-1])):
        own = rows[["id", "labels", name]].rename(columns={name: "pred"}).to_dict("records")
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    joined = hm.compare(files=[tmp_path / "old.jsonl", tmp_path / "new.jsonl"])
    assert joined["span_f1"].value == pytest.approx(gain)
    assert joined.changes["new"].overall == found.changes["new"].overall


def test_compare_refuses_a_dropped_sentence_that_has_no_span():
    truth = [["B-a"], ["O"]] * 5
    with pytest.raises(hm.InputError, match="hard rows"):
        hm.compare(truth, {"a": truth, "b": [*truth[:-1], None]}, missing="drop")


def test_slices_and_weights_belong_to_sentences(sample):
    poor = sample["id"] % 2 == 0
    blank = sample["labels"].map(lambda tags: ["O"] * len(tags))
    data = sample[["labels"]].assign(pred=blank.where(poor, sample["new"]), source=poor.map(str))
    slices = hm.evaluate(data=data, by="source").slices["source"]
    alone = hm.evaluate(data=data[~poor])["span_f1"].value
    assert slices["False"].metrics["span_f1"].value == pytest.approx(alone)
    assert slices["True"].gaps["span_accuracy"].verdict == "worse"
    assert hm.find_slices(data=data).found[0].where == {"source": "True"}
    weighted = hm.evaluate(data=data, sample_weight=2.0 * ~poor)
    assert weighted["span_f1"].value == pytest.approx(alone)
    assert hm.evaluate(data=data, filter="source==False")["span_f1"].value == alone


def test_on_dask(sample):
    dask, frames = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    with dask.config.set({"dataframe.convert-string": False, "scheduler": "synchronous"}):
        spread = frames.from_pandas(sample, npartitions=3)
        for call, pred in ((hm.evaluate, "old"), (hm.compare, ["old", "new"])):
            found, here = (call("labels", pred, data=d)["span_f1"] for d in (spread, sample))
            assert (found.value, found.low) == pytest.approx((here.value, here.low), abs=0.005)
        found, here = (hm.find_errors("labels", "old", data=d) for d in (spread, sample))
        assert [(m.line, m.columns) for m in found.mistakes] == [
            (m.line, m.columns) for m in here.mistakes
        ]


@pytest.mark.slow
def test_intervals_allow_for_sentences_whose_errors_go_together():
    assert min(coverage(60, 100, np.random.default_rng(1)).values()) >= 0.89


SENTENCES = "Ada B-PER B-PER\nKing I-PER O\nran O O\n\n" * 12


@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize("title", ["Run 3, dev (best)\n", "Results\n\n", "My model on dev\n\n"])
def test_a_title_above_a_conll_file_is_named(tmp_path, title, gap):
    (tmp_path / "p.txt").write_text(title + SENTENCES.replace(" ", gap))
    with pytest.raises(hm.InputError, match="Remove that line if it is a title") as raised:
        hm.evaluate(data=tmp_path / "p.txt")
    assert title.strip() in str(raised.value)


@pytest.mark.parametrize("more", ["\t0.9", "\t0.9\tdoc"])
def test_columns_after_the_tags_are_named(tmp_path, more):
    lines = SENTENCES.replace(" ", "\t").split("\n")
    (path := tmp_path / "p.txt").write_text("\n".join(line and line + more for line in lines))
    with pytest.raises(hm.InputError, match="Remove the columns after the tags"):
        hm.evaluate(data=path)
    tokens = hm.evaluate(data=path, header=False, y_true="2", y_pred="3")
    assert tokens["accuracy"].value == pytest.approx(2 / 3)


def test_arrays_of_tags_hold_spans_beside_a_table_too():
    names = ["O", "B-PER", "I-PER"]
    truth, pred = np.tile([1, 2, 0, 1], (80, 1)), np.tile([1, 2, 0, 1], (80, 1))
    pred[::2, 1] = 0
    given = {"class_names": names, "data": pd.DataFrame({"source": ["web", "news"] * 40})}
    report = hm.evaluate(truth, y_score=np.eye(3)[pred], by="source", **given)
    assert report["span_f1"].value == pytest.approx(0.75)
    assert hm.find_slices(truth, pred, **given).rows == report.rows == 200


def test_sentences_that_are_tagged_alike_stay_apart_in_added_tallies(tmp_path):
    truth, pred = [TRUTH] * 30, [GUESS, TRUTH, TRUTH] * 10
    whole = hm.evaluate(truth, pred)["span_f1"]
    first = sum(hm.Tally([a], [b]) for a, b in zip(truth[:15], pred, strict=False))
    first.save(tmp_path / "a.tally")
    added = hm.evaluate(first + hm.Tally.load(tmp_path / "a.tally"))["span_f1"]
    assert (added.value, added.low, added.high) == pytest.approx((whole, whole.low, whole.high))


def test_a_batch_without_spans_takes_the_strict_scheme_of_the_others():
    empty = hm.Tally([["O", "O"]], [["O", "O"]], spans="strict")
    closed = hm.Tally([["S-a", "B-a", "E-a"]], [["S-a", "B-a", "I-a"]], spans="strict")
    assert hm.evaluate(empty + closed + empty)["span_f1"] == pytest.approx(2 / 3)
    with pytest.raises(hm.InputError, match="'spans'"):
        closed + hm.Tally([["B-a", "O"]], [["B-a", "O"]], spans="strict")


@pytest.mark.parametrize("names", [None, ["O", "B-a", "I-a"]])
def test_padded_lists_of_tags_hold_spans(names):
    o, b, i = range(3) if names else ("O", "B-a", "I-a")
    truth, pred = [[-100, b, i, o], [-100, b, -100]], [[o, b, o, o], [o, b, i]]
    report = hm.evaluate(truth, pred, class_names=names, ignore_label=-100)
    assert report["span_f1"].value == 0.5


def prefix_last(sentences):
    return [[tag if tag == "O" else f"{tag[2:]}-{tag[0]}" for tag in tags] for tags in sentences]


@pytest.mark.parametrize(
    ("prefixes", "spans", "strict"),
    [("BI", None, None), ("BIES", None, None), ("BILU", "strict", scheme.BILOU)],
)
def test_tags_with_the_prefix_last_have_seqevals_values(prefixes, spans, strict):
    truth, pred = map(prefix_last, noise(prefixes, 0))
    mode = {"mode": "strict", "scheme": strict} if strict else {}
    theirs = classification_report(truth, pred, output_dict=True, suffix=True, **mode)
    ours = hm.evaluate(truth, pred, spans=spans)
    assert ours["span_f1"].value == pytest.approx(theirs["micro avg"]["f1-score"])
    assert ours.classes["b-c"]["recall"].value == pytest.approx(theirs["b-c"]["recall"])


def test_the_prefix_may_be_last_in_every_form_of_input(tmp_path):
    wanted = values(hm.evaluate([TRUTH] * 2, [GUESS] * 2))
    truth, guess = prefix_last([TRUTH] * 2), prefix_last([GUESS] * 2)
    names = sorted({*truth[0], *guess[0]})
    numbers = (np.array([[*map(names.index, tags)] for tags in side]) for side in (truth, guess))
    reports = [
        hm.evaluate(*numbers, class_names=names),
        hm.evaluate(truth, guess, labels=names),
        hm.evaluate(*([[*s, "-100"] for s in side] for side in (truth, guess)), ignore_label=-100),
        hm.evaluate(data=conll(tmp_path / "a.conll", [TOKENS] * 2, truth, guess, gap=" ")),
    ]
    for text in (" ".join, str):
        frame = pd.DataFrame({"label": map(text, truth), "prediction": map(text, guess)})
        frame.to_csv(tmp_path / "a.csv", index=False)
        reports.append(hm.evaluate(data=tmp_path / "a.csv"))
    for report in reports:
        assert values(report) == pytest.approx(wanted)
        assert sorted(report.labels) == ["DATE", "LOC", "ORG", "PER"]


def test_labels_that_end_in_a_letter_are_tags_only_beyond_doubt():
    vitamins = [["vitamin-B"], ["vitamin-B", "omega-E"]]
    with pytest.raises(hm.InputError, match="tags or sets of labels"):
        hm.evaluate(vitamins, vitamins)
    assert hm.evaluate(vitamins, vitamins, multilabel=True).labels == ("omega-E", "vitamin-B")
    assert hm.evaluate(vitamins, vitamins, spans="conlleval").labels == ("omega", "vitamin")
    for sets in ([["size-S", "size-M"], ["size-L"]], [[f"topic_{c}" for c in "ABCDEFGHI"], []]):
        assert hm.evaluate(sets, sets).task == "multilabel"
    with pytest.raises(hm.InputError, match="first or last"):
        hm.evaluate([["M-B", "M-I", "O"]], [["M-B", "O", "O"]])
    both = [["M-B", "M-I", "O", "PER-B"]]
    assert hm.evaluate(both, both).labels == ("M", "PER")
    with pytest.raises(hm.InputError, match="'B-PER', which is no tag such as O, PER-B"):
        hm.evaluate([["PER-B", "O"]], [["B-PER", "O"]])
