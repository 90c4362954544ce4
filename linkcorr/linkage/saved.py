"""What saved matches hold. It is a stored format, which docs/reference/saved-matches.md defines."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Side
from linkcorr.common.output import write_all
from linkcorr.common.text import printable
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.identity import Digest, Identity
from linkcorr.linkage.archive import ENDING, Archive, is_saved, opened, packed, require
from linkcorr.matching.calibration import Alternative, Calibration, Classes
from linkcorr.matching.graph import Graph

_SIDES: tuple[Side, Side] = ("a", "b")
_SHARE = (0, 1 + 1e-6)
"""The range of a probability, with room for rounding."""


def write(path: Path, pairs: Candidates, calibration: Calibration, links: Array, rule: str) -> None:
    """Whole or not at all, and never over a file of another kind."""
    if path.is_file() and path.stat().st_size and not is_saved(path):
        raise ValueError(
            f"{path} exists and does not hold saved matches, so it is not replaced; "
            f"choose a name that ends in {ENDING}"
        )
    graph = calibration.graph
    header: dict[str, object] = {
        "side": pairs.side,
        "many": pairs.many,
        "score": None if pairs.scores is None else str(pairs.score_name),
        "comparisons": len(pairs.levels),
        "again": graph.again.tolist(),
        "remarks": calibration.remarks,
        "scored": bool(calibration.scored),
        "distances": [float(distance) for _, distance in calibration.alternatives],
        "source": calibration.source,
        "links": rule,
        "notes": pairs.notes,
    }
    members: dict[str, Array | list | None] = {
        "score": pairs.scores,
        "linker_probability": pairs.linker_probability,
        "accepted": pairs.accepted,
        "link": _marking(len(graph), links),
        "exact": _marking(len(graph), *(groups.pairs for groups in graph.groups)),
        "log_odds": calibration.log_odds,
        "probability": calibration.probability,
        **{f"alternatives/{k}": x.probability for k, x in enumerate(calibration.alternatives)},
        **{f"comparisons/{k}": level for k, level in enumerate(pairs.levels)},
    }
    for side, end in graph.ends.items():
        file, (membership, pattern) = Identity.of(pairs.files[side]), calibration.classes[side]
        header[side] = {"id_names": file.names, "columns": file.digests}
        members[f"{side}/ids"] = file.ids.tolist()
        members[f"{side}/record"] = _narrow(end.record)
        members[f"{side}/pattern"] = _narrow(pattern)
        members[f"{side}/membership"] = membership
    write_all({path: packed(header, {k: x for k, x in members.items() if x is not None})})


class Saved(NamedTuple):
    """What `write` was given, and how to know the ``files``. ``of_pairs`` are their attributes."""

    files: dict[Side, Identity]
    of_pairs: dict[str, Any]
    calibration: Calibration
    links: Array
    rule: str

    @classmethod
    def read(cls, path: Path) -> Self:
        """Everything is checked, so that a damaged file cannot fail later."""
        with opened(path) as archive:
            files = {side: _identity(archive, side) for side in _SIDES}
            of_pairs = _of_pairs(archive, *(len(file.ids) for file in files.values()))
            links = np.flatnonzero(archive.array("link", "b", of_pairs["in_a"].shape))
            a, b = (End(of_pairs[f"in_{side}"], len(files[side].ids)) for side in _SIDES)
            calibration = _calibration(archive, _graph(archive, a, b, links))
            return cls(files, of_pairs, calibration, links, _text(archive.header["links"]))


def _narrow(places: Array) -> Array:
    return places.astype(np.min_scalar_type(places.max()))


def _marking(size: int, *places: Array) -> Array:
    marked = np.zeros(size, dtype=bool)
    for some in places:
        marked[some] = True
    return marked


def _text(value: Any) -> str:
    require(isinstance(value, str), "its header lacks a text")
    return printable(value)


def _identity(archive: Archive, side: Side) -> Identity:
    about, listed = archive.header[side], archive.values(f"{side}/ids")
    kinds = set(map(type, listed))
    ids = pd.Index(listed, dtype=np.int64 if kinds == {int} else object)
    require(kinds in ({int}, {str}) and ids.is_unique, f"the ids of file {side} are unsound")
    names = [None if name is None else str(name) for name in about["id_names"]]
    require(names, f"the ids of file {side} have no names")
    return Identity(ids, names, {name: Digest(*own) for name, own in about["columns"].items()})


def _of_pairs(archive: Archive, size_a: int, size_b: int) -> dict[str, Any]:
    header = archive.header
    require(header["side"] in _SIDES and header["many"] in (None, *_SIDES), "a side is unknown")
    in_a = archive.array("a/record", "iu", (None,), (0, size_a - 1))
    in_b = archive.array("b/record", "iu", each := in_a.shape, (0, size_b - 1))
    require((np.diff(in_a * np.int64(size_b) + in_b) > 0).all(), "the pairs are out of order")
    scores, linker_probability = (
        archive.array(name, "f", each) if archive.has(name) else None
        for name in ("score", "linker_probability")
    )
    compared = (f"comparisons/{k}" for k in range(header.get("comparisons", 0)))
    return {
        "in_a": in_a,
        "in_b": in_b,
        "scores": scores,
        "score_name": None if scores is None else _text(header["score"]),
        "linker_probability": linker_probability,
        "accepted": archive.array("accepted", "b", each),
        "levels": tuple(archive.array(x, "i", each, (0, 127)).astype(np.int8) for x in compared),
        "side": header["side"],
        "many": header["many"],
        "notes": tuple(map(_text, header["notes"])),
    }


def _graph(archive: Archive, a: End, b: End, links: Array) -> Graph:
    graph = Graph.of(a, b, archive.header["side"], archive.header["many"])
    again = np.array(archive.header.get("again", (0, 0)), dtype=float)
    require(again.shape == (2,) and all(np.isfinite(again) & (again >= 0)), "again is unsound")
    graph = graph.with_copies(again, links)
    # The groups depend only on which pairs have odds above 1, so their own pairs give them back.
    return graph.minding_cycles(np.where(archive.array("exact", "b", (len(graph),)), 1.0, -1.0))


def _calibration(archive: Archive, graph: Graph) -> Calibration:
    each, classes = (len(graph),), {}
    for side, end in graph.ends.items():
        membership = archive.array(f"{side}/membership", "f", (None, None), _SHARE)
        pattern = archive.array(f"{side}/pattern", "iu", (end.size,), (0, len(membership) - 1))
        classes[side] = Classes(membership, pattern)
    distances = [float(distance) for distance in archive.header["distances"]]
    require(all(abs(distance) > 0 for distance in distances), "a distance is 0")
    return Calibration(
        graph=graph,
        classes=classes,
        log_odds=archive.array("log_odds", "f", each),
        probability=archive.array("probability", "f", each, _SHARE),
        alternatives=tuple(
            Alternative(archive.array(f"alternatives/{number}", "f", each, _SHARE), distance)
            for number, distance in enumerate(distances)
        ),
        source=_text(archive.header["source"]),
        scored=bool(archive.header["scored"]),
        remarks=tuple(map(_text, archive.header.get("remarks", ()))),
    )
