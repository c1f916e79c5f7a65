"""The scores that a map is for: a bounded table, in a fixed order, dealt into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.calibrating.sample import MOST_SCORES, Drawn, most_rows
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.findings import FEW_ROWS
from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.counting.tasks import BINARY, MULTICLASS, MULTILABEL
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum
from hitmiss.formulas.forecasts import CLIP, Forecasts, log_loss
from hitmiss.formulas.logistic import expit, logit
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import Resolved, ScoredRows, resolve
from hitmiss.meaning.scoring import Scoring
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.losses import with_sums
from hitmiss.stats import design
from hitmiss.stats.maps import ScoreMap, Training

FOLDS, FEWEST_FOLDS = 10, 3  # the second for hundreds of classes, where each fit is slow
EXACT_SCORES = 25_000  # of one class, distinct; more than this share bins with their neighbours


def scoring_of(meaning: Meaning) -> Scoring:
    """How the scores are read, or an error if no map can serve them."""
    if (scoring := meaning.scoring) is None:
        cause = f"no score could be used: {meaning.unused_score}" if meaning.unused_score else None
        raise InputError(
            f"{cause or 'recalibrating needs scores.'}\n"
            f"Give {option('score')} one column for two classes, or one for each class."
        )
    if scoring.of_prediction:
        raise InputError(
            "the score is of whichever class was predicted, and a map is for one class's.\n"
            f"Give one class's probability as {option('score')}."
        )
    if meaning.task is MULTILABEL and meaning.positive is None:
        raise InputError(
            f"each of the labels {listed(meaning.labels, 3)} needs a map of its own.\n"
            f"Name one at a time, as in {option('positive', meaning.labels[0])}."
        )
    return scoring


@dataclass(frozen=True)
class FoldedScores:
    """A cell holds rows that agree in scores, truth, cluster and fold. A lone column of scores is
    as the user gave it, and the truth is then 1 for its class."""

    scores: Floats  # (cells, columns)
    truth: Ints
    mass: Mass
    fold: Ints
    blank: ScoreMap
    kind: Evidence  # with the task and the classes, and no tables
    flipped: bool  # the lone score is not the positive class's
    binned: bool = False
    sampled: bool = False
    scale: Floats | None = None  # by class: what brings its weight to the stated prevalence

    @classmethod
    def of(
        cls, model: CountedModel, evidence: Evidence, drawn: Drawn | None, seed: int
    ) -> "FoldedScores":
        meaning, scoring, rng = model.meaning, scoring_of(model.meaning), design.generator(seed)
        kind, place = Evidence(meaning.task, meaning.labels, meaning.positive, None), 0
        if meaning.task is MULTICLASS:
            scores, truth, mass = _of_classes(
                model.cells if evidence.aligned else _sampled(model, drawn)
            )
            blank, binned = ScoreMap.unfitted(scores, scoring.probability), False
        else:
            scored = evidence.scored.get(place := meaning.scored_class)
            if scored is None or not scored.mass.weight.any():
                raise InputError("no row has a score.\nCheck the column of scores.")
            blank, binned, (scores, truth, mass) = _of_one_class(scored)
        if meaning.task is MULTILABEL:
            label = meaning.labels[place]
            kind = Evidence(BINARY, (f"not {label}", label), 1, None)
        cells, mass = _distinct(blank, scores, truth, mass)
        share = most_rows(scores.shape[1]) / len(cells)
        if sampled := meaning.task is MULTICLASS and (share < 1 or not evidence.aligned):
            kept, mass = _pieces(mass, rng.binomial(_whole(mass), min(share, 1))[:, None])
            cells = cells[kept[0]]
        folds = FEWEST_FOLDS if len(cells) * (scores.shape[1] - 1) > 2 * MOST_SCORES else FOLDS
        (piece, fold), mass = _pieces(mass, _dealt(mass, folds, rng))
        if not mass.weighted and (mass.rows == 1).all():  # such cells sort several times faster
            mass = Mass.of_rows(len(mass), fold=mass.fold)
        scores, truth = scores[cells[piece]], truth[cells[piece]].astype(np.intp)
        table = cls(scores, truth, mass, fold, blank, kind, scoring.flipped, binned, sampled)
        table._check_size()
        return table

    @property
    def lone(self) -> bool:
        return self.kind.task is BINARY

    @property
    def labels(self) -> tuple[str, ...]:
        """The class of each value of `truth`."""
        labels = self.kind.labels
        return labels[::-1] if self.lone and (self.kind.positive or 0) == self.flipped else labels

    @property
    def support(self) -> Mass:
        return self.mass.grouped(self.truth, len(self.labels))

    def _check_size(self) -> None:
        rows = self.support.rows
        if (others := rows.sum() - rows.max()) < FEW_ROWS or rows.sum() < 2 * FEW_ROWS:
            raise InputError(
                f"there are too few rows to fit a map: {rows.max():,.0f} of "
                f"{quoted(self.labels[rows.argmax()])}, and {counted(others, 'other')}.\n"
                f"It takes {2 * FEW_ROWS} rows, with {FEW_ROWS} outside the commonest class."
            )
        if reason := design.withheld(self.mass):
            raise InputError(
                f"no map can be tested on held-out clusters: {reason}.\nAdd rows of other clusters."
            )

    def at(self, prevalence: float | None) -> "FoldedScores":
        """Where the positive class is this share of the rows. The others keep their mix."""
        if prevalence is None:
            return self
        if self.kind.positive is None:
            raise InputError(
                f"a prevalence is the share of one class.\nName it with {option('positive')}."
            )
        weight, positive = self.support.weight, self.kind.labels[self.kind.positive]
        if not (share := weight[place := self.labels.index(positive)] / weight.sum()):
            raise InputError(
                f"no row with a score is truly {quoted(positive)}.\n"
                f"Leave out {option('prevalence')}, or add rows of that class."
            )
        scale = np.full(len(weight), (1 - prevalence) / (1 - share))
        scale[place] = prevalence / share
        return replace(self, scale=scale)

    @property
    def judged(self) -> Mass:
        """The mass by which maps are judged, which is that at the stated prevalence."""
        if self.scale is None:
            return self.mass
        mass, scale = self.mass, self.scale[self.truth]
        return Mass(mass.rows, mass.weight * scale, mass.square * scale**2, True, mass.fold)

    def training(self, without: int | None = None) -> Training:
        """A prevalence shifts the odds of a fit. Weighting the rows instead would waste them."""
        kept = self.fold != without
        shift = np.zeros(len(self.labels)) if self.scale is None else np.log(self.scale)
        x = self.blank.linked(self.scores[kept])
        return Training(x, self.truth[kept], self.mass.take(kept), shift)

    def losses(self, probabilities: Floats) -> Floats:
        if self.lone:
            return Forecasts(probabilities[:, 0], self.truth).scored_by(log_loss)
        own = Forecasts(probabilities, self.truth).of_truth
        return Forecasts(own, np.ones_like(self.truth)).scored_by(log_loss)

    def evidence(self, probabilities: Floats, metrics: Sequence[Metric]) -> Evidence:
        """As if the model had given these probabilities."""
        mass, top, truth = self.judged, None, self.truth
        if self.lone:
            own = probabilities[:, 0] * (-1 if self.flipped else 1)
            table = Scored(own, truth != self.flipped, mass, self.flipped, True)
            tables = {self.kind.positive or 0: table}
        else:
            columns = enumerate(probabilities.T)
            tables = {at: Scored(own, truth == at, mass, probability=True) for at, own in columns}
            top = ScoredRows(probabilities, truth, mass).top_label
        found = replace(self.kind, scored=tables, top_label=top, projected=self.scale is not None)
        return with_sums(found, metrics)


def _sampled(model: CountedModel, drawn: Drawn | None) -> Resolved:
    """In place of a sketch."""
    if drawn and drawn.stands_for(model.rows, model.meaning.settings.weights == "frequency"):
        return resolve(drawn.rows, model.meaning)
    cause = "too many to keep, and too alike to sample" if drawn else "too many for a tally to keep"
    raise InputError(
        "a map for several classes needs each row's scores side by side, and "
        f"{counted(model.rows, 'row')} were {cause}.\nA sample is enough: give fewer files of "
        f"rows, or keep some rows with {option('filter')}."
    )


def _of_classes(cells: Resolved) -> tuple[Floats, Ints, Mass]:
    if (rows := cells.scores) is None or not rows.mass.weight.any():
        raise InputError("no row has scores.\nCheck the columns of scores.")
    return rows.oriented(), rows.outcomes, rows.mass


def _of_one_class(scored: Scored) -> tuple[ScoreMap, bool, tuple[Floats, Ints, Mass]]:
    """Also whether the scores were binned. A bin's score is the mean of its rows' logits."""
    score = scored.score if scored.ranges is None else np.mean(scored.ranges, axis=0)
    score = 0.0 - score if scored.flipped else score
    blank = ScoreMap.unfitted(score[:, None], scored.probability)
    steps = (np.count_nonzero(own.score[1:] != own.score[:-1]) for own in scored.ordered.sides)
    if sum(steps) <= EXACT_SCORES and len(score) <= MOST_SCORES:
        return blank, False, (score[:, None], 1 * (scored.hit != scored.flipped), scored.mass)
    bins, size = scored.ordered.bins, len(scored.ordered.bins.edges)
    sums = np.zeros(size)
    for block in row_blocks((len(score), 1), MOST_SCORES):
        own = score[block]
        x = logit(own.clip(CLIP, 1 - CLIP)) if scored.probability else blank.linked(own)
        at = bins.locate(scored.score[block], scored.hit[block]) % size
        sums += group_sum(at, x * scored.mass.weight[block], size)
    means = np.nan_to_num(divide(sums, bins.weight.sum(axis=0)))
    missed, at = np.divmod(bins.place, size)
    centres = (expit(means) if scored.probability else means)[at, None]
    return blank, True, (centres, 1 * (missed == scored.flipped), bins.cells)


def _distinct(blank: ScoreMap, scores: Floats, truth: Ints, mass: Mass) -> tuple[Ints, Mass]:
    """One cell of each kind, in an order that depends on content alone, and each kind's mass."""
    mixer, key = np.sqrt(np.arange(scores.shape[1]) + np.pi), scores[:, 0].copy()
    for block in row_blocks(scores.shape, MOST_SCORES) if len(mixer) > 1 else ():
        key[block] = np.multiply(blank.linked(scores[block]), mixer, order="C").sum(axis=1)
    keys: list[np.ndarray] = [divide(mass.weight, mass.rows)] if mass.weighted else []
    keys += [truth, key] if mass.fold is None else [mass.fold, truth, key]
    order = np.lexsort(keys)
    order = order[mass.weight[order] > 0]
    changes = np.any([(own := each[order])[1:] != own[:-1] for each in keys], axis=0)
    first = order[np.append(True, changes)]
    fold = None if mass.fold is None else mass.fold[first].astype(np.intp)
    return first, mass.take(order).grouped(np.append(0, changes.cumsum()), len(first), fold)


def _whole(mass: Mass) -> Ints:
    return np.maximum(mass.rows.round(), 1).astype(np.int64)


def _dealt(mass: Mass, folds: int, rng: np.random.Generator) -> Ints:
    """(cells, folds): the rows in each. Equal rows go their own ways, and a cluster goes whole."""
    if mass.fold is None:
        return rng.multinomial(_whole(mass), np.full(folds, 1 / folds))
    clusters, cluster = np.unique(mass.fold, return_inverse=True)
    fold = rng.permutation(len(clusters))[cluster] % folds
    return np.asarray(_whole(mass)[:, None] * (fold[:, None] == np.arange(folds)))


def _pieces(mass: Mass, rows: Ints) -> tuple[tuple[Ints, ...], Mass]:
    """The places in `rows`, of shape (cells, pieces), that are not empty, and their mass."""
    places = rows.nonzero()
    whole, taken = mass.take(places[0]), rows[places]
    return places, Mass.of_sums([own / _whole(whole) * taken for own in whole.sums], whole.fold)
