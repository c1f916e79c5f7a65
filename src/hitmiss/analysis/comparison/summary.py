"""A comparison in a sentence or two."""

from collections.abc import Mapping, Sequence

from hitmiss.errors import counted, first_few, joined
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.text import distinct
from hitmiss.results.comparison import Changes, Standings

UNDEFINED = "undefined"
NAMED = 4  # metrics in a sentence
TOLD = 3  # models in a sentence, where there are more than that


def _titles(shown: Mapping[str, Difference], verdict: str) -> str:
    titles = [title_of(name) for name, each in shown.items() if each.verdict == verdict]
    return joined(first_few(titles, NAMED, spare=1))


def _sentence(
    new: str, old: str, shown: Mapping[str, Difference], margin: float | None, sample: str
) -> str:
    better, worse, alike = (_titles(shown, word) for word in ("better", "worse", "equivalent"))
    if better:
        return f"{new} is better than {old} in {better}{f', but worse in {worse}' * bool(worse)}."
    if worse:
        return f"{new} is worse than {old} in {worse}."
    if alike:
        return f"{new} is equivalent to {old}, within {margin:g}, in {alike}."
    if all(each.low is None for each in shown.values()):
        reason = next(each.reason for each in shown.values())
        return f"{new} cannot be tested against {old}: {reason}."
    return f"These {sample} do not show that {new} is better or worse than {old}."


def _outlook(shown: Mapping[str, Difference]) -> str:
    if any(each.verdict != "inconclusive" for each in shown.values()):
        return ""
    name, needed = next(((n, d.rows_needed) for n, d in shown.items() if d.rows_needed), ("", 0))
    if not needed:
        return ""
    return f"If its {title_of(name)} stays as it is, about {needed:,} rows would settle that."


def _moved(changes: Changes | None) -> str:
    if changes is None:
        return ""
    if not changes.differing:
        return "They make the same prediction on every row."
    return f"It fixed {counted(changes.overall.fixed, 'row')} and broke {changes.overall.broken:,}."


def _decision(
    ranks: Standings,
    values: Mapping[str, str],
    names: Mapping[str, str],
    failing: Sequence[str],
    margin: float | None,
) -> str:
    """`values` are of the deciding metric. `names` are for sentences, the reference's first."""
    reference, best, choice = next(iter(names)), ranks.ranking[0], ranks.choice
    title, old = title_of(ranks.metric), names[reference]
    barred = [names[name] for name in failing]
    if choice == reference and len(barred) == len(names) - 1:
        return f"Keep the reference, {old}: no challenger meets the requirements."
    if choice == reference:
        beyond = f" by more than {margin:g}" if margin else ""
        which = " that meets the requirements" * bool(barred)
        return f"Keep the reference, {old}: no challenger{which} improves on its {title}{beyond}."
    if choice is None:
        rival = next(name for name in ranks.ranking if name not in (reference, *failing))
        words = f"Cannot tell whether to ship {names[rival]}: its {title} is {values[rival]}"
    else:
        words = f"Ship {names[choice]}: its {title} is {values[choice]}"
    words += f", against {values[reference]} for {old}."
    if best in failing:
        return f"{words} {names[best]} ranks first, but fails a requirement."
    ranked = sum(value != UNDEFINED for value in values.values())
    if ranked <= 2:
        return words
    having = " that have it" * (ranked < len(names))
    level = joined(first_few([names[name] for name in ranks.leaders[1:]], TOLD, spare=1))
    rest = f"but {level} cannot be told from it" if level else "and is shown to beat the others"
    return f"{words} Of {ranked} models{having}, {names[best]} ranks first, {rest}."


def summary(
    ranks: Standings,
    means: Mapping[str, Mapping[str, Estimate]],
    differences: Mapping[str, Mapping[str, Difference]],
    headline: Sequence[str],
    changes: Mapping[str, Changes],
    margin: float | None,
    recipes: Mapping[str, Sequence[str]],
    failing: Sequence[str],
) -> str:
    """The decision, and then how the challenger that it turns on differs from the reference."""
    names = {
        name: f"{short} ({len(runs)} runs)" if runs[1:] else short
        for (name, runs), short in zip(recipes.items(), distinct(recipes, 40), strict=True)
    }
    reference = next(iter(names))
    rivals = sorted(differences, key=lambda name: (name in failing, ranks.ranking.index(name)))
    rival = ranks.choice if ranks.choice and ranks.choice != reference else rivals[0]
    deciding = {name: own.get(ranks.metric, Estimate(None)).value for name, own in means.items()}
    pair = deciding[reference] or 0, deciding[rival] or 0
    digits = next((n for n in range(3, 7) if round(pair[0], n) != round(pair[1], n)), 3)
    values = {n: UNDEFINED if v is None else f"{v:.{digits}f}" for n, v in deciding.items()}
    shown = {m: differences[rival][m] for m in headline if m in differences[rival]}
    sample = "runs and rows" if any(runs[1:] for runs in recipes.values()) else "rows"
    sentences = [
        _decision(ranks, values, names, failing, margin),
        _sentence(names[rival], names[reference], shown, margin, sample),
    ]
    if len(differences) == 1:
        sentences += [_moved(changes.get(rival)), _outlook(shown)]
    return " ".join(filter(None, sentences))
