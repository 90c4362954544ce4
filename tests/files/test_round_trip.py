"""Random tables and pairs, written by pandas and by R in their usual layouts, are read exactly.

A file may be refused, as when its labels could be counts, but no layout may always be.
"""

import shutil
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.cli import parser
from linkcorr.cli.reading import source_of
from linkcorr.files.count_table import read_count_table
from linkcorr.files.labels import Treatment
from linkcorr.files.links import read_links
from linkcorr.files.reader import Reader
from linkcorr.files.totals import Totals

CASES = 6
LABELS = [
    ["low", "middle", "high", "very high"],
    ["0", "1", "2", "3"],
    ["2019", "2020", "2021", "2022"],
    ["5", "10", "20", "50"],
    ["<5", "5-9", "10,000+", "a; b"],
    ["01", "Zürich", "it's", "n"],
]


def random_links(rng):
    """A frame of links in which every category occurs."""
    rows, cols = (
        LABELS[i][:size]
        for i, size in zip(*rng.integers([[0], [2]], [[6], [5]], (2, 2)), strict=True)
    )
    cells = pd.MultiIndex.from_product([rows, cols], names=["y", "z"])
    return cells.repeat(rng.integers(1, 60, len(cells))).to_frame(index=False)


def random_linkage(rng):
    """Two files whose variable is the row's number, and pairs by their ids and by those numbers."""
    size = 15
    kinds = [lambda x: x + 1, lambda x: 10 * x + 3, lambda x: np.char.add("p", x.astype(str))]
    kind = kinds[rng.integers(3)]
    a, b = (
        pd.DataFrame({"id": kind(rng.permutation(size)), name: np.arange(size) + 1})
        for name in "yz"
    )
    in_a, in_b = np.divmod(np.sort(rng.choice(size**2, 20, replace=False)), size)
    ids = {"id_a": a.id[in_a].array, "id_b": b.id[in_b].array, "score": rng.random(20)}
    return a, b, pd.DataFrame(ids), pd.DataFrame({"y": in_a + 1, "z": in_b + 1})


def tally(frame):
    return Counter(zip(frame.y.astype(str), frame.z.astype(str), strict=True))


def as_table(path):
    with Reader() as reader:
        table = read_count_table(reader, path, Totals())
    return Counter(table.stack().to_dict())


def as_list(path, count=None, **reading):
    with Reader(**reading) as reader:
        links, sizes = read_links(
            reader, path, dict.fromkeys("yz", Treatment()), Totals(), count=count
        )
    found = Counter()
    for y, z, size in zip(links.y, links.z, sizes, strict=True):
        found[y, z] += size
    return found


def as_pairs(path):
    def ask(a, b):
        a.wanted["y"] = b.wanted["z"] = Treatment().read

    files = [f"--{side}={path.with_name(f'{side}.csv')}" for side in "ab"]
    pairs = source_of(parser().parse_args(["correct", str(path), *files]), ask).pairs
    return tally(pd.DataFrame({"y": pairs.a.y.array[pairs.in_a], "z": pairs.b.z.array[pairs.in_b]}))


def read_rightly(path, expected):
    """True if a file is read exactly, and False if it is refused. Any other reading fails.

    A list is also offered as what it is not: as a table, and a list of cells as links.
    """
    kind = path.name.partition("-")[0]
    readings = {
        "table": [as_table],
        "links": [as_list, as_table],
        "cells": [lambda x: as_list(x, "Freq"), as_list, as_table],
        "pairs": [as_pairs],
    }[kind]
    outcomes = []
    for read in readings:
        try:
            found = read(path)
        except ValueError:
            outcomes.append(False)
        else:
            assert found == expected, path.name
            outcomes.append(True)
    return outcomes[0]


