"""``linkcorr correct`` on a linker's pairs and their two files."""

from argparse import Namespace
from collections.abc import Hashable, Sequence

import linkcorr
from linkcorr.cli import reading
from linkcorr.cli.options import FOR_MATCHES, given, named, refuse
from linkcorr.cli.table_options import design_of, method_of, stated_q, variables_of
from linkcorr.files.labels import Treatment
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.links import Variables, q_by_block
from linkcorr.files.numbers import read_number
from linkcorr.results.correction import Correction

_FOR_COUNTS = ("count", "no_count", "wide", "drop", "keep", "no_totals")
_FOR_LINKS = ("select", "q", "audit", "q_column", "seed", "no_kappa", "method", "rake")


def corrected_table(args: Namespace) -> Correction:
    """The table of the true matches; or of a selection of links, if an option is about links."""
    refuse(args, _FOR_COUNTS, "is not for pairs")
    if bool(args.rows) + bool(args.cols) + args.matched != 2:
        raise ValueError("name both sides of the table: --rows and --cols, or one and --matched")
    if about_links := given(args, _FOR_LINKS):
        refuse(args, FOR_MATCHES, f"uses all the candidates, so it cannot go with {about_links[0]}")
    variables, q, recall = variables_of(args), stated_q(args), _recall(args)

    with reading.reader_of(args) as reader:
        a, b = reading.linked_files(args, reader, variables.rows, variables.cols)
        _ask_for_columns(args, variables, a, b)
        review = reading.review_of(args, reader, a, b)
        pairs = reading.pairs_of(args, reader, a, b)

    rows, cols = args.rows or linkcorr.MATCHED, args.cols or linkcorr.MATCHED
    options = {"blocks": args.blocks, "missing": args.missing, "sampled": args.sampled}
    options |= design_of(args)
    if about_links:
        if args.q_column:
            file = pairs.a if args.q_column in pairs.a else pairs.b
            q = q_by_block(file, args.blocks, args.q_column)
        links = pairs.select(args.select or "all", rng=args.seed or 0)
        options |= {"adjust": not args.no_kappa, **method_of(args)}
        return links.correct(rows, cols, q=q, review=review, **options).noting(reader.notes)

    options |= {"recall": recall, "recall_by": args.recall_by}
    options |= {"complete": args.complete, "reweight_by": args.reweight_by}
    matches = pairs.calibrate(review, many=args.many)
    return matches.correct(rows, cols, ordered=args.ordered, **options).noting(reader.notes)


def _ask_for_columns(args: Namespace, variables: Variables, a: LinkedFile, b: LinkedFile) -> None:
    """Mark each column that an option names as wanted, of the file that has it."""
    files = {"a": a, "b": b}

    def file_with(names: Sequence[str]) -> LinkedFile:
        in_a, in_b = (all(map(file.records.has, names)) for file in (a, b))
        return b if in_b and not in_a else a

    design = list(design_of(args).values())
    with_design = [file for file in (a, b) if all(map(file.records.has, design))]
    for file in [files[args.sampled]] if args.sampled else with_design or [a]:
        file.numbers += named(args.weights)
        file.texts += named(args.strata, args.clusters)

    file_with(variables.blocks).labels |= variables.treatments("blocks")
    file_with(variables.blocks).numbers += named(args.q_column)
    if args.recall_by:
        counted = a if args.rows else b
        file = counted if args.matched else file_with([args.recall_by])
        file.labels[args.recall_by] = Treatment()
    if args.complete:
        files[args.complete].labels |= dict.fromkeys(args.reweight_by or (), Treatment())
    a.labels |= variables.treatments("rows")
    b.labels |= variables.treatments("cols")


def _recall(args: Namespace) -> float | dict[Hashable, float] | None:
    """One share, or LABEL=SHARE for each category of --recall-by."""
    typed = [text.rpartition("=") for text in args.recall or ()]
    by_label: dict[Hashable, float] = {
        label: read_number(share, "--recall") for label, _, share in typed
    }
    if args.recall_by and typed and "" not in by_label and len(by_label) == len(typed):
        return by_label
    if args.recall_by or len(typed) > 1 or by_label.keys() - {""}:
        raise ValueError(
            "give --recall one share, such as 0.95; or with --recall-by one for each category, "
            "such as north=0.95 south=0.9"
        )
    return by_label.get("")
