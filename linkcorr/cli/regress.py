"""``linkcorr regress``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import figures, options

PURPOSE = "fit a linear, logistic, Poisson or Cox regression, corrected for linkage errors"

EXAMPLES = """examples:
  a linear model       linkcorr regress pairs.csv --a survey.csv --b register.csv \\
                           --formula "cost ~ smoker + age" --out model.xlsx
  means by group       ... --formula "cost ~ 0 + smoker"
  odds ratios          ... --formula "I(job == 'none') ~ smoker * sex" --family binomial
  rate ratios          ... --formula "visits ~ smoker" --family poisson --exposure years
  a cohort and deaths  linkcorr regress pairs.csv --a cohort.csv --b deaths.csv --keep a \\
                           --formula "smoker + age" --time died --since entered --until 2020-12-31

Each column is found in the file that has it. Where both do, write a_NAME or b_NAME."""

_FOR_COX = ("event", "entry", "since", "until", "baseline_by")


def add_arguments(command: ArgumentParser) -> None:
    command.usage = "%(prog)s FILE --a FILE --b FILE --formula FORMULA [options]"
    command.add_argument("file", type=Path, metavar="FILE", help=options.PAIRS_OR_SAVED)
    add = command.add_argument_group("the model").add_argument
    add("--formula", required=True, help='such as "cost ~ smoker + age"; for Cox, the terms alone')
    add("--family", choices=["gaussian", "binomial", "poisson"], help="(default: gaussian)")
    add("--exposure", metavar="COLUMN", help="for poisson: person-years, or the like")
    options.add_rows_and_types(add)

    add = command.add_argument_group("Cox's model; its times are numbers, or dates").add_argument
    add("--time", metavar="COLUMN", help="the time of the event, or of the end of follow-up")
    add("--event", metavar="COLUMN", help="1 for an event, or else 0 (default: matched)")
    add(
        "--until",
        metavar="TIME",
        help="when follow-up ends for those with no event by then: a number, a date or a column",
    )
    add("--since", metavar="COLUMN", help="where each record's clock starts: enrolment, or birth")
    add("--entry", metavar="COLUMN", help="when a record comes to be at risk, if that is later")
    add("--baseline-by", nargs="+", metavar="COLUMN", help="strata with a baseline hazard each")

    add = command.add_argument_group("further results").add_argument
    add(
        "--sensitivity",
        nargs="*",
        metavar="TERM",
        help="follow one coefficient as the share of wrong links changes",
    )
    figures.add_rates_and_statement(add)
    options.add_survey(command)
    options.add_matches(command, "the matches")
    options.add_files(command, required=True)
    options.add_writing(command, "as .xlsx or .json; or the terms, as .csv or .tsv")


def run(args: Namespace) -> None:
    from linkcorr.cli import follow_up, model_columns, writing
    from linkcorr.results.coefficients import INTERCEPT

    writing.check(args)
    _check(args)
    data, columns, notes = model_columns.linked_for_model(args)
    if args.time:
        model = follow_up.cox(args, data, columns, notes)
    else:
        model = data.regress(args.formula, family=args.family or "gaussian", exposure=args.exposure)
    model = model.noting(notes)

    further = []
    if args.sensitivity is not None:
        terms = args.sensitivity or [x for x in model.rows if x != INTERCEPT] or [INTERCEPT]
        if len(terms) > 1:
            raise ValueError(f"--sensitivity needs one term, among {list(model.rows)}")
        further.append(figures.sensitivity(args, model, terms))
    writing.deliver_estimate(args, model, further)


def _check(args: Namespace) -> None:
    """Refuse options that do not go together, before any file is read."""
    figures.check_sensitivity(args)
    if not args.time:
        options.refuse(args, _FOR_COX, "is for Cox's model, which needs --time")
        if args.family != "poisson":
            options.refuse(args, ["exposure"], "is for rates, and needs --family poisson")
        return
    options.refuse(args, ["family", "exposure"], "cannot go with --time, which is for Cox's model")
    if not (args.event or args.keep):
        raise ValueError(
            "Cox's model needs --event. If the event is to have a match, as in a register of "
            "deaths, keep the whole cohort with --keep a or --keep b"
        )
