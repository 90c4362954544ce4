"""The columns that the formula and the options of a model name, each in the file that has it."""

import builtins
import keyword
import re
from argparse import Namespace

from formulaic.transforms import TRANSFORMS

from linkcorr.cli.follow_up import stated_time
from linkcorr.cli.linking import Linked, Wanted, linked_data
from linkcorr.cli.options import named
from linkcorr.common import checks
from linkcorr.common.ends import Side
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.records import Records

_WORD = re.compile(r"""`([^`]*)`|'[^']*'|"[^"]*"|(?<![\w.])([^\W\d][\w.]*+)(?!\s*(?:\(|=[^=]))""")
"""A name between backticks, or a word that is no quoted label, function or argument's name."""

_CALL = re.compile(r"\w+\((?:[^()]|\([^()]*\))*\)")

_OF_PYTHON = {*TRANSFORMS, *vars(builtins), *keyword.kwlist}
"""These mean a column only if a file has one so named."""


def linked_for_model(args: Namespace) -> tuple[Linked, dict[str, str]]:
    """The linked data; and for each name as it was typed, that of its column there."""
    names = _names_in(args.formula)
    names += named(args.exposure, args.time, args.event, args.entry, args.since)
    names += args.baseline_by or ()
    if args.until and stated_time(args.until) is None:
        names.append(args.until)
    found: dict[str, tuple[Side, str]] = {}

    def choose(a: LinkedFile, b: LinkedFile) -> list[Wanted]:
        files: dict[Side, LinkedFile] = {"a": a, "b": b}
        for name in dict.fromkeys(names):
            if place := _place(name, files, args.keep):
                found[name] = place
        if not found:
            raise ValueError("the model names no column of either file")
        for name in args.categories or ():
            if name not in found:
                raise ValueError(f"--categories names {name!r}, which is not in the model")
        for name in _names_in(_CALL.sub("", args.formula.rpartition("~")[2])):
            if name in found and name not in (args.categories or ()):
                _refuse_labelled_codes(name, files[found[name][0]], found[name][1])
        categories = [found[name] for name in args.categories or ()]
        return [Wanted(*x, x in categories, for_model=True) for x in dict.fromkeys(found.values())]

    linked = linked_data(args, choose)
    in_order = sorted(dict.fromkeys(found.values()), key=lambda place: place[0])
    headings = dict(zip(in_order, linked.types, strict=True))
    return linked, {name: headings[place] for name, place in found.items()}


def _names_in(formula: str) -> list[str]:
    return [quoted or word for quoted, word in _WORD.findall(formula) if quoted or word]


def _refuse_labelled_codes(term: str, records: Records, name: str) -> None:
    """Regions and points on a scale are labelled alike. With only two, the model is the same."""
    labels = records.value_labels(name)
    if len(labels.of) > 2 and set(records.sample[records.own_name(name)]) <= {
        "",
        *labels.of.values(),
        *labels.missing,
    }:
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
    if places or name in _OF_PYTHON or "." in name:  # such as np.pi
        return places[0] if places else None
    if name == "matched":
        raise ValueError("'matched' needs the unmatched records too; pass --keep a or --keep b")
    listed = (f"{x.path} has {checks.examples(x.named, 40)}" for x in files.values())
    raise ValueError(f"neither file has a column {name!r}: {', and '.join(listed)}")
