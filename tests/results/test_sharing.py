"""What is passed on to other people holds no row's text and no folder."""

import numpy as np
import pandas as pd
import pytest

import hitmiss as hm

SECRET = "Record 4471 is private"
DROP = {"missing": "drop"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0)
    score = rng.uniform(size=120).round(2)
    frame = pd.DataFrame({"id": range(120), "score": score, "ward": ["a", "b"] * 60})
    frame["label"] = np.where(score + rng.normal(0, 0.2, 120) > 0.5, "yes", "no")
    frame["prediction"] = np.where(score > 0.5, "yes", "no")
    frame["note"] = [f"{SECRET} {row}" for row in range(120)]
    frame.loc[3, "prediction"], frame.loc[5, "label"] = SECRET, None
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_csv(folder / "b.csv", index=False)
    frame[["id", "prediction"]][:-4].to_csv(folder / "answers.csv", index=False)
    frame[["id", "label"]].to_csv(folder / "truth.csv", index=False)
    (folder / "sets.csv").write_text("label,prediction\n" + "a;b,a\nb,b\n" * 9 + f"a,{SECRET}\n")
    hm.Tally(data=folder / "a.csv", **DROP).save(folder / "a.tally")
    return folder


RESULTS = {
    "report": lambda at: hm.evaluate(data=at / "a.csv", by="ward", **DROP),
    "joined": lambda at: hm.evaluate(
        data=at / "answers.csv", truth_file=at / "truth.csv", id="id", **DROP
    ),
    "multilabel": lambda at: hm.evaluate(data=at / "sets.csv", multilabel=True),
    "tally": lambda at: hm.evaluate(data=at / "a.tally"),
    "threshold": lambda at: hm.choose_threshold(data=at / "a.csv", maximize="f1", **DROP),
    "calibrate": lambda at: hm.calibrate(data=at / "a.csv", method="platt", **DROP),
    "compare": lambda at: hm.compare(files=[at / "a.csv", at / "b.csv"], **DROP),
    "slices": lambda at: hm.find_slices(data=at / "a.csv", **DROP),
    "baseline": lambda at: hm.baseline(at / "a.csv", "label", folds=2, **DROP),
}


@pytest.mark.parametrize("name", RESULTS)
def test_no_shared_form_quotes_a_row_or_a_folder(folder, name):
    result = RESULTS[name](folder)
    forms = ["to_json", "to_markdown", "to_csv", "to_flat", "_repr_html_", "__repr__"]
    for form in forms + ["to_html"] * (name == "joined"):
        text = str(getattr(result, form)())
        assert "is private" not in " ".join(text.split()), form
        assert "clinic" not in text, form


def test_the_terminal_still_says_which_predictions_are_no_class(cli, folder):
    assert SECRET in " ".join(cli(f"'{folder / 'a.csv'}' --missing drop").out.split())


def test_mistakes_that_were_asked_for_are_shown(folder):
    report = hm.evaluate(data=folder / "a.csv", show_errors=100, **DROP)
    assert SECRET in report.to_json()
    assert "clinic" not in report.to_json()
