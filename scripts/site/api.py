"""The public names in Python, as directives for autodoc."""

import inspect
import re
from dataclasses import fields

import hitmiss
from hitmiss import metrics
from hitmiss.record import layout
from hitmiss.results.base import Result
from hitmiss.results.costs import AmountRule
from scripts.site.fields import bare, is_record, meaning, results
from scripts.site.keys import RESULTS, anchor

# For the package's own use, or only there to make an estimate a real number.
UNLISTED = {"document", "ledger", "of", "real", "conjugate"}


def members(kind):
    """A class's public methods and properties, less those that it has as every result does."""
    data = {field.name for field in fields(kind)} if is_record(kind) else set()
    bases = [base for base in kind.__mro__ if base.__module__.startswith("hitmiss")]
    if kind is not Result:
        bases = [base for base in bases if base not in Result.__mro__]
    return {
        name: member
        for base in reversed(bases)
        for name, member in vars(base).items()
        if name[0] != "_" and name not in UNLISTED | data
        if inspect.isroutine(member) or isinstance(member, property)
    }


def public():
    """Every public name, and what it stands for."""
    names = {name: getattr(hitmiss, name) for name in hitmiss.__all__ if name[0] != "_"}
    for kind in [*filter(inspect.isclass, names.values()), Result, AmountRule]:
        names |= {f"{kind.__name__}.{name}": getattr(kind, name) for name in members(kind)}
    return names | {f"metrics.{name}": getattr(metrics, name) for name in metrics.__all__}


def _auto(directive, name, inner=()):
    lines = [f".. auto{directive}:: hitmiss.{name}", *(f"\n   {line}" for line in inner)]
    return "\n".join(["```{eval-rst}", *lines, "```\n"])


def _directive(member):
    return "property" if isinstance(member, property) else "method"


def _class(name):
    kind = getattr(hitmiss, name)
    inner = [f".. auto{_directive(one)}:: {own}" for own, one in members(kind).items()]
    shown = _auto("exception" if issubclass(kind, Exception) else "class", name, inner)
    return f"## {name}\n\n{shown}\n{_attributes(kind) if is_record(kind) else ''}"


def _attributes(kind):
    """Where a result's attributes are not simply the keys of its JSON."""
    written, lines = {member.name: member for member in layout(kind)}, []
    for name in (field.name for field in fields(kind) if field.name[0] != "_"):
        member = written.get(name)
        if name in Result.__annotations__ or (member and member.key == name and not member.inline):
            continue
        if member and member.inline:
            own = (
                f"`{one.name}`" + f" (the key `{one.key}`)" * (one.key != one.name)
                for one in layout(bare(member.declared))
            )
            lines.append(f"- `{name}` has {', '.join(own)}.")
        elif member:
            lines.append(f"- `{name}` is the key `{member.key}`.")
        elif said := meaning(kind, name):
            lines.append(f"- `{name}`: {said}")
    lead = f"Its attributes are [the keys of its JSON](json.md{anchor(kind)})"
    return "\n".join([lead + (", but for these:\n" if lines else "."), *lines, ""])


def functions():
    names = sorted(name for name in hitmiss.__all__ if inspect.isfunction(getattr(hitmiss, name)))
    return "\n".join(f"## {name}\n\n{_auto('function', name)}" for name in names)


def classes():
    kinds = (getattr(hitmiss, name) for name in hitmiss.__all__)
    names = [k.__name__ for k in kinds if inspect.isclass(k) and k not in results()]
    return "\n".join(map(_class, sorted(names)))


def methods():
    return "\n".join(
        _auto(_directive(member), f"Report.{name}") for name, member in members(Result).items()
    )


def each_result():
    return "\n".join(map(_class, RESULTS))


def metric_functions():
    names = sorted(metrics.__all__, key=str.lower)
    return "\n".join(
        _auto("exception" if name[0].isupper() else "function", f"metrics.{name}") for name in names
    )


def _with_options(value):
    """The function, or the class's constructor, if `keywords.public` gave it its options."""
    function = value.__init__ if inspect.isclass(value) else value
    return function if "__signature__" in getattr(function, "__dict__", ()) else None


def short_signature(app, what, name, value, options, signature, returns):
    """Options are listed under a signature, not in it. Nobody builds a result by hand."""
    if is_record(value) and issubclass(value, Result):
        return "", None
    if (function := _with_options(value)) is None:
        return None
    own = inspect.signature(function.__wrapped__)
    plain = [p.replace(annotation=p.empty) for p in own.parameters.values() if p.name != "self"]
    return str(inspect.Signature(plain)), None


def with_defaults(app, what, name, value, options, lines):
    """The defaults that a short signature leaves out stand beside their keywords."""
    if function := _with_options(value):
        for key, parameter in inspect.signature(function).parameters.items():
            listed = (at for at, line in enumerate(lines) if line.startswith(f":param {key}:"))
            if parameter.default not in (None, parameter.empty) and (at := next(listed, None)):
                lines.insert(at, f":type {key}: ``{parameter.default!r}`` unless given")


def plain_stars(app, what, name, value, options, lines):
    """In a docstring, as in p_*, a star is never emphasis nor an underscore a link."""
    for at, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[at] = re.sub(r"(`[^`]*`)|\*|_\b", lambda m: m[1] or "\\" + m[0], line)
