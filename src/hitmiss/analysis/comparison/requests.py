"""The models of a comparison: their names, and what to read for each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from hitmiss.advice import on_command_line
from hitmiss.analysis.tally import Tally
from hitmiss.counting.rows import COST_ROLES
from hitmiss.errors import InputError, counted, listed, nearest, quoted
from hitmiss.options.functions import CompareOptions
from hitmiss.schema.axes import with_saved_arrays
from hitmiss.schema.request import Request, make_request

MOST_MODELS = 50
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip")


def _stem(path: PurePath) -> str:
    if str(path) == "-":
        return "stdin"
    if "*" in path.name and path.parent.name:  # the shards in a folder
        return path.parent.name
    return PurePath(path.stem).stem if path.suffix.lower() in COMPRESSED else path.stem


def _numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after any that came before."""
    taken: dict[str, None] = {}
    for name in names:
        others = (f"{name} ({n})" for n in range(2, len(names) + 2))
        taken[name if name not in taken else next(n for n in others if n not in taken)] = None
    return list(taken)


def file_names(files: Sequence[Any]) -> list[str]:
    """Each file's stem. Where stems collide, the nearest folder or suffix that tells them apart."""
    paths = [PurePath(os.path.abspath(file) if file != "-" else file) for file in files]
    stems = [_stem(PurePath(path.name) if "*" not in path.name else path) for path in paths]
    names = list(stems)
    for stem in {stem for stem in stems if stems.count(stem) > 1}:
        places = [place for place, own in enumerate(stems) if own == stem]
        alike = [paths[place] for place in places]
        depths = range(2, min(len(path.parts) for path in alike))
        choices = [[f"{path.parts[-depth]}/{stem}" for path in alike] for depth in depths]
        choices.append([path.name.partition("*")[0].strip("_-. ") or path.name for path in alike])
        choices.append([path.name for path in alike])
        best = max(choices, key=lambda choice: len(set(choice)))
        for place, name in zip(places, best, strict=True):
            names[place] = name if len(set(best)) > 1 else stem
    return _numbered(names)


def column_names(columns: Sequence[str]) -> list[str]:
    """A model takes its column's name; `old_*` and `old_cat,old_dog` both give "old"."""

    def name(column: str) -> str:
        if "*" not in column and "," not in column:
            return column
        pieces = [piece.strip() for piece in column.split(",")]
        start = os.path.commonprefix(pieces)  # noqa: RUF071  (these are not paths)
        return start.replace("*", "").strip("_-. ") or column

    names = [*map(name, columns)]
    return _numbered(names if len(set(names)) == len(set(columns)) else columns)


def _is_texts(value: Any, kinds: Any = str) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kinds) for item in value)


def _by_name(keyword: str, given: Any, has_data: bool) -> dict[str, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        named = {str(name): value for name, value in given.items()}
        if len(named) < len(given):
            raise InputError(f"two models of {keyword} have the same name.\nRename one.")
        return named
    if has_data and (isinstance(given, str) or _is_texts(given)):
        columns = [given] if isinstance(given, str) else given
        return dict(zip(column_names(columns), columns, strict=True))
    raise InputError(
        f"{keyword} does not say which values are which model's.\n"
        f"Give each model a name, as in {keyword}={{'old': a, 'new': b}}."
    )


def _tables(files: Any) -> dict[str, Any]:
    if isinstance(files, Mapping):
        return _by_name("files", files, has_data=False)
    if not _is_texts(files, str | os.PathLike):
        raise InputError(
            "files does not hold one file for each model.\n"
            "Give a list of paths, or paths or frames by name: files={'old': a, 'new': b}."
        )
    return dict(zip(file_names(files), files, strict=True))


def _for_each(keyword: str, given: Any, names: Sequence[str]) -> dict[str, Any]:
    """Columns for models that have their own files: the same for all, or by name."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given)
    named = _by_name(keyword, given, has_data=False)
    for name in named.keys() - set(names):
        raise InputError(f"there is no model {quoted(name)} ({keyword}).\n{nearest(name, names)}")
    return named


def _reusable(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) and not hasattr(value, "read") else value


def _ordered(names: list[str], reference: str | None) -> list[str]:
    if len(names) < 2:
        example = "--pred a --pred b" if on_command_line() else "y_pred={'old': a, 'new': b}"
        raise InputError(
            f"a comparison needs two models, and there {'is' if names else 'are'} "
            f"{'only ' + listed(names) if names else 'none'}.\n"
            f"Give a file for each model, or name each model's column, as in {example}."
        )
    if len(names) > MOST_MODELS:
        raise InputError(
            f"there are {counted(len(names), 'model')}, and a comparison takes {MOST_MODELS}.\n"
            "Compare fewer at a time."
        )
    first = names[0] if reference is None else str(reference)
    if first not in names:
        raise InputError(f"there is no model {quoted(first)}.\n{nearest(first, names)}")
    return [first, *(name for name in names if name != first)]


def model_requests(
    y_true: Any, y_pred: Any, y_score: Any, options: CompareOptions
) -> dict[str, Request]:
    """A request for each model, the reference first."""
    if isinstance(y_true, Tally):
        raise InputError(
            "a tally no longer knows which row is which, so it cannot be paired.\n"
            "Give each model's predictions on the same rows."
        )
    shared = make_request(_reusable(y_true), None, None, options)
    roles = ("weight", "cluster", *COST_ROLES)
    shared = replace(shared, **{role: _reusable(getattr(shared, role)) for role in roles})
    if (files := options["files"]) is None:
        preds = _by_name("y_pred", y_pred, shared.data is not None)
        scores = _by_name("y_score", y_score, shared.data is not None)
        tables = dict.fromkeys([*preds, *scores], shared.data)
    elif shared.data is not None:
        raise InputError(
            "files and data were both given.\nUse data when one table has every model."
        )
    else:
        tables = _tables(files)
        preds, scores = (
            _for_each("y_pred", y_pred, [*tables]),
            _for_each("y_score", y_score, [*tables]),
        )
    names = _ordered(list(tables), options["reference"])
    thresholds = dict.fromkeys(names, shared.threshold)
    if isinstance(shared.threshold, Mapping) and set(map(str, shared.threshold)) & set(names):
        thresholds = _for_each("threshold", shared.threshold, names)
    return {
        name: with_saved_arrays(
            replace(
                shared,
                data=tables[name],
                pred=preds.get(name),
                score=scores.get(name),
                threshold=thresholds.get(name),
                logits=None if scores and name not in scores else shared.logits,
            )
        )
        for name in names
    }
