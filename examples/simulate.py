"""Write a simulated data set into the current folder: `python examples/simulate.py NAME`.

A data set is a function that takes a seeded generator and returns its columns, or for several
files a mapping from each path to its columns.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

DATA_SETS = {}


def data_set(make):
    DATA_SETS[make.__name__] = make
    return make


def sigmoid(logit):
    return 1 / (1 + np.exp(-logit))


@data_set
def payments(rng, rows=3000):
    """Calibrated scores of fraud, and lognormal amounts."""
    score = sigmoid(rng.normal(-3.2, 1.9, rows)).round(4)
    label, amount = rng.random(rows) < score, rng.lognormal(4, 1.4, rows).round(2)
    amount = [f"{value:.5g}" for value in amount]
    return {"id": range(rows), "label": label.astype(int), "score": score, "amount": amount}


@data_set
def orders(rng, rows=4000):
    """Scores of fraud that run higher in one region."""
    region, label = rng.choice(["east", "west"], rows), rng.random(rows) < 0.3
    score = sigmoid(2 * label + 1.5 * (region == "west") + rng.normal(-2, 1, rows))
    return {"label": label.astype(int), "score": score.round(4), "region": region}


@data_set
def articles(rng, rows=2000):
    """A set of topics for each article, and a score for each topic."""
    topics = np.array(["news", "sport", "travel"])
    has = rng.random((rows, 3)) < [0.5, 0.2, 0.05]
    scores = sigmoid(2.5 * has + rng.normal([-1.2, -2, -3], 1, has.shape)).round(4)
    columns = {f"p_{topic}": scores[:, k] for k, topic in enumerate(topics)}
    return {"label": ["|".join(topics[row]) for row in has], **columns}


@data_set
def signups(rng, rows=4000):
    """Predictions that are wrong three times as often on phones in France."""
    country, device = rng.choice(["DE", "FR", "UK"], rows), rng.choice(["desk", "phone"], rows)
    label, age = rng.integers(2, size=rows), rng.integers(18, 80, rows)
    wrong = rng.random(rows) < np.where((country == "FR") & (device == "phone"), 0.3, 0.1)
    columns = {"country": country, "device": device, "age": age}
    return {"label": label, "prediction": label ^ wrong, **columns}


@data_set
def seeds(rng, rows=5000):
    """Two recipes that are about as good, each trained three times: old/seed0.csv and so on."""
    label = rng.integers(2, size=rows)
    recipes = {"old": (0.14, 0.10, 0.18), "new": (0.09, 0.17, 0.13)}
    return {
        f"{recipe}/seed{seed}.csv": {
            "id": range(rows),
            "label": label,
            "prediction": label ^ (rng.random(rows) < error),
        }
        for recipe, errors in recipes.items()
        for seed, error in enumerate(errors)
    }


@data_set
def scans(rng, patients=40, each=10):
    """Ten scans of each patient, which tend to be right or wrong together."""
    patient = np.repeat(np.arange(patients), each)
    wrong = rng.random(patient.size) < rng.beta(0.15, 1.2, patients)[patient]
    return {"label": patient % 2, "prediction": patient % 2 ^ wrong, "patient": patient}


@data_set
def grades(rng, rows=300):
    """Grades of severity, mostly predicted to within one step."""
    names, grade = np.array(["mild", "moderate", "severe"]), rng.integers(3, size=rows)
    guess = np.clip(np.rint(grade + rng.normal(0, 0.6, rows)), 0, 2).astype(int)
    return {"label": names[grade], "prediction": names[guess]}


@data_set
def splits(rng, rows=1000):
    """Training and test rows in one file. The model has learnt the former by heart."""
    split, label = rng.choice(["train", "test"], rows, p=[0.7, 0.3]), rng.integers(2, size=rows)
    wrong = rng.random(rows) < np.where(split == "train", 0.01, 0.2)
    return {"id": range(rows), "label": label, "prediction": label ^ wrong, "split": split}


@data_set
def graded(rng, questions=1000, labelled=150):
    """Two systems' answers, all graded by a lenient judge, and some also given a true label."""
    question, system = np.tile(np.arange(questions), 2), np.repeat(["old", "new"], questions)
    passed = rng.random(questions)[question] < np.where(system == "new", 0.75, 0.62)
    passed ^= rng.random(passed.size) < 0.05
    judged = rng.random(passed.size) < np.where(passed, 0.97, 0.4)
    human = np.where(question < labelled, np.where(passed, "pass", "fail"), "")
    judge = np.where(judged, "pass", "fail")
    return {"question": question, "system": system, "judge": judge, "human": human}


@data_set
def reviews(rng, rows=5000):
    """A review queue: every flagged row has a label, and a tenth of the others."""
    label = rng.random(rows) < 0.08
    flagged = rng.random(rows) < np.where(label, 0.5, 0.02)
    reviewed = flagged | (rng.random(rows) < 0.1)
    return {"label": np.where(reviewed, label.astype(int), None), "prediction": flagged.astype(int)}


@data_set
def ratings(rng, items=200):
    """Grades from 1 to 3 by four raters, of whom the last is careless, and by a model."""
    grade = rng.integers(1, 4, items)
    guessing = {"r1": 0.1, "r2": 0.1, "r3": 0.1, "r4": 0.4, "prediction": 0.15}
    return {
        name: np.where(rng.random(items) < share, rng.integers(1, 4, items), grade)
        for name, share in guessing.items()
    }


@data_set
def service(rng, weeks=12, daily=150):
    """A model's log from 5 January 2026. In the last four weeks it misses more on phones."""
    day = np.repeat(np.arange(7 * weeks), daily)
    device, label = rng.choice(["desk", "phone"], day.size), rng.random(day.size) < 0.25
    broken = (day >= 7 * (weeks - 4)) & (device == "phone")
    score = sigmoid(rng.normal(-2.4, 1.6, day.size) + label * np.where(broken, 2, 3.5))
    columns = {"time": np.datetime64("2026-01-05") + day, "device": device}
    return {**columns, "label": label.astype(int), "score": score.round(4)}


def write(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file, lineterminator="\n").writerows([columns, *rows])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="\n".join(f"{name:12}{make.__doc__}" for name, make in DATA_SETS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=DATA_SETS, metavar="NAME")
    name = parser.parse_args().name
    made = DATA_SETS[name](np.random.default_rng(0))
    several = all(isinstance(value, dict) for value in made.values())
    for path, columns in (made if several else {f"{name}.csv": made}).items():
        write(Path(path), columns)


if __name__ == "__main__":
    main()
