"""Write examples/*.csv: predictions on two data sets that scikit-learn bundles."""

from pathlib import Path

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FOLDER = Path(__file__).resolve().parent.parent / "examples"


def out_of_fold(learner, data):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = make_pipeline(StandardScaler(), learner)
    return cross_val_predict(model, data.data, data.target, cv=folds, method="predict_proba")


def breast_cancer():
    data = load_breast_cancer(as_frame=True)
    malignant = list(data.target_names).index("malignant")
    logistic = out_of_fold(LogisticRegression(max_iter=1000), data)
    return pd.DataFrame(
        {
            "label": data.target_names[data.target],
            "prediction": data.target_names[logistic.argmax(axis=1)],
            "p_malignant": logistic[:, malignant],
            "naive_bayes": out_of_fold(GaussianNB(), data)[:, malignant],
            "mean_radius": data.data["mean radius"],
            "mean_texture": data.data["mean texture"],
            "size": pd.qcut(data.data["mean area"], 3, labels=["small", "medium", "large"]),
        }
    )


def digits():
    data = load_digits()
    scores = out_of_fold(LogisticRegression(max_iter=1000), data)
    columns = {f"p_{digit}": scores[:, digit] for digit in data.target_names}
    return pd.DataFrame({"label": data.target, "prediction": scores.argmax(axis=1), **columns})


if __name__ == "__main__":
    for make in (breast_cancer, digits):
        make().to_csv(FOLDER / f"{make.__name__}.csv", index_label="id", float_format="%.5g")
