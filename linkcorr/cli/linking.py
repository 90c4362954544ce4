"""From a command's options to `Matches` and to `LinkedData`, by way of pairs or a saved file."""

from argparse import Namespace
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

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
from linkcorr.tables.crosstab import listed

_NEARLY_ALL = 0.9
"""A column is an identifier if this share of the records have a value of their own."""


@dataclass(eq=False)
class Column:
    """A column for a linked data set, by its file and its name there.

    `linked_data` finds how it is ``typed``, and its ``heading`` in the data set.
    """

    side: Side
    name: str
    as_categories: bool = False
    for_model: bool = False
    typed: Typed = field(init=False)
    heading: str = field(init=False)

    def read(self, file: LinkedFile, name: str) -> Any:
        """Its values. Linked data are to hold no ids."""
        text, key = file.text(name), file.text(file.id_column) if file.id_column else "NULL"
        [(is_own_id, filled, distinct)] = file.query(f"""
            SELECT bool_and({text} = {key}), count(*), count(DISTINCT {text})
            FROM {file.table} WHERE {text} NOT IN ('', 'NA')""")
        refusal = ValueError(
            f"{file.title(name)} identifies the records, and linked data hold no ids; leave it out"
        )
        if is_own_id and (distinct == len(file) or int(distinct) > FEW_VALUES):
            raise refusal
        typed = read_typed(file, name, as_categories=self.as_categories, for_model=self.for_model)
        could_be_ids = typed.kind in ("categories", "codes") or "id" in name_words(name)
        if could_be_ids and int(distinct) > max(FEW_VALUES, _NEARLY_ALL * int(filled)):
            raise refusal
        self.typed = typed
        return typed.values


def linked_data(
    args: Namespace,
    choose: Callable[[LinkedFile, LinkedFile], Iterable[Column]],
    crossed: Sequence[list[str]] = (),
) -> tuple[LinkedData, list[str]]:
    """The data, and notes on how they were read.

    ``choose`` gives the columns, of which those of one file may be ``crossed``.
    """
    scope = scope_of(args)
    columns: list[Column] = []

    def ask(a: LinkedFile, b: LinkedFile) -> None:
        ask_for_scope(args, a, b, counted=args.keep)
        columns.extend(sorted(choose(a, b), key=lambda column: column.side))
        for column in columns:
            (a if column.side == "a" else b).wanted[column.name] = column.read

    source = reading.source_of(args, ask)
    if not any(f"as {args.date_format}" in column.typed.remarks for column in columns):
        refuse(args, ["date_format"], "fits none of the columns that need it")
    # The labels of --recall are text, and their column may now be numbers.
    for groups in (column.typed for column in columns if column.name == args.recall_by):
        values = {as_text(value): value for value in set(groups.values)}
        values |= {label: values[x] for label, x in groups.codes.items() if x in values}
        scope["recall"] = {values.get(x, x): share for x, share in scope["recall"].items()}

    names = [[column.name for column in columns if column.side == side] for side in "ab"]
    terms = [[*own, *(group for group in crossed if set(group) <= set(own))] for own in names]
    data = source.matches().link(*terms, keep=args.keep, **scope)
    for column, heading in zip(columns, data.columns, strict=False):
        column.heading = str(heading)
        source.notes.append(printable(f"Read {heading!r} as {column.typed.description}."))
    return data, source.notes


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


def listed_columns(args: Namespace) -> list[Column]:
    """Those that an export names."""
    files: dict[Side, list[str]] = {
        "a": listed(args.a_columns or [], (), "file a", empty=True),
        "b": listed(args.b_columns or [], (), "file b", empty=True),
    }
    if not any(files.values()):
        raise ValueError("name some columns, with --a-columns, --b-columns or both")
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
    return [Column(side, x, x in categories) for side, names in files.items() for x in names]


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
