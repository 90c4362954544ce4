"""From a command's options to `Matches` and to `LinkedData`, by way of pairs or a saved file."""

from argparse import Namespace
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from linkcorr.analysis.linked_data import LinkedData
from linkcorr.cli import reading
from linkcorr.cli.options import named, refuse
from linkcorr.cli.table_options import design_of
from linkcorr.common.ends import Side
from linkcorr.common.text import printable
from linkcorr.files.labels import Treatment
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.numbers import read_number
from linkcorr.files.sheet import as_text
from linkcorr.files.typed import Typed

Terms: TypeAlias = list[list[Any]]
"""For each file, the columns as `Matches.link` takes them."""


class Linked(NamedTuple):
    """The ``data``, the ``types`` and ``files`` of its columns, and ``notes`` on reading."""

    data: LinkedData
    types: dict[str, Typed]
    files: dict[str, str]
    notes: list[str]


def linked_data(args: Namespace, choose: Callable[[LinkedFile, LinkedFile], Terms]) -> Linked:
    """For a command with the options of `options.add_rows_and_types`, the survey and the matches.

    ``choose`` marks the variables that are wanted of the two files.
    """
    scope = scope_of(args)
    with reading.reader_of(args) as reader:
        headers = (getattr(args, f"{side}_columns", None) or () for side in "ab")
        a, b = reading.linked_files(args, reader, *headers)
        ask_for_scope(args, a, b, counted=args.keep)
        terms = choose(a, b)
        source = reading.source_of(args, reader, a, b)

    columns = [*a.typed.values(), *b.typed.values()]
    if not any(f"as {args.date_format}" in column.remarks for column in columns):
        refuse(args, ["date_format"], "fits none of the columns that need it")
    if isinstance(scope["recall"], dict):  # its labels are text, and the column may now be numbers
        for file in (a, b):
            if (groups := file.typed.get(args.recall_by)) is not None:
                values = {as_text(value): value for value in set(groups.values)}
                values |= {label: values[x] for label, x in groups.codes.items() if x in values}
                scope["recall"] = {values.get(x, x): share for x, share in scope["recall"].items()}

    data = source.matches().link(*terms, keep=args.keep, **scope)
    types = dict(zip(map(str, data.columns), columns, strict=False))
    files = dict(zip(types, "a" * len(a.typed) + "b" * len(b.typed), strict=True))
    return Linked(data, types, files, reader.notes)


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
    design = list(design_of(args).values())
    with_design = [file for file in (a, b) if all(map(file.records.has, design))]
    for file in [files[args.sampled]] if args.sampled else with_design or [a]:
        file.numbers += named(args.weights)
        file.groups += named(args.strata, args.clusters)
    if args.recall_by:
        file = files[counted] if counted else file_with([args.recall_by], a, b)
        file.labels[args.recall_by] = Treatment()
    if args.complete:
        files[args.complete].labels |= dict.fromkeys(args.reweight_by or (), Treatment())


def file_with(names: Sequence[str], a: LinkedFile, b: LinkedFile) -> LinkedFile:
    """The file that has some columns: a, or else b."""
    in_a, in_b = (all(map(file.records.has, names)) for file in (a, b))
    return b if in_b and not in_a else a


def listed_columns(args: Namespace, a: LinkedFile, b: LinkedFile) -> Terms:
    """Those that an export names: each file's, and then the lists of those that are crossed."""
    a.variables, b.variables = list(args.a_columns or ()), list(args.b_columns or ())
    for name in args.categories or ():
        if not any(name in file.variables for file in (a, b)):
            raise ValueError(f"--categories names {name!r}, unlike --a-columns and --b-columns")
    a.categories = b.categories = args.categories or []

    terms: Terms = [list(file.variables) for file in (a, b)]
    for group in args.cross or ():
        having = [own for own in terms if all(name in own for name in group)]
        if len(group) < 2 or not having:
            raise ValueError(
                "--cross needs two or more columns that are all in --a-columns, or all in "
                f"--b-columns, unlike {' '.join(group)}"
            )
        for own in having:
            own.append(group)
    return terms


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
