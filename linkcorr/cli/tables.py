"""The corrected table of ``linkcorr correct``, from counts or from a linker's pairs."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from linkcorr.cli import reading
from linkcorr.cli.options import refuse
from linkcorr.common import checks
from linkcorr.files.count_table import read_count_table
from linkcorr.files.links import Variables, q_by_block, read_links
from linkcorr.files.numbers import read_number
from linkcorr.files.totals import Totals
from linkcorr.linkage.crosstab import crosstab, left_out_note
from linkcorr.linkage.linked_file import correct_links
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Audit, Q
from linkcorr.tables.correction import correct

_FOR_COUNTS = ("count", "no_count", "wide", "drop", "keep", "no_totals")
_FOR_LISTS = ("blocks", "count", "no_count", "q_column", "row_order", "col_order")
_DESIGN = ("weights", "strata", "clusters")
_FOR_PAIRS = ("select", "seed", "no_kappa")


def from_counts(args: Namespace) -> Correction:
    """From a table of counts, or a list of links or of cells."""
    refuse(args, _FOR_PAIRS, "needs pairs, with --a and --b")
    variables, q = _variables(args), _stated_q(args)
    if q is None and not args.q_column:
        raise ValueError(
            "say how good the links are, with --q, --audit or --q-column; "
            "or give a linker's pairs with --a and --b"
        )
    totals = Totals(args.drop or (), args.keep or (), args.no_totals)
    if args.rows:
        return _from_list(args, variables, totals, q)
    refuse(args, [*_FOR_LISTS, *_DESIGN], "needs --rows and --cols")
    with reading.reader_of(args) as reader:
        table = read_count_table(reader, args.file, totals, missing=args.missing, wide=args.wide)
    assert q is not None  # --q-column was refused
    return correct(table, q, **_method(args)).noting(reader.notes)


def _from_list(args: Namespace, variables: Variables, totals: Totals, q: Q | None) -> Correction:
    refuse(args, ["wide"], "is for a table of counts, without --rows and --cols")
    if args.count:
        refuse(args, _DESIGN, "needs a row for each link, and so cannot go with --count")
    design = _design(args)
    with reading.reader_of(args) as reader:
        links = read_links(
            reader,
            args.file,
            variables,
            totals,
            count=args.count,
            no_count=args.no_count,
            numbers=_named(args.q_column, args.weights),
            texts=_named(args.strata, args.clusters),
            each_link=bool(design),
        )
    if q is None:
        q = q_by_block(links.frame, args.blocks, args.q_column)
    if design:
        options = {"blocks": args.blocks, "missing": args.missing, **design, **_method(args)}
        return correct_links(links.frame, args.rows, args.cols, q, **options).noting(reader.notes)
    rows, cols, blocks = links.variables(variables)
    table, left_out = crosstab(rows, cols, blocks, links.sizes)
    result = correct(table, q, **_method(args))
    if blocks is not None:  # with the names of their variables
        result = replace(result, blocks=Blocks(blocks.labels, result.blocks.total))
    return replace(result, left_out=left_out).noting([*reader.notes, *left_out_note(left_out)])


def from_pairs(args: Namespace) -> Correction:
    """From a linker's pairs and their two files."""
    refuse(args, _FOR_COUNTS, "is not for pairs")
    if not args.rows:
        raise ValueError("name both variables, with --rows and --cols")
    variables, q = _variables(args), _stated_q(args)
    with reading.reader_of(args) as reader:
        a = reading.linked_file(reader, args.a, args.a_id, args.rows)
        b = reading.linked_file(reader, args.b, args.b_id, args.cols)
        with_blocks = a if all(map(a.records.has, variables.blocks)) else b
        with_blocks.labels |= variables.treatments("blocks")
        with_blocks.numbers += filter(None, [args.q_column])
        a.labels |= variables.treatments("rows")
        b.labels |= variables.treatments("cols")
        pairs = reading.pairs_of(args, reader, a, b)
    if args.q_column:
        file = pairs.a if with_blocks is a else pairs.b
        q = q_by_block(file, args.blocks, args.q_column)
    links = pairs.select(args.select or "all", rng=args.seed or 0)
    result = links.correct(
        args.rows[0],
        args.cols[0],
        q=q,
        blocks=args.blocks and args.blocks[0],
        missing=args.missing,
        adjust=not args.no_kappa,
        **_method(args),
    )
    return result.noting([*pairs.notes, *reader.notes])


def _variables(args: Namespace) -> Variables:
    if bool(args.rows) != bool(args.cols):
        raise ValueError("name both variables, with --rows and --cols")
    if not args.blocks:
        refuse(args, ["q_column", "out_blocks"], "needs --blocks")
    for names, order in ((args.rows, "row_order"), (args.cols, "col_order")):
        if len(names or ()) > 1:
            refuse(args, [order, "ordered"], "is for one variable on each side")
    return Variables(
        args.rows or (),
        args.cols or (),
        args.blocks or (),
        args.missing,
        args.ordered,
        args.row_order,
        args.col_order,
    )


def _named(*columns: str | None) -> list[str]:
    return [name for name in columns if name]


def _design(args: Namespace) -> dict[str, Any]:
    """The columns of the survey design that were named."""
    return {option: getattr(args, option) for option in _DESIGN if getattr(args, option)}


def _method(args: Namespace) -> dict[str, Any]:
    return {"method": args.method or "adaptive", "ordered": args.ordered, "rake": args.rake}


def _stated_q(args: Namespace) -> Q | None:
    if args.q is not None:
        return checks.link_probability(read_number(args.q, "--q"), name="--q")
    if args.audit is None:
        return None
    right, _, checked = args.audit.partition("/")
    if not (right.strip().isdecimal() and checked.strip().isdecimal()):
        raise ValueError(f"--audit must be CORRECT/CHECKED, such as 186/200, not {args.audit!r}")
    return Audit(int(right), int(checked))
