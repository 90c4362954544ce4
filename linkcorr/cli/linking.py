"""From a command's options to `Matches` and to `LinkedData`, by way of pairs or a saved file."""

from argparse import Namespace
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from linkcorr.analysis.basis import FEW_VALUES
from linkcorr.analysis.linked_data import LinkedData
from linkcorr.cli import reading
from linkcorr.cli.options import refuse
from linkcorr.cli.table_options import design_columns, design_of
from linkcorr.common.ends import Side
from linkcorr.common.text import printable
from linkcorr.files.labels import Treatment
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.numbers import read_number
from linkcorr.files.sheet import as_text
from linkcorr.files.typed import Typed, read_typed
from linkcorr.intake.columns import name_words

_NEARLY_ALL = 0.9
"""A column is an identifier if this share of the records have a value of their own."""


class Wanted(NamedTuple):
    """A column of a linked data set: its file, its name there, and how `read_typed` takes it."""

    side: Side
    name: str
    as_categories: bool = False
    for_model: bool = False


class Linked(NamedTuple):
    """The ``data``, the ``types`` and ``files`` of its columns, and ``notes`` on reading."""

    data: LinkedData
    types: dict[str, Typed]
    files: dict[str, Side]
    notes: list[str]


def linked_data(
    args: Namespace,
    choose: Callable[[LinkedFile, LinkedFile], list[Wanted]],
    crossed: Sequence[list[str]] = (),
) -> Linked:
    """For a command with the options of `options.add_rows_and_types`, the survey and the matches.

    ``choose`` gives the columns, of which those of one file may be ``crossed``.
    """
    scope = scope_of(args)
    wanted: list[Wanted] = []
    typed: dict[Side, dict[str, Typed]] = {"a": {}, "b": {}}

    def read(column: Wanted, file: LinkedFile, name: str) -> Any:
        typed[column.side][name] = _variable(file, column)
        return typed[column.side][name].values

    def ask(a: LinkedFile, b: LinkedFile) -> None:
        ask_for_scope(args, a, b, counted=args.keep)
        wanted.extend(sorted(choose(a, b), key=lambda column: column.side))
        for column in wanted:
            (a if column.side == "a" else b).wanted[column.name] = partial(read, column)

    source = reading.source_of(args, ask)
    columns = [typed[column.side][column.name] for column in wanted]
    if not any(f"as {args.date_format}" in column.remarks for column in columns):
        refuse(args, ["date_format"], "fits none of the columns that need it")
    if isinstance(scope["recall"], dict):  # its labels are text, and the column may now be numbers
        for own in typed.values():
            if (groups := own.get(args.recall_by)) is not None:
                values = {as_text(value): value for value in set(groups.values)}
                values |= {label: values[x] for label, x in groups.codes.items() if x in values}
                scope["recall"] = {values.get(x, x): share for x, share in scope["recall"].items()}

    names = [[column.name for column in wanted if column.side == side] for side in "ab"]
    terms = [[*own, *(group for group in crossed if set(group) <= set(own))] for own in names]
    data = source.matches().link(*terms, keep=args.keep, **scope)
    types = dict(zip(map(str, data.columns), columns, strict=False))
    files = {heading: column.side for heading, column in zip(types, wanted, strict=True)}
    return Linked(data, types, files, source.notes)


def _variable(file: LinkedFile, wanted: Wanted) -> Typed:
    """A column for a linked data set, which is to hold no ids."""
    name, text = wanted.name, file.text(wanted.name)
    key = "NULL" if file.id_column is None else file.text(file.id_column)
    [(is_own_id, filled, distinct)] = file.query(f"""
        SELECT bool_and({text} = {key}), count(*), count(DISTINCT {text})
        FROM {file.table} WHERE {text} NOT IN ('', 'NA')""")
    refusal = ValueError(
        f"column {name!r} of {file.path} identifies the records, and linked data hold no ids; "
        "leave it out"
    )
    if is_own_id and (distinct == len(file) or int(distinct) > FEW_VALUES):
        raise refusal
    typed = read_typed(file, name, as_categories=wanted.as_categories, for_model=wanted.for_model)
    could_be_ids = typed.kind in ("categories", "codes") or "id" in name_words(name)
    if could_be_ids and int(distinct) > max(FEW_VALUES, _NEARLY_ALL * int(filled)):
        raise refusal
    return typed


def how_read(types: Mapping[str, Typed]) -> list[str]:
    """A sentence for each column."""
    return [printable(f"Read {name!r} as {column.description}.") for name, column in types.items()]


def scope_of(args: Namespace) -> dict[str, Any]:
    """The options on the survey design and on missed matches, as `Matches.link` takes them."""
    others = ("sampled", "recall_by", "complete", "reweight_by")
    return design_of(args) | {"recall": _recall(args)} | {x: getattr(args, x) for x in others}


def ask_for_scope(args: Namespace, a: LinkedFile, b: LinkedFile, *, counted: Side | None) -> None:
    """Mark the columns that those options name as wanted. All of file ``counted`` is kept."""
    files = {"a": a, "b": b}
    design = design_columns(args)
    with_design = [file for file in (a, b) if all(map(file.has, design))]
    for file in [files[args.sampled]] if args.sampled else with_design or [a]:
        file.wanted |= design
    if args.recall_by:
        file = files[counted] if counted else file_with([args.recall_by], a, b)
        file.wanted[args.recall_by] = Treatment().read
    if args.complete:
        files[args.complete].wanted |= dict.fromkeys(args.reweight_by or (), Treatment().read)


def file_with(names: Sequence[str], a: LinkedFile, b: LinkedFile) -> LinkedFile:
    """The file that has some columns: a, or else b."""
    in_a, in_b = (all(map(file.has, names)) for file in (a, b))
    return b if in_b and not in_a else a


def listed_columns(args: Namespace) -> list[Wanted]:
    """Those that an export names."""
    files: dict[Side, list[str]] = {"a": args.a_columns or [], "b": args.b_columns or []}
    categories = args.categories or ()
    for name in categories:
        if not any(name in names for names in files.values()):
            raise ValueError(f"--categories names {name!r}, unlike --a-columns and --b-columns")
    for group in args.cross or ():
        if len(group) < 2 or not any(set(group) <= set(names) for names in files.values()):
            raise ValueError(
                "--cross needs two or more columns that are all in --a-columns, or all in "
                f"--b-columns, unlike {' '.join(group)}"
            )
    return [Wanted(side, x, x in categories) for side, names in files.items() for x in names]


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
