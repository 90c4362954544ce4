"""``linkcorr correct`` on a table of counts, or on a list of links or of cells."""

from argparse import Namespace
from dataclasses import replace

from linkcorr.cli import reading
from linkcorr.cli.options import FOR_MATCHES, named, refuse
from linkcorr.cli.table_options import (
    DESIGN,
    design_columns,
    design_of,
    method_of,
    stated_q,
    treatments_of,
)
from linkcorr.files.columns import numbers
from linkcorr.files.count_table import read_count_table
from linkcorr.files.labels import Treatment
from linkcorr.files.links import q_by_block, read_links
from linkcorr.files.totals import Totals
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Q
from linkcorr.tables.correction import correct
from linkcorr.tables.crosstab import Variable, crosstab, left_out_note
from linkcorr.tables.labelled import MISSING, single
from linkcorr.tables.linked_file import correct_links

_FOR_LISTS = ("blocks", "count", "no_count", "no_flag", "q_column", *DESIGN)
_FOR_PAIRS = ("review", "select", "seed", "no_kappa", "sampled", *FOR_MATCHES)


def corrected_table(args: Namespace) -> Correction:
    """The table in the command's FILE, corrected with the q that is stated."""
    refuse(args, _FOR_PAIRS, "needs pairs, with --a and --b")
    if bool(args.rows) != bool(args.cols):
        raise ValueError("name both variables, with --rows and --cols")
    (blocks, rows, cols), q = treatments_of(args), stated_q(args)
    if q is None and not args.q_column:
        raise ValueError(
            "say how good the links are, with --q, --audit or --q-column; "
            "or give a linker's pairs with --a and --b"
        )
    totals = Totals(args.drop or (), args.keep or (), args.no_totals)
    if args.rows:
        return _from_list(args, blocks | rows | cols, totals, q)
    refuse(args, _FOR_LISTS, "needs --rows and --cols")
    assert q is not None  # since --q-column was refused
    with reading.reader_of(args) as reader:
        table = read_count_table(reader, args.file, totals, missing=args.missing, wide=args.wide)
    dropped = [MISSING] if args.missing == "drop" else []
    kept = table.drop(index=dropped, columns=dropped, errors="ignore")
    left_out = int(table.to_numpy().sum() - kept.to_numpy().sum())
    result = replace(correct(single("the table", kept), q, **method_of(args)), left_out=left_out)
    return result.noting([*reader.notes, *left_out_note(left_out)])


def _from_list(
    args: Namespace, variables: dict[str, Treatment], totals: Totals, q: Q | None
) -> Correction:
    refuse(args, ["wide"], "is for a table of counts, without --rows and --cols")
    if args.count:
        refuse(args, DESIGN, "needs a row for each link, and so cannot go with --count")
    design = design_of(args)
    with reading.reader_of(args) as reader:
        frame, sizes = read_links(
            reader,
            args.file,
            variables,
            totals,
            count=args.count,
            no_count=args.no_count,
            no_flag=args.no_flag,
            others=design_columns(args) | dict.fromkeys(named(args.q_column), numbers),
            each_link=bool(design),
        )
    if q is None:
        q = q_by_block(frame, args.blocks, args.q_column)
    if design:
        options = {"blocks": args.blocks, "missing": args.missing, **design, **method_of(args)}
        return correct_links(frame, args.rows, args.cols, q, **options).noting(reader.notes)

    rows = Variable.of_columns(frame, args.rows, "the file", args.missing)
    cols = Variable.of_columns(frame, args.cols, "the file", args.missing)
    blocks = Variable.of_columns(frame, args.blocks, "the file").in_use() if args.blocks else None
    table, left_out = crosstab(rows, cols, blocks, sizes)
    result = replace(correct(table, q, **method_of(args)), left_out=left_out)
    if blocks is not None:  # give the blocks the names of their variables
        result = replace(result, blocks=Blocks(blocks.labels, result.blocks.total))
    return result.noting([*reader.notes, *left_out_note(left_out)])
