"""The labelled linkages that are scored, in groups by their part in the method's design."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from benchmarks import panels
from benchmarks.labelled import Labelled

UNSEEN, IN_VIEW = "unseen", "in view"

Groups = dict[str, Mapping[str, Labelled]]


def groups(folder: Path | None) -> Groups:
    """The public panels, and then the linkages in the subfolders of a folder."""
    if folder is None:
        print("No folder of labelled linkages was given: make accuracy LINKAGES=folder\n")
        return {UNSEEN: panels.linkages()}
    if not (found := sorted(about.parent for about in folder.glob("*/about.json"))):
        raise SystemExit(f"{folder} has no subfolder with an about.json")
    return {UNSEEN: panels.linkages(), IN_VIEW: {own.name: Labelled.read(own) for own in found}}


def scored(each: Groups, scores: Callable[[Labelled], pd.DataFrame]) -> pd.DataFrame:
    """The scores of them all. A linkage's name starts with that of its data set."""
    return pd.concat(
        scores(linkage).assign(group=group, linkage=name, data=name.partition("_")[0])
        for group, linkages in each.items()
        for name, linkage in linkages.items()
    ).reset_index(drop=True)
