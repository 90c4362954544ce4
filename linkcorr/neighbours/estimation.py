"""`estimate_errors`: a linkage's error rates from the number of neighbours of each record."""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from linkcorr.common import checks, limits
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.newton import has_converged
from linkcorr.neighbours.profile import Profile
from linkcorr.neighbours.search import best_fit

_BEYOND_CHANCE = 67
"""Chance gives the profile's 21 bars a deviance above this less than once in a million times."""

_SMALL_EFFECT = 0.1
"""Cohen's w. A misfit below this is let pass, since a large file shows up every flaw."""


def estimate_errors(
    counts: ArrayLike | None = None,
    *,
    histogram: ArrayLike | Mapping[int, int] | None = None,
    other_size: int | None = None,
    G: int | None = None,
    common_p: bool = True,
) -> ErrorRates:
    """Estimate a linkage's error rates, without labels.

    A record's neighbours are the records that it is linked to. In class g their number is
    Bernoulli(p) for the true match plus Poisson(lambda_g) for the others. Count them before
    conflicts are resolved, and include the records that have none. The other file should be free of
    duplicates.

    Parameters
    ----------
    counts, histogram
        The number of neighbours of each record; or the numbers of records with 0, 1, 2, ...
        neighbours, as a list or as a mapping or Series indexed by the number of neighbours.
    other_size
        Records in the other file; by default as many as in this one.
    G
        The number of classes; by default BIC chooses it.
    common_p
        Whether all classes share one p. A p for each is only weakly identified.

    Returns
    -------
    ErrorRates
        The false negative rate, the false positive rate and the positive predictive value, with
        their intervals and the fitted model.

    Raises
    ------
    ValueError
        If the counts cannot tell true links from false ones, as when few records have a match.

    References
    ----------
    Dasylva and Goussanou (2020), equations 11 to 14. The intervals are explained in
    docs/methods/neighbours.md.

    Examples
    --------
    >>> fit = estimate_errors(histogram=[475, 3968, 532, 25])
    >>> round(fit.fnr, 3), round(fit.ppv, 3)
    (0.108, 0.873)
    """
    if (counts is None) == (histogram is None):
        raise ValueError("give either counts, one for each record, or histogram")
    data = Histogram.of_counts(counts) if histogram is None else Histogram.of(histogram)
    _require_information(data)
    other_size = _other_size(other_size, data)
    G = None if G is None else checks.whole("G", G, 1, limits.CLASSES)
    common_p = checks.flag("common_p", common_p)

    fit, bic = best_fit(data, G, common_p)
    profile = Profile(data, fit.mixture, rho=data.size / other_size)
    _require_the_model_to_fit(data, profile)
    _require_true_links(profile)
    if G is None and common_p and profile.rejects(fit.mixture.mean_p):
        # BIC can stop at too few classes, which pass off the spread of lambda as a lower p.
        fit, bic = best_fit(data, G, common_p, rejects=profile.rejects)
    _require_a_maximum(fit)
    _require_enough_classes(fit, profile, G)
    return ErrorRates(other_size, bic, fit, profile, _remarks(fit, profile))


def _other_size(given: int | None, data: Histogram) -> int:
    size = checks.whole("other_size", data.size if given is None else given, 2, limits.LINKS)
    if size < data.k[-1]:
        raise ValueError(
            f"a record has {data.k[-1]:,.0f} neighbours, more than the {size:,} records of "
            "the other file; give its size as other_size"
        )
    return size


def _require_information(data: Histogram) -> None:
    """Refuse counts that no fit could identify the rates from."""
    if data.k[-1] < 2:
        raise ValueError(
            "no record has more than one neighbour, so the counts cannot tell true links from "
            "false ones. Links resolved one-to-one look like this: count the pairs before that "
            "step, or audit a sample of the links"
        )
    if len(data.k) == 1:
        raise ValueError(
            f"every record has exactly {data.k[0]:g} neighbours, as when a linker keeps a fixed "
            "number of candidates; such counts say nothing about errors"
        )
    if data.mean(data.k <= 10) < 0.01:
        raise ValueError(
            "over 99% of the records have more than 10 neighbours, among which one true match "
            "cannot be detected; link more strictly, and check that these are counts and not ids"
        )


def _require_the_model_to_fit(data: Histogram, profile: Profile) -> None:
    """Refuse counts that no p and no law of lambda come near."""
    if profile.least_deviance > max(_BEYOND_CHANCE, _SMALL_EFFECT**2 * data.size):
        raise ValueError(
            "the counts do not follow the neighbour model, with any number of classes. That "
            "happens when a linker keeps only the best few candidates of a record, or when the "
            "other file has many duplicates. Remove duplicates, and count every candidate above a "
            "threshold"
        )


def _require_true_links(profile: Profile) -> None:
    """Refuse counts that false links alone could have given."""
    if profile.rejects(0):
        return
    _, most = profile.limits(0.95)
    if most < 0.5:
        cause = (
            f"At most about {100 * most:.2g}% of the records are linked to their match. Where that "
            "share is small, as when the files overlap little or an outcome is rare, true links "
            "look like chance links on common names. Count from the file in which most records "
            "have a match"
        )
    else:
        cause = "There are too few records, or false links swamp the true ones. Link more strictly"
    raise ValueError(
        "the counts do not identify the rates: they fit as well with no true links (FNR = 1). "
        f"{cause}, or review a sample of the pairs"
    )


def _require_a_maximum(fit: Point) -> None:
    if not has_converged(fit):
        raise ValueError(
            f"the fit with G = {fit.G} classes did not converge, so its rates cannot be trusted; "
            "try a smaller G with a common p, or review a sample of the pairs"
        )


def _require_enough_classes(fit: Point, profile: Profile, G: int | None) -> None:
    """Refuse a fit that misses most of the true links which the counts show."""
    p = fit.mixture.mean_p
    if p < profile.best / 2 and profile.rejects(p):
        remedy = "leave G to be chosen" if G else "review a sample of the pairs"
        raise ValueError(
            f"the fit does not identify the rates: G = {fit.G} is too few classes for the spread "
            f"of the counts, and takes most true links for false ones; {remedy}"
        )


def _remarks(fit: Point, profile: Profile) -> tuple[str, ...]:
    remarks = []
    if profile.rejects(fit.mixture.mean_p):
        remarks.append(
            f"With any number of classes and a common p, the FNR would be {1 - profile.best:.3g}. "
            "The limits are widened to allow for that."
        )
    if fit.G == limits.CLASSES:
        remarks.append(f"The fit has the most classes that are tried, {limits.CLASSES}.")
    return tuple(remarks)