def write_with_pandas(folder, links, a, b, pairs):
    table = pd.crosstab(links.y, links.z)
    cells = links.value_counts(sort=False).rename("Freq")
    table.to_csv(folder / "table-plain.csv")
    table.to_parquet(folder / "table-plain.parquet")
    table.to_excel(folder / "table-plain.xlsx")
    table.rename_axis(None).to_csv(folder / "table-unnamed.tsv", sep="\t")
    table.to_csv(folder / "table-cornerless.csv", index_label=False)
    pd.crosstab(links.y, links.z, margins=True).to_csv(folder / "table-margins.csv", sep=";")
    links.to_csv(folder / "links-indexed.csv")
    cells.to_csv(folder / "cells-series.csv")
    cells.reset_index().to_csv(folder / "cells-indexed.csv")
    cells.to_excel(folder / "cells-merged.xlsx")
    a.to_csv(folder / "a.csv"), b.to_csv(folder / "b.csv", index=False)
    pairs.to_csv(folder / "pairs-indexed.csv")
    pairs.iloc[:, ::-1].to_csv(folder / "pairs-reversed.csv", index=False)
    pairs.set_index(["id_a", "id_b"]).rename_axis([None, None]).to_csv(folder / "pairs-levels.csv")
    pairs.set_index(["id_a", "id_b"]).to_parquet(folder / "pairs-levels.parquet")


R_SCRIPT = r"""
for (folder in commandArgs(trailingOnly = TRUE)) {
  setwd(folder)
  links <- read.csv("source-links.txt", colClasses = "character", encoding = "UTF-8")
  counts <- table(y = links$y, z = links$z)
  write.csv(as.data.frame.matrix(counts), "table-matrix.csv")
  write.csv(counts, "table-direct.csv")
  write.csv2(addmargins(counts), "table-margins.csv")
  write.table(as.data.frame.matrix(counts), "table-cornerless.tsv", sep = "\t", quote = FALSE)
  write.csv(as.data.frame(counts), "cells-numbered.csv")
  write.csv(as.data.frame(addmargins(counts)), "cells-margins.csv", row.names = FALSE)
  write.csv(links, "links-numbered.csv")
  write.table(links, "links-cornerless.tsv", sep = "\t")
  pairs <- read.csv("source-pairs.txt")
  a <- read.csv("a.csv")
  b <- read.csv("b.csv")
  write.csv(a, "a.csv")
  write.csv2(b, "b.csv", row.names = FALSE)
  write.csv(pairs, "pairs-numbered.csv")
  write.csv2(pairs[order(pairs$score), ], "pairs-sorted.csv")
  write.table(pairs, "pairs-cornerless.tsv", sep = "\t")
  write.csv(merge(pairs, data.frame(id_a = a$id), all = TRUE), "pairs-outer.csv")
  rows <- data.frame(inds.a = match(pairs$id_a, a$id), inds.b = match(pairs$id_b, b$id))
  write.csv(rows, "pairs-fastlink.csv")
}
"""


def random_cases(tmp_path):
    """A folder, links and a linkage for each seed."""
    for seed in range(CASES):
        rng, folder = np.random.default_rng(seed), tmp_path / str(seed)
        folder.mkdir()
        yield folder, random_links(rng), random_linkage(rng)


def assert_read_and_never_misread(cases):
    times_read = Counter()
    for folder, links, (*_, linked) in cases:
        for path in sorted(folder.glob("*-*")):
            if path.suffix != ".txt":
                truth = linked if path.name.startswith("pairs") else links
                times_read[path.name] += read_rightly(path, tally(truth))
    assert len(times_read) > 12
    assert [layout for layout, times in times_read.items() if times == 0] == []


def test_what_pandas_writes(tmp_path):
    cases = list(random_cases(tmp_path))
    for folder, links, (a, b, pairs, _) in cases:
        write_with_pandas(folder, links, a, b, pairs)
    assert_read_and_never_misread(cases)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_what_r_writes(tmp_path, monkeypatch):
    cases = list(random_cases(tmp_path))
    for folder, links, (a, b, pairs, _) in cases:
        files = {"source-links.txt": links, "source-pairs.txt": pairs, "a.csv": a, "b.csv": b}
        for name, frame in files.items():
            frame.to_csv(folder / name, index=False)
    (tmp_path / "write.R").write_text(R_SCRIPT)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    subprocess.run(["Rscript", tmp_path / "write.R", *(case[0] for case in cases)], check=True)
    assert_read_and_never_misread(cases)


labels = st.text("aZ0 ,;'\"=$<#é\n", min_size=1, max_size=5).filter(lambda x: x == x.strip())


@given(st.lists(st.tuples(labels, labels), min_size=1, max_size=12))
def test_any_labels_are_counted_as_typed(tmp_path_factory, rows):
    path, links = tmp_path_factory.mktemp("links") / "x.csv", pd.DataFrame(rows, columns=["y", "z"])
    links.to_csv(path, index=False)
    assert as_list(path, separator=",", exact_labels=True) == tally(links)
