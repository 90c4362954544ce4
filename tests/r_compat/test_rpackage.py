"""The R package as its guide installs and uses it. Its own tests run in R CMD check."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import linkcorr as lc

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "r_compat" / "rpackage"

# Debian has neither linker. These are the layouts of reclin2 0.5.0 and of fastLink 0.6.1.
STAND_INS = {
    "reclin2": """
        found <- merge(data.frame(.x = 1:3000, year = survey$year),
                       data.frame(.y = 1:3000, year = register$year))[c(".x", ".y")]
        for (x in c("month", "day", "region")) {
          found[[x]] <- survey[[x]][found$.x] == register[[x]][found$.y]
        }
        found$weights <- with(found, 4.5 * month + 4.9 * day + 3.6 * region - 6.7)
        found$selected <- found$weights >= 5
        found <- structure(found, class = c("pairs", "data.frame"), x = survey, y = register)
    """,
    "fastLink": """
        rows <- data.frame(inds.a = c(1, 2, 2), inds.b = c(1, 2, 3))
        out <- list(matches = structure(rows, class = c("fastLink", "matchesLink")),
                    patterns = data.frame(gamma.1 = c(2, 2, 0)), posterior = c(0.9, 0.9, 0.01))
    """,
}


@pytest.fixture(scope="module")
def rscript(tmp_path_factory):
    """Runs code in a new R session, which has the package from the documented command alone."""
    needed = ["Rscript", "-e", "library(reticulate); library(generics); library(mitools)"]
    if not os.environ.get("CI") and (not shutil.which("Rscript") or subprocess.call(needed)):
        pytest.skip("this needs R, with reticulate, generics and mitools")
    folder = tmp_path_factory.mktemp("r")
    environment = {k: v for k, v in os.environ.items() if k != "RETICULATE_PYTHON"}
    environment["R_LIBS"] = os.pathsep.join([str(folder), os.environ.get("R_LIBS", "")])

    def run(*command, **more):
        done = subprocess.run(
            command, cwd=folder, env=environment | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rscript(code, **more):
        (folder / "script.R").write_text(f"options(warn = 2)\n{code}\n")
        return run("Rscript", "script.R", **more)

    run(sys.executable, "-m", "r_compat.install_rpackage")
    rscript.folder = folder
    return rscript


@pytest.fixture(scope="module")
def after_the_guide(rscript):
    """Its blocks run with the real linkers where those are installed."""
    blocks = re.findall(r"```r\n(.*?)```", (ROOT / "docs/guides/r.md").read_text(), re.DOTALL)
    for linker, stand_in in STAND_INS.items():
        if not rscript(f"cat(system.file(package = '{linker}'))"):
            blocks = [stand_in if f"{linker}::" in block else block for block in blocks]
    page = (ROOT / "docs/reference/input-files.md").read_text()
    recipe = re.search(r"\| fastLink \|[^`]*`([^`]+)`", page)[1]
    keep = f"""
        saveRDS(list(counts = counts, fit = fit, linked = linked), "kept.rds")
        write.csv({recipe}, "fastlink.csv", row.names = FALSE)
        write.csv(as.data.frame(found), "reclin2.csv", row.names = FALSE)
        save_matches(matches, "matches.linkcorr")
    """
    rscript("\n".join([*blocks, keep]))
    return rscript.folder


def kept(rscript, name, **environment):
    code = f"write.csv(as.data.frame(readRDS('kept.rds')${name}), row.names = FALSE)"
    return pd.read_csv(io.StringIO(rscript(f"library(linkcorr); {code}", **environment)))


def test_the_guide_gives_pythons_figures_which_a_session_without_python_reads(
    rscript, after_the_guide
):
    a, b = (x.assign(month=0, day=0) for x in lc.example_files())
    pairs = lc.Pairs.from_reclin2(pd.read_csv(after_the_guide / "reclin2.csv"), a, b)
    linked = pairs.calibrate().link(["education", "region"], ["income"])
    fit = linked.regress("I(income == 'high') ~ education + region", family="binomial")
    figures = ["observed", "estimate", "se", "low", "high"]
    for name, result in (("counts", linked.correct("education", "income")), ("fit", fit)):
        from_r = kept(rscript, name, RETICULATE_PYTHON="absent")
        pd.testing.assert_frame_equal(
            from_r[figures], result.to_frame()[figures], check_dtype=False
        )


def test_linked_data_come_back_to_life_in_a_new_session(rscript, after_the_guide):
    a, b = (x.rename_axis(None) for x in lc.example_files())
    matches = lc.load(after_the_guide / "matches.linkcorr", a, b)
    rows = matches.link(["education", "region"], ["income"]).to_frame()
    assert kept(rscript, "linked").weight.sum() == pytest.approx(rows.weight.sum())


def test_the_documented_fastlink_recipe_writes_pairs(after_the_guide):
    written = pd.read_csv(after_the_guide / "fastlink.csv")
    pairs = lc.Pairs.from_fastlink(written, *lc.example_files())
    assert len(pairs) == len(written) and pairs.score_name == "posterior" and pairs.levels


def test_a_python_without_linkcorr_gets_the_remedy(rscript, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    code = "tryCatch(linkcorr::example_files(), linkcorr_error = function(e) cat(e$message))"
    assert "make rpackage" in rscript(code, RETICULATE_PYTHON=str(tmp_path / "bin/python"))


def test_the_package_has_the_version_of_the_python_side():
    assert f"\nVersion: {lc.__version__}\n" in (PACKAGE / "DESCRIPTION").read_text()
