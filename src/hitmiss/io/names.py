"""The headings that libraries and people write, and the kind of column that each suggests."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Kind(Enum):
    TRUTH = auto()  # says that it is true
    TARGET = auto()  # the truth by habit
    LABEL = auto()  # the truth beside a prediction, and the prediction beside a truth
    TOPIC = auto()  # the truth if nothing else is
    PREDICTION = auto()
    OUTPUT = auto()  # the prediction if nothing else is
    SCORE = auto()
    CONFIDENCE = auto()  # may belong to whichever class was predicted
    MARGIN = auto()  # a score before it became a probability
    ID = auto()


# Compared in lower case, without spaces or punctuation, and without the words in _FILLERS:
# "true" stands for y_true, "True Label" and trueClass too.
_NAMES = {
    Kind.TRUTH: "true truth groundtruth gt gold golden goldstandard actual actuals real trues",
    Kind.TARGET: """target targets y ytest yval yvalid yeval ytrain obs observed observation
        expected reference references ref outcome solution correctanswer correctlabel
        correctclass testlabel testlabels humanlabel annotation ideal targetlabel targetclass
        targetid humanverdict humanjudgment humanjudgement""",
    Kind.LABEL: """label labels class classes answer labelid labelids classlabel classid
        classname labelname labeltext indexedlabel""",
    Kind.TOPIC: """category categories sentiment diagnosis intent species tag tags nertags topic
        human""",
    Kind.PREDICTION: """pred preds predict predicted prediction predictions yhat hat ypredtest
        ytestpred scoredlabel scoredlabels estimate estimated modelanswer modellabel
        modeloutput modelresponse llmanswer llmlabel llmoutput extractedanswer""",
    Kind.OUTPUT: """output outputs response completion guess classification decision generated
        judge verdict judgment judgement judgeverdict llmverdict llmjudge llmjudgment""",
    Kind.SCORE: """score scores prob probs proba probas probability probabilities p phat softmax
        sigmoid posterior scoredprobabilities riskscore anomalyscore oof""",
    Kind.CONFIDENCE: """confidence confidences conf certainty predictionscore maxprob maxproba
        maxprobability maxscore topprob topscore top1prob top1score confidencescore probmax""",
    Kind.MARGIN: """logit logits logprob logprobs rawprediction rawscore decisionfunction
        decisionscore margin""",
    Kind.ID: "id ids idx index uid uuid guid key rowid unnamed0",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_FILLER = "y|labels?|class(?:es)?|values?|answer|category|target|outcome|output|model"
_FILLERS = re.compile(f"(?:{_FILLER})?(.+?)(?:{_FILLER})?(?:ids?|idx|index|name)?")
_PREDICTED = re.compile("(?:pred|predict|predicted|prediction)(.+)|(.+?)(?:pred|predicted)")
SCORE_KINDS = (Kind.SCORE, Kind.CONFIDENCE, Kind.MARGIN)

# Words that give a longer name its role, as in true_species, bert_pred and churn_probability.
_MARKERS = {
    word: kind
    for kind, words in {
        Kind.SCORE: "prob probs proba probas probability probabilities score scores",
        Kind.CONFIDENCE: "confidence conf",
        Kind.MARGIN: "logit logits logprob logprobs",
        Kind.PREDICTION: "pred preds predict predicted prediction predictions yhat",
        Kind.TRUTH: "true truth groundtruth gt gold actual",
    }.items()
    for word in words.split()
}


class Name(NamedTuple):
    """A heading's kind. `stem` is what a longer name says besides: "bert" in bert_pred."""

    kind: Kind | None
    stem: str = ""


def words(column: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column).casefold())


@lru_cache(maxsize=4096)
def squashed(column: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(words(column))


@lru_cache(maxsize=4096)
def meaning(column: str) -> Name:
    """What a column's name says that it holds."""
    if kind := _known(squashed(column)):
        return Name(kind)
    parent, _, leaf = column.rpartition(".")
    parts = words(column)
    for marker, kind in _MARKERS.items():
        if marker in parts:
            rest = [word for word in parts if word not in _MARKERS]
            return Name(kind, "".join(w for w in rest if not re.fullmatch(_FILLER + "|p", w)))
    if parent and (kind := _known(squashed(leaf))):
        return Name(kind, squashed(parent))
    if len(parts) > 1 and parts[0] == "p" and not parts[1].startswith(("val", "adj")):
        return Name(Kind.SCORE, "".join(parts[1:]))
    if parts[-1:] == ["id"]:
        return Name(Kind.ID, "".join(parts[:-1]))
    return Name(None)


def _known(name: str) -> Kind | None:
    if name in _KINDS:
        return _KINDS[name]
    bare = match[1] if (match := _FILLERS.fullmatch(name)) and name != "pvalue" else ""
    if name.endswith(("id", "ids")) and _KINDS.get(bare) not in (Kind.TRUTH, Kind.PREDICTION):
        return None  # response_id numbers the responses
    if _KINDS.get(bare) not in (None, Kind.ID) and len(bare) > 1:
        return _KINDS[bare]
    if match := _PREDICTED.fullmatch(bare):  # y_pred_proba, predicted_probability
        kind = _KINDS.get(match[1] or match[2])
        return kind if kind in SCORE_KINDS else None
    return None


def is_counted_from_zero(columns: Sequence[str]) -> bool:
    """Whether these are the names that pandas or Polars gives to the columns of an array."""
    return all(name in (str(at), f"column_{at}") for at, name in enumerate(columns))
