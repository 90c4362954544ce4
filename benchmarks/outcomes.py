"""Simulated outcomes for a labelled linkage, to score models on real linkage errors."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.labelled import Labelled

SLOPES = {"linear": [1.0, 0.8, 1.0], "logistic": [0.8, 0.7, 0.7], "Cox": [0.6, 0.7, 0.5]}
"""Those of the population. Each model regresses a column of b on x1, x2 and x3 of a."""


def with_outcomes(linkage: Labelled, seed: int) -> Labelled:
    """File a gains x1, x2 and x3, which is tied to the keys. b gains y, ill, time and event."""
    rng, a, b = np.random.default_rng(seed), linkage.a, linkage.b
    row, col = linkage.tied
    codes, labels = pd.factorize(a[row], use_na_sentinel=False)
    tied = rng.permutation(len(labels))[codes]
    a = a.assign(
        x1=rng.normal(size=len(a)),
        x2=rng.binomial(1, 0.3, len(a)),
        x3=(tied - tied.mean()) / tied.std(),
    )

    # A record of b that has no match gets the x3 of one that has, and that is like it in the keys.
    own = a.set_index("entity")[["x1", "x2", "x3"]].reindex(b.entity).reset_index(drop=True)
    kind = pd.factorize(b[col], use_na_sentinel=False)[0]
    for group in np.unique(kind):
        donors, lacking = own.x3[kind == group].dropna(), (kind == group) & own.x3.isna()
        own.loc[lacking, "x3"] = rng.choice(donors if len(donors) else a.x3, lacking.sum())
    fresh = pd.DataFrame({"x1": rng.normal(size=len(b)), "x2": rng.binomial(1, 0.3, len(b))})
    x = own.fillna(fresh).to_numpy()

    death = (rng.exponential(size=len(b)) / np.exp(x @ SLOPES["Cox"])) ** (2 / 3)
    end = rng.random(len(b))
    b = b.assign(
        y=x @ SLOPES["linear"] + rng.standard_t(4, len(b)),
        ill=(rng.logistic(size=len(b)) < x @ SLOPES["logistic"] - 1.5).astype(int),
        time=np.minimum(death, end),
        event=(death < end).astype(int),
    )
    return replace(linkage, a=a, b=b)
