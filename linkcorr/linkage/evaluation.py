"""What the statement of linkage quality says of the candidate pairs and of the links."""

from collections.abc import Sequence

from linkcorr.analysis.rows import Evaluation
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends
from linkcorr.linkage.quality import quality_of
from linkcorr.matching.calibration import Calibration
from linkcorr.results.statement import with_interval
from linkcorr.tables.account import PRECISION, given_precision
from linkcorr.tables.accuracy import Accuracy


def estimated(
    calibration: Calibration, links: Array, rule: str, level: float, *, with_matches: bool = False
) -> Evaluation:
    """By the probabilities, of the ``links`` that were chosen by some ``rule``."""
    sentences = [
        *_counted(calibration.graph, len(links), rule),
        "The probability that each candidate pair is a true match was estimated from "
        f"{calibration.source}.",
    ]
    if not len(links):
        return Evaluation(sentences, 1.0)
    quality = quality_of(calibration, links, rule)
    precision, recall = (
        with_interval(x.estimate, x.low, x.high, level)
        for _, x in quality.to_frame(level).iterrows()
    )
    sentences.append(
        f"The links' {PRECISION} was {precision}, and their recall, the share of the true matches "
        f"among the candidate pairs that are links, was {recall}."
    )
    if with_matches:
        matches = calibration.probability.sum()
        sentences.append(f"The candidate pairs held an estimated {matches:,.0f} true matches.")
    return Evaluation(sentences, quality.precision)


def given(
    pairs: Ends, known: Sequence[Accuracy], links: Array, rule: str, level: float
) -> Evaluation:
    """By what the user says of each group of so many ``links``."""
    sentences = [
        *_counted(pairs, links.sum(), rule),
        given_precision(known, links, level, shared=all(x is known[0] for x in known)),
        "Their recall was not estimated.",
    ]
    return Evaluation(sentences, float(links @ [x.q for x in known] / links.sum()))


def _counted(pairs: Ends, links: int, rule: str) -> list[str]:
    rule = rule.replace("neighbour", "candidate pair")
    return [
        f"The linkage of the {pairs.a.size:,} records of file a to the {pairs.b.size:,} records of "
        f"file b gave {len(pairs):,} candidate pairs.",
        f"Of these, {links:,} were chosen as links ({rule}).",
    ]
