"""``linkcorr correct`` on a linker's pairs, or on saved matches, and their two files."""

from argparse import Namespace

import linkcorr
from linkcorr.cli import reading
from linkcorr.cli.linking import ask_for_scope, file_with, scope_of
from linkcorr.cli.options import FOR_MATCHES, given, named, refuse
from linkcorr.cli.table_options import design_of, method_of, stated_q, variables_of
from linkcorr.common.ends import Side
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.links import Variables, q_by_block
from linkcorr.linkage.archive import is_saved
from linkcorr.results.correction import Correction

_FOR_COUNTS = ("count", "no_count", "wide", "drop", "keep", "no_totals")
_FOR_LINKS = ("select", "q", "audit", "q_column", "seed", "no_kappa", "method", "rake")


def corrected_table(args: Namespace) -> Correction:
    """The table of the true matches; or of a selection of links, if an option is about links."""
    refuse(args, _FOR_COUNTS, "is not for pairs")
    if bool(args.rows) + bool(args.cols) + args.matched != 2:
        raise ValueError("name both sides of the table: --rows and --cols, or one and --matched")
    if is_saved(args.file):
        refuse(
            args, _FOR_LINKS, "is for a table of links, which needs the pairs, not saved matches"
        )
    if about_links := given(args, _FOR_LINKS):
        refuse(args, FOR_MATCHES, f"uses all the candidates, so it cannot go with {about_links[0]}")
    variables, q, scope = variables_of(args), stated_q(args), scope_of(args)

    with reading.reader_of(args) as reader:
        a, b = reading.linked_files(args, reader, variables.rows, variables.cols)
        _ask_for_columns(args, variables, a, b)
        source = reading.source_of(args, reader, a, b)

    rows, cols = args.rows or linkcorr.MATCHED, args.cols or linkcorr.MATCHED
    options = {"blocks": args.blocks, "missing": args.missing}
    if about_links:
        pairs = source.pairs
        if args.q_column:
            file = pairs.a if args.q_column in pairs.a else pairs.b
            q = q_by_block(file, args.blocks, args.q_column)
        links = pairs.select(args.select or "all", rng=args.seed or 0)
        options |= {"sampled": args.sampled, **design_of(args)}
        options |= {"adjust": not args.no_kappa, **method_of(args)}
        return links.correct(rows, cols, q=q, review=source.review, **options).noting(reader.notes)

    table = source.matches().correct(rows, cols, ordered=args.ordered, **options, **scope)
    return table.noting(reader.notes)


def _ask_for_columns(args: Namespace, variables: Variables, a: LinkedFile, b: LinkedFile) -> None:
    """Mark each column that an option names as wanted, of the file that has it."""
    with_blocks = file_with(variables.blocks, a, b)
    with_blocks.labels |= variables.treatments("blocks")
    with_blocks.numbers += named(args.q_column)
    tabulated: Side = "a" if args.rows else "b"
    ask_for_scope(args, a, b, counted=tabulated if args.matched else None)
    a.labels |= variables.treatments("rows")
    b.labels |= variables.treatments("cols")
    if not args.exact_labels:
        a.tabulated, b.tabulated = variables.rows, variables.cols
