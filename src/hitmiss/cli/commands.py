"""The commands that hand their options straight to a public function."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

import hitmiss
from hitmiss.cli.command import command
from hitmiss.cli.exits import tell
from hitmiss.cli.output import Output
from hitmiss.errors import InputError, counted
from hitmiss.options.calibrate import CalibrateOptions
from hitmiss.options.declaration import Option
from hitmiss.options.functions import (
    ErrorOptions,
    EvaluateOptions,
    GoalOptions,
    RateOptions,
    SliceOptions,
    TallyOptions,
)
from hitmiss.options.monitor import MonitorOptions
from hitmiss.options.raters import AgreementOptions
from hitmiss.options.reading import Answers
from hitmiss.output import check_target


@command(Answers, EvaluateOptions, Output)
def report(output: Output, **options: Any) -> None:
    """Evaluate a file of predictions. The word 'report' can be left out.

    hitmiss predictions.csv
    hitmiss p.csv --true label --score p_spam --threshold 0.3
    hitmiss p.csv --by country -o report.html
    hitmiss p.csv --require "recall.low>=0.8"
    """
    output.deliver(hitmiss.evaluate(**options))


@command(Answers, GoalOptions, Output)
def threshold(output: Output, **options: Any) -> None:
    """Choose a threshold, and say what to expect of it on new rows.

    hitmiss threshold p.csv --maximize f1
    hitmiss threshold p.csv --maximize recall --where "precision>=0.99"
    hitmiss threshold p.csv --cost-fp 1 --cost-fn 20 --prevalence 0.01
    hitmiss threshold p.csv --where "flagged<=700" --by region
    hitmiss threshold p.csv --abstain --where "accuracy>=0.99"
    """
    output.deliver(hitmiss.choose_threshold(**options))


@command(Answers, CalibrateOptions, Output, without={"y_pred", "spans"})
def calibrate(output: Output, **options: Any) -> None:
    """Find whether to recalibrate the probabilities, and fit the simplest map that serves.

    hitmiss calibrate predictions.csv
    hitmiss calibrate p.csv --score 'logit_*' --logits -o map.json
    hitmiss calibrate p.csv --prevalence 0.01 --require "ece<=0.01"
    """
    output.deliver(hitmiss.calibrate(**options))


@command(Answers, SliceOptions, Output)
def slices(output: Output, by: Sequence[str] = (), **options: Any) -> None:
    """Search columns and their pairs for groups on which the model is worse.

    hitmiss slices predictions.csv
    hitmiss slices p.csv --by country,device -o slices.html
    """
    output.deliver(hitmiss.find_slices(by=list(dict.fromkeys(by)) or None, **options))


@command(Answers, ErrorOptions, Output, without={"by"})
def errors(output: Output, **options: Any) -> None:
    """List the most confident mistakes, or the labels that may be wrong.

    hitmiss errors predictions.csv
    hitmiss errors p.csv --columns id,text --top 100 -o mistakes.csv
    hitmiss errors p.csv --doubtful-labels -o review.csv
    """
    output.deliver(hitmiss.find_errors(**options))


@command(AgreementOptions, Output)
def agreement(output: Output, **options: Any) -> None:
    """Measure how far raters, people or models, agree with one another.

    hitmiss agreement ratings.csv --raters 'judge_*' --ordinal
    hitmiss agreement ratings.csv --id item --rater worker --pred label
    """
    output.deliver(hitmiss.agreement(**options))


@command(Answers, RateOptions, Output, without={"multilabel"})
def rate(output: Output, **options: Any) -> None:
    """Estimate each class's true rate, from a judge's grades and a few labels.

    hitmiss rate graded.csv --true human --pred judge
    hitmiss rate graded.csv --by system --cluster question
    hitmiss rate results.csv --pred correct --require "rate.low>=0.8"
    """
    output.deliver(hitmiss.estimate_rate(**options))


@command(Answers, MonitorOptions, Output, without={"multilabel", "spans"})
def monitor(output: Output, **options: Any) -> None:
    """Watch a model in service, period by period, with alarms that can be believed.

    hitmiss monitor log.csv --time time --every week --reference-until 2026-02-01
    hitmiss monitor log.csv --time time --every day --reference test.csv
    hitmiss monitor old.tally today.csv --reference test.csv --require alarms==0
    """
    output.check([options.get("reference")])
    output.deliver(hitmiss.monitor(**options))


class TallyFile(TypedDict):
    output: Annotated[
        str,
        Option(
            "The file to write.", "PART.tally", "Output", flags=("-o", "--output"), required=True
        ),
    ]


@command(Answers, TallyOptions, TallyFile)
def tally(output: str, **options: Any) -> None:
    """Save counts that add up, for 'report' to read in place of the rows.

    hitmiss tally monday.csv -o monday.tally
    hitmiss tally monday.tally tuesday.tally -o week.tally
    hitmiss report week.tally
    """
    from hitmiss.tally.files import SUFFIX, paths_of

    check_target(output, paths_of(options["data"]) + paths_of(options.get("truth_file")))
    if not output.lower().endswith(SUFFIX):
        raise InputError(f"{output} is no name for a tally.\nEnd it in {SUFFIX}.")
    total = hitmiss.Tally(**options)
    total.save(output)
    tell(f"Counted {counted(total.rows, 'row')} into {output}.")
