"""The columns that the formula and the options of a model name, each in the file that has it."""

from argparse import Namespace
from collections.abc import Iterable

from linkcorr.analysis.formulas import names_in
from linkcorr.analysis.linked_data import LinkedData
from linkcorr.cli.follow_up import stated_time
from linkcorr.cli.linking import Column, linked_data
from linkcorr.cli.options import named
from linkcorr.common import checks
from linkcorr.common.ends import Side
from linkcorr.files.linked_file import LinkedFile


def linked_for_model(args: Namespace) -> tuple[LinkedData, dict[str, Column], list[str]]:
    """The linked data, the column for each name as it was typed, and notes."""
    others = named(args.exposure, args.time, args.event, args.entry, args.since)
    others += args.baseline_by or ()
    if args.until and stated_time(args.until) is None:
        others.append(args.until)
    categories = args.categories or ()
    found: dict[str, Column] = {}

    def choose(a: LinkedFile, b: LinkedFile) -> Iterable[Column]:
        files: dict[Side, LinkedFile] = {"a": a, "b": b}
        columns: dict[tuple[Side, str], Column] = {}
        in_formula = names_in(args.formula, lambda name: a.has(name) or b.has(name))
        for name in [*in_formula, *others]:
            if place := _place(name, files, args.keep):
                found[name] = columns.setdefault(place, Column(*place, for_model=True))
                found[name].as_categories |= name in categories
                if in_formula.get(name) and name not in categories:
                    _refuse_labelled_codes(name, files[place[0]], place[1])
        if not found:
            raise ValueError("the model names no column of either file")
        if unused := [name for name in categories if name not in found]:
            raise ValueError(f"--categories names {unused[0]!r}, which is not in the model")
        return columns.values()

    data, notes = linked_data(args, choose)
    return data, found, notes


def _refuse_labelled_codes(term: str, file: LinkedFile, name: str) -> None:
    """Regions and points on a scale are labelled alike. With only two, the model is the same."""
    labels = file.value_labels(name)
    is_labelled = file.sample[file.own_name(name)].isin(["", *labels.of.values(), *labels.missing])
    if len(labels.of) > 2 and is_labelled.all():
        raise ValueError(
            f"the codes of {term!r} all have value labels. If they are categories, pass "
            f"--categories {term}; if they are numbers, write I({term})"
        )


def _place(name: str, files: dict[Side, LinkedFile], keep: Side | None) -> tuple[Side, str] | None:
    """The file that a name means, and its column there."""
    places = [
        (side, own)
        for side, file in files.items()
        for own in dict.fromkeys([name, name.removeprefix(f"{side}_")])
        if file.has(own)
    ]
    if name == "matched" and keep:
        return None
    if len(places) > 1:
        ways = " or ".join(f"{side}_{own}" for side, own in places)
        raise ValueError(f"{name!r} could be a column of either file; write {ways}")
    if places:
        return places[0]
    if name == "matched":
        raise ValueError("'matched' needs the unmatched records too; pass --keep a or --keep b")
    listed = (f"{x.path} has {checks.examples(x.named, 40)}" for x in files.values())
    raise ValueError(f"neither file has a column {name!r}: {', and '.join(listed)}")
