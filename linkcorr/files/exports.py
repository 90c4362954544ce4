"""Results as the contents of CSV, JSON and image files."""

import json
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from linkcorr.common.text import for_spreadsheet
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.results.correction import Correction

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
ENDINGS = {
    "--out": (*_SEPARATORS, ".json"),
    "--out-blocks": tuple(_SEPARATORS),
    "--plot": (".png", ".pdf", ".svg"),
}


def check_outputs(outputs: Mapping[str, Path], inputs: Iterable[Path | None]) -> None:
    """Refuse an output of an unknown kind, or one that would replace an input or another output."""
    taken = [path for path in inputs if path]
    for option, path in outputs.items():
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise ValueError(f"{option} {path} would overwrite {other}; choose another name")
        if path.suffix.lower() not in ENDINGS[option]:
            raise ValueError(f"{option} must end in {' or '.join(ENDINGS[option])}, unlike {path}")
        taken.append(path)


def render(option: str, path: Path, result: Correction | ErrorRates, level: float) -> bytes:
    """What the option asks for, in the format that the path's ending names."""
    ending = path.suffix.lower()
    if option == "--plot":
        figure = result.plot(level) if isinstance(result, Correction) else result.plot()
        figure.savefig(image := BytesIO(), format=ending[1:])
        return image.getvalue()
    if ending == ".json":
        return (json.dumps(_described(result, level), indent=1, ensure_ascii=False) + "\n").encode()
    if isinstance(result, ErrorRates):
        frame = result.to_frame(level).reset_index()
    else:
        frame = _by_block(result, level) if option == "--out-blocks" else result.to_frame(level)
    labels = frame.columns.intersection(["block", "row", "col"])
    frame[labels] = frame[labels].astype(object).map(for_spreadsheet)
    return frame.to_csv(sep=_SEPARATORS[ending], index=False).encode()


def _by_block(result: Correction, level: float) -> pd.DataFrame:
    frames = {name: block.to_frame(level) for name, block in result.blocks.items()}
    return pd.concat(frames, names=["block"]).reset_index("block")


def _described(result: Correction | ErrorRates, level: float) -> dict[str, Any]:
    if isinstance(result, ErrorRates):
        return {
            "fnr": result.fnr,
            "fpr": result.fpr,
            "ppv": result.ppv,
            "level": level,
            "rates": _rows(result.to_frame(level).reset_index()),
            "classes": _rows(result.classes),
            "histogram": _rows(result.histogram.reset_index()),
        }
    described = {
        "method": result.method,
        "n": result.n,
        "q": result.q,
        "level": level,
        "remarks": result.remarks,
        "cells": _rows(result.to_frame(level)),
    }
    if result.blocks:
        described["blocks"] = _rows(_by_block(result, level))
    if result.linked_share is not None:
        described |= {
            "kappa": result.kappa,
            "linked_share": _rows(result.linked_share.reset_index()),
        }
    return described


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
