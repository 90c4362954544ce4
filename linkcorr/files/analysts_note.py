"""The note that goes with exported data, for an analyst who has nothing else."""

import json
import textwrap
from collections.abc import Sequence
from pathlib import Path

from linkcorr.common.text import printable
from linkcorr.files.data_sets import Types

_DRAWS = """\
It stacks {draws} linked files, each of which could be the true one. Never analyse the stack as one
file: its standard errors would be far too small. Analyse each draw by itself, and pool the m
results by Rubin's rules. The estimate is their mean. Its variance is the mean of their variances,
plus (1 + 1/m) times the variance between the estimates."""

_WEIGHTED = """\
It has a row for each plausible pair of records, with a weight. Use it for weighted totals, shares,
means and coefficients. A record can have several rows, so the standard errors that a tool gives do
not hold. For those, ask for an export of draws."""

_ADDED = {
    "draw": "which linked file the row is in, from 1",
    "matched": "whether the record has a match; if not, the other file's columns are missing",
    "weight": "how many the row stands for. Use it in every analysis, as a sampling weight",
    "stratum": "the survey's stratum, numbered from 1. Declare it in the design",
    "cluster": "the sampling unit, numbered afresh in each draw. Declare it in the design",
}

_SEEN = """\
The correction has seen how each column of one file goes with each column of the other. It has not
seen combinations of columns within one file{crossed}. An interaction of such columns, or a table by
both, is attenuated: ask for an export that crosses them. Draws have different rows, so they are not
imputations of the same records, as Stata's mi and R's mice expect."""

_DISCLOSURE = """\
There are no ids, and the order of the rows tells nothing. But no disclosure control has been
applied: the values are those of real records. Protect this file as you would its sources."""

_EXAMPLES = """\
A regression of y on x. Put in your own columns{design}.

Python:
    import linkcorr as lc, pandas as pd, statsmodels.formula.api as smf
    data = {python}
    draws = [d for _, d in data.dropna(subset=["y", "x"]).groupby("draw")]
    fits = [smf.{fit}.fit({errors}) for d in draws]
    print(lc.pool(fits))

R:
    data <- {r}
    fits <- lapply(split(data, data$draw), function(d) {r_fit})
    summary(mitools::MIcombine(fits))

Stata:
    {stata}
    statsby b=_b[x] v=(_se[x]^2), by(draw) clear: regress y x{stata_options}
    summarize v
    local within = r(mean)
    summarize b
    display "estimate " r(mean) ", standard error " sqrt(`within' + (1 + 1/r(N)) * r(Var))"""


def analysts_note(
    path: Path,
    columns: Sequence[str],
    types: Types,
    *,
    draws: int | None,
    crossed: Sequence[Sequence[str]],
    origin: str,
) -> str:
    """For a data set of some ``draws``, or of weighted rows. ``origin`` is the summary of it."""
    described = [
        f"  {printable(name)}: {types[name].description if name in types else _ADDED[name]}"
        for name in columns
    ]
    groups = "; ".join(" by ".join(map(printable, group)) for group in crossed)
    use = _WEIGHTED if draws is None else _DRAWS.format(draws=draws)
    title = f"{printable(path.name)}: linked data, corrected for linkage errors by linkcorr"
    sections = {
        title: _fill(use),
        "Columns": "\n".join(described),
        "Example": "" if draws is None else _examples(path, columns, types),
        "Limits": _fill(_SEEN.format(crossed=f", except {groups}" if groups else "")),
        "Privacy": _fill(_DISCLOSURE),
        "Origin": origin,
    }
    return "\n".join(f"{title}\n\n{text}\n" for title, text in sections.items() if text)


def _fill(paragraph: str) -> str:
    return textwrap.fill(paragraph, 100)


def _examples(path: Path, columns: Sequence[str], types: Types) -> str:
    weighted, clustered, stratified = (x in columns for x in ("weight", "cluster", "stratum"))
    models = {"fit": 'ols("y ~ x", d)', "errors": "", "r_fit": "lm(y ~ x, d)", "stata_options": ""}
    if weighted:
        strata = ", strata = ~stratum" if stratified else ""
        design = f"ids = ~{'cluster' if clustered else 1}{strata}, weights = ~weight, data = d"
        by_cluster = 'cov_type="cluster", cov_kwds={"groups": d["cluster"]}'
        models = {
            "fit": 'wls("y ~ x", d, weights=d["weight"])',
            "errors": by_cluster if clustered else 'cov_type="HC1"',
            "r_fit": f"survey::svyglm(y ~ x, survey::svydesign({design}))",
            "stata_options": " [pweight=weight]" + (", vce(cluster cluster)" if clustered else ""),
        }
    remark = ". Only the lines for R use the strata" if stratified else ""
    return _EXAMPLES.format(design=remark, **models, **_reading(path, types))


def _reading(path: Path, types: Types) -> dict[str, str]:
    """The line that reads the file in each language, with its codes as text."""
    name, ending = _quoted(path.name), path.suffix.lower()
    if ending == ".dta":
        python, r = f"pd.read_stata({name})", f"haven::as_factor(haven::read_dta({name}))"
        return {"python": python, "r": r, "stata": f"use {name}, clear"}
    if ending == ".parquet":
        python, r = f"pd.read_parquet({name})", f"arrow::read_parquet({name})"
        return {
            "python": python,
            "r": r,
            "stata": "* Read the data first; an export as .dta is easiest.",
        }

    separator = ', sep="\\t"' if ending == ".tsv" else ""
    python = f'pd.read_csv({name}{separator}, keep_default_na=False, na_values=[""]'
    r = f'read.csv({name}{separator}, na.strings="", check.names=FALSE'
    if codes := [_quoted(own) for own, column in types.items() if column.kind == "codes"]:
        python += f", dtype={{{', '.join(f'{own}: str' for own in codes)}}}"
        r += ", colClasses=c(" + ", ".join(f'{own}="character"' for own in codes) + ")"
    stata = f"import delimited {name}, case(preserve) clear"
    return {"python": f"{python})", "r": f"{r})", "stata": stata}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
