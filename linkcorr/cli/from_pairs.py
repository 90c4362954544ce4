"""``linkcorr correct`` on a linker's pairs, or on saved matches, and their two files."""

from argparse import Namespace
from functools import partial

import pandas as pd

import linkcorr
from linkcorr.analysis.columns import are_amounts
from linkcorr.cli import reading
from linkcorr.cli.linking import ask_for_scope, file_with, scope_of
from linkcorr.cli.options import FOR_MATCHES, given, named, refuse
from linkcorr.cli.table_options import design_of, method_of, stated_q, treatments_of
from linkcorr.common.ends import Side
from linkcorr.files.columns import numbers
from linkcorr.files.labels import Treatment, refuse_identifier
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.links import q_by_block
from linkcorr.intake.columns import name_words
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
    q, scope = stated_q(args), scope_of(args)
    source = reading.source_of(args, partial(_ask_for_columns, args))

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
        return links.correct(rows, cols, q=q, review=source.review, **options).noting(source.notes)

    table = source.matches().correct(rows, cols, ordered=args.ordered, **options, **scope)
    return table.noting(source.notes)


def _ask_for_columns(args: Namespace, a: LinkedFile, b: LinkedFile) -> None:
    """Mark each column that an option names as wanted, of the file that has it."""
    blocks, rows, cols = treatments_of(args)
    tabulated: Side = "a" if args.rows else "b"
    ask_for_scope(args, a, b, counted=tabulated if args.matched else None)
    with_blocks = file_with(list(blocks), a, b)
    with_blocks.wanted |= dict.fromkeys(named(args.q_column), numbers)
    with_blocks.wanted |= {name: how.read for name, how in blocks.items()}
    a.wanted |= {name: partial(_tabulated, how) for name, how in rows.items()}
    b.wanted |= {name: partial(_tabulated, how) for name, how in cols.items()}


def _tabulated(treatment: Treatment, file: LinkedFile, name: str) -> pd.Categorical:
    """Amounts are refused. Codes with leading zeros are none, and ids have their own refusal."""
    if "id" in name_words(name) or file.own_name(name) == file.id_column:
        return treatment.read(file, name)
    cells = file.cells(name)
    labels = cells.categories
    values = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").dropna().to_numpy()
    are_codes = file.reader.exact_labels or labels.str.fullmatch("0[0-9]+").any()
    if 2 * len(values) > len(labels) and not are_codes and are_amounts(values):
        raise ValueError(
            f"{name!r} is a number with {len(values):,} values, too many for a table. For its "
            f'means, use linkcorr regress with --formula "{name} ~ 0 + C(GROUP)". If its '
            "values are codes, pass --exact-labels"
        )
    refuse_identifier(file, name, len(cells))
    return treatment.categories(cells, file, name)
