"""The statement of linkage quality.

Item 12.3 of the RECORD checklist asks for the methods of a linkage and
of its evaluation, and item 13.1 for the selection that it caused.
"""

import pandas as pd

from linkcorr import __version__
from linkcorr.results.display import Summary, Table
from linkcorr.results.levels import label_text
from linkcorr.results.table import CorrectedTable

_FOR_THE_AUTHORS = (
    "For the authors to add, since the data do not show it: which databases were linked, whether "
    "the records are persons or institutions, the linking variables and software, and any "
    "selection that was made before the linkage."
)


def statement(result: CorrectedTable) -> Summary:
    """A statement of linkage quality, for items 12.3 and 13.1 of the RECORD checklist."""
    return Summary.of(
        "Statement of linkage quality",
        "Methods of the linkage and of its evaluation (RECORD 12.3)",
        *_methods(result),
        "",
        "Selection through the linkage (RECORD 13.1)",
        *_selection(result),
        "",
        _FOR_THE_AUTHORS,
    )


def _methods(result: CorrectedTable) -> list[str]:
    sentences = [
        *result.quality,
        f"The analysis rests on {result.n:,} links, of which {result.error_rate:.1%} are taken to "
        "be wrong.",
        f"The table was corrected with linkcorr {__version__} (method {result.method}), and "
        f"estimates {result.describes}.",
        result.movement,
        *result.remarks,
        result.sampling_sentence,
        result.caveat,
    ]
    return [sentence for sentence in dict.fromkeys(sentences) if sentence]


def _selection(result: CorrectedTable) -> list[str | Table]:
    left_out = f"Left out for a missing value: {result.left_out:,} of the links."
    shares = result.linked_share
    if shares is None:
        return [
            "Only the links were given, so the share of each file that was linked, and how the "
            "unlinked records differ, are not known here. The authors should report them.",
            left_out,
        ]
    by_file = shares.groupby(level=0, sort=False)
    sentences = [_file_sentence(str(file), own) for file, own in by_file]
    return [*sentences, left_out, Table(shares.rename(index=label_text), "{:,.3f}")]


def _file_sentence(file: str, shares: pd.DataFrame) -> str:
    records, linked = shares["records"].sum(), shares["linked"].sum()
    sentence = (
        f"Of the {records:,.0f} records of file {file}, {linked:,.0f} "
        f"({linked / (records or 1):.1%}) were linked"
    )
    known = shares["share"].dropna()
    if len(known) > 1:
        sentence += f"; by category, from {known.min():.1%} to {known.max():.1%}"
    return sentence + "."
