"""Every option and column role, declared once.

The declarations make the command line (`cli.command`), the signatures (`keywords`), a `Request`,
the spellings in messages (`advice`), the rules for a tally (`tally.restate`) and the reference.
They import nothing heavy, so that a command starts quickly.
"""

from hitmiss.options.declaration import declared
from hitmiss.options.functions import EvaluateOptions
from hitmiss.options.reading import Answers, CostOptions, PeriodOptions, ReadOptions

# Each by its name, which is not always its keyword.
SHARED = {option.name: option for option in declared(Answers, EvaluateOptions).values()}
READING = {o.name: o for o in declared(Answers, ReadOptions, PeriodOptions, CostOptions).values()}
ROLES = {name: option for name, option in READING.items() if option.role}

# The roles that no code has to name: each is one column, which arrives in `Rows.further`.
FURTHER_ROLES = [r for r in ROLES if r not in ("true", "pred", "score", "weight", "cluster", "by")]
