"""Running a study at every design of a grid, on all cores, into one folder."""

import os
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from tqdm import tqdm

from linkcorr.common.loops import progress_stream
from linkcorr.common.text import printable
from linkcorr.reproduction import folder, sweep_workers
from linkcorr.reproduction.sweep_folder import CSV, FIGURE, Results
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.results.display import Displayed, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAR = "sweep: {n}/{total} designs |{bar:20}| {elapsed} so far, {remaining} to go"


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed):
    """The result of `run_sweep`. Its files are in `folder`."""

    folder: Path
    _grid: Grid
    _frame: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """The rows of sweep.csv: each design's number, its parameters and its results."""
        return self._frame.copy()

    def plot(self) -> "Figure":
        """Each method's error against the first swept parameter, as in sweep.png."""
        from linkcorr.reproduction.sweep_figure import plot_sweep  # loads matplotlib

        return plot_sweep(self._grid, self._frame)

    def summary(self) -> Summary:
        """What was swept, and where the results are."""
        return Summary.of(
            f"Sweep of {self._grid.name} over {', '.join(self._grid.swept)}",
            printable(f"The results are {self.folder / CSV} and {self.folder / FIGURE}"),
        )


def run_sweep(
    swept: Mapping[str, Iterable[object]],
    out: str | os.PathLike[str] | None = None,
    *,
    study: str = "thesis_study",
    progress: bool = True,
    **fixed: Any,
) -> Sweep:
    """Run a study at every combination of the values of some parameters, with all cores.

    Parameters
    ----------
    swept
        The values of each parameter that varies, as in ``{"n": [100, 300], "n_cat1": [3, 5]}``.
    out
        The folder of the results; by default a new one under runs/. What it holds already is not
        run again, so a sweep can be resumed, or extended with more values, methods and tables.
    study
        "thesis_study", which is `run_study`, "adaptive" or "neighbour_model".
    progress
        Show a progress bar.
    **fixed
        The study's other parameters. ``methods`` and ``tables`` may be your own, as in `run_study`.

    Returns
    -------
    Sweep
        The results, as a frame and as a figure.
    """
    return complete(Grid.of(study, swept, fixed), out, progress=progress)


def complete(grid: Grid, out: str | os.PathLike[str] | None, *, progress: bool = True) -> Sweep:
    """Run what ``out`` does not hold yet, and draw the figure."""
    from linkcorr.common.plot_style import as_png  # loads matplotlib

    results = Results(grid, Path(out).expanduser() if out else folder.new_folder())
    with sweep_workers.pool(len(grid.points)) as pool:
        sweep_workers.run(pool, grid, results.to_confirm(), results.add)
        _run_missing(pool, results, progress)
    results.save()

    sweep = Sweep(results.out, grid, results.to_frame())
    folder.publish(results.out, {FIGURE: as_png(sweep.plot())})
    return sweep


def _run_missing(pool: Executor, results: Results, progress: bool) -> None:
    def keep(csvs: list[str]) -> None:
        results.add(csvs)
        results.save()
        bar.update(len(csvs))

    missing, total = results.missing(), len(results.grid.points)
    try:
        with tqdm(
            total=total,
            initial=total - len(missing),
            bar_format=_BAR,
            ascii=" #",
            disable=not (progress and missing),
            file=progress_stream(),
        ) as bar:
            sweep_workers.run(pool, results.grid, missing, keep)
    except BaseException:
        if kept := total - len(results.missing()):
            print(
                f"{kept} of {total} designs are kept in {results.out / CSV}. "
                f"The same sweep into {results.out} runs the rest.",
                file=sys.stderr,
            )
        raise
