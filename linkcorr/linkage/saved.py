"""What saved matches hold. It is a stored format, which docs/reference/saved-matches.md defines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Side
from linkcorr.common.output import write_all
from linkcorr.common.text import printable
from linkcorr.intake.identity import Digest, Identity
from linkcorr.linkage.archive import ENDING, Archive, is_saved, opened, packed, require
from linkcorr.matching.calibration import Alternative, Calibration, Classes
from linkcorr.matching.graph import Graph

_SIDES: tuple[Side, Side] = ("a", "b")
_SHARE = (0, 1 + 1e-6)
"""The range of a probability, with room for rounding."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Saved:
    """A calibration with its usual ``links``, how to know its ``files``, and the linker's output.

    That output has the names that it has in `Pairs`.
    """

    calibration: Calibration
    links: Array
    links_description: str
    files: dict[Side, Identity]
    scores: Array | None
    score_name: str | None
    linker_probability: Array | None
    accepted: Array
    side: Side
    notes: tuple[str, ...]

    @property
    def many(self) -> Side | None:
        """The file whose records may have several matches."""
        ends = self.calibration.graph.ends
        return next((side for side, end in ends.items() if not end.single), None)

    def write(self, path: Path) -> None:
        """Whole or not at all, and never over a file of another kind."""
        if path.is_file() and path.stat().st_size and not is_saved(path):
            raise ValueError(
                f"{path} exists and does not hold saved matches, so it is not replaced; "
                f"choose a name that ends in {ENDING}"
            )
        write_all({path: packed(self._header(), self._members())})

    @classmethod
    def read(cls, path: Path) -> Self:
        """Everything is checked, so that a damaged file cannot fail later."""
        with opened(path) as archive:
            header = archive.header
            files = {side: _identity(archive, side) for side in _SIDES}
            calibration = _calibration(archive, _graph(archive, files))
            each = (len(calibration.graph),)
            scores, linker = (
                archive.array(name, "f", each) if archive.has(name) else None
                for name in ("score", "linker_probability")
            )
            return cls(
                calibration=calibration,
                links=np.flatnonzero(archive.array("link", "b", each)),
                links_description=_text(header["links"]),
                files=files,
                scores=scores,
                score_name=None if scores is None else _text(header["score"]),
                linker_probability=linker,
                accepted=archive.array("accepted", "b", each),
                side=header["side"],
                notes=tuple(map(_text, header["notes"])),
            )

    def _header(self) -> dict[str, object]:
        calibration = self.calibration
        return {
            "side": self.side,
            "many": self.many,
            "score": self.score_name,
            "again": calibration.graph.again.tolist(),
            "remarks": calibration.remarks,
            "scored": bool(calibration.scored),
            "distances": [float(distance) for _, distance in calibration.alternatives],
            "source": calibration.source,
            "links": self.links_description,
            "notes": self.notes,
            **{
                side: {"id_names": file.names, "columns": file.digests}
                for side, file in self.files.items()
            },
        }

    def _members(self) -> dict[str, Array | list]:
        calibration, graph = self.calibration, self.calibration.graph
        members: dict[str, Array | list | None] = {}
        for side, end in graph.ends.items():
            membership, pattern = calibration.classes[side]
            members[f"{side}/ids"] = self.files[side].ids.tolist()
            members[f"{side}/record"] = _narrow(end.record)
            members[f"{side}/pattern"] = _narrow(pattern)
            members[f"{side}/membership"] = membership
        members |= {
            "score": self.scores,
            "linker_probability": self.linker_probability,
            "accepted": self.accepted,
            "link": _marking(len(graph), self.links),
            "exact": _marking(len(graph), *(groups.pairs for groups in graph.groups)),
            "log_odds": calibration.log_odds,
            "probability": calibration.probability,
        }
        for number, (probability, _) in enumerate(calibration.alternatives):
            members[f"alternatives/{number}"] = probability
        return {name: values for name, values in members.items() if values is not None}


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


def _graph(archive: Archive, files: dict[Side, Identity]) -> Graph:
    side, many = archive.header["side"], archive.header["many"]
    require(side in _SIDES and many in (None, *_SIDES), "side or many is neither a nor b")
    size_a, size_b = (len(files[name].ids) for name in _SIDES)
    in_a = archive.array("a/record", "iu", (None,), (0, size_a - 1))
    in_b = archive.array("b/record", "iu", in_a.shape, (0, size_b - 1))
    require((np.diff(in_a * size_b + in_b) > 0).all(), "the pairs are out of order")
    graph = Graph.of(End(in_a, size_a), End(in_b, size_b), side, many)
    again = np.array(archive.header.get("again", (0, 0)), dtype=float)
    require(again.shape == (2,) and all(np.isfinite(again) & (again >= 0)), "again is unsound")
    links = np.flatnonzero(archive.array("link", "b", in_a.shape))
    graph = graph.with_copies(again, links)
    # The groups depend only on which pairs have odds above 1, so their own pairs give them back.
    return graph.minding_cycles(np.where(archive.array("exact", "b", in_a.shape), 1.0, -1.0))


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
