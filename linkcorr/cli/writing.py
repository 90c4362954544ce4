"""A command's output: the files that it writes, and what it prints."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkcorr.cli.messages import advice_with_flags
from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.common.review_files import spare_review_sheet
from linkcorr.files.exports import frame_file, render
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.quality import Quality
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction
from linkcorr.results.estimate import Estimate
from linkcorr.results.sensitivity import Sensitivity

if TYPE_CHECKING:
    from linkcorr.results.workbook import Further


_ENDINGS = {
    "--out": (".csv", ".tsv", ".json", ".xlsx"),
    "--out-blocks": (".csv", ".tsv"),
    "--plot": (".png", ".pdf", ".svg"),
}


def check(args: Namespace) -> None:
    """Refuse, before any work is done, an output that cannot or may not be written."""
    checks.confidence(args.level)
    check_files(args, _outputs(args), _ENDINGS)


def check_files(
    args: Namespace, outputs: Mapping[str, Path], endings: Mapping[str, Collection[str]]
) -> None:
    """Refuse an output of an unknown kind, or one that would replace an input or another output."""
    taken = [x for x in (args.file, args.a, args.b, *(getattr(args, "review", None) or ())) if x]
    for option, path in outputs.items():
        for other in taken:
            is_same = path.exists() and other.exists() and path.samefile(other)
            if is_same or path.resolve().is_relative_to(other.resolve()):
                harm = "write into" if other.is_dir() else "overwrite"
                raise ValueError(f"{option} {path} would {harm} {other}; choose another name")
        if path.suffix.lower() not in endings[option]:
            raise ValueError(f"{option} must end in {' or '.join(endings[option])}, unlike {path}")
        spare_review_sheet(path)
        taken.append(path)


def deliver(
    args: Namespace,
    result: Correction | Coefficients | ErrorRates,
    further: "Sequence[Further]" = (),
) -> None:
    """Print a result and the figures that were worked out from it, and write the files."""
    level = args.level
    summaries = [result.summary(level)]
    summaries += [x.summary(level) if isinstance(x, Estimate) else x.summary() for x in further]
    if not isinstance(result, ErrorRates) and args.statement:
        summaries.append(result.statement(level))

    tables = {option: path for option, path in _outputs(args).items() if option != "--plot"}
    files = {path: render(option, path, result, level, further) for option, path in tables.items()}
    if args.plot:
        drawn = next((x for x in further if isinstance(x, Sensitivity)), result)
        plot = partial(drawn.plot, level) if isinstance(drawn, Estimate) else drawn.plot
        files[args.plot] = _image(plot, args.plot)
    write_all(files)
    show(advice_with_flags("\n\n".join(summaries)))


def deliver_quality(args: Namespace, matches: Matches, quality: Quality, summary: str) -> None:
    """The same for precision and recall. The figure has them against the threshold."""
    files = {}
    if args.out:
        rates = quality.to_frame(args.level).reset_index(names="rate")
        files[args.out] = frame_file(rates, args.out.suffix.lower())
    if args.plot:
        files[args.plot] = _image(partial(matches.plot, args.level), args.plot)
    write_all(files)
    show(advice_with_flags(summary))


def _image(plot: Callable[[], Any], path: Path) -> bytes:
    os.environ["MPLBACKEND"] = "agg"
    plot().savefig(image := BytesIO(), format=path.suffix.lower()[1:], dpi=200)
    return image.getvalue()


def show(text: str) -> None:
    """Print, whatever characters the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {option: getattr(args, option[2:].replace("-", "_"), None) for option in _ENDINGS}
    return {option: path for option, path in paths.items() if path}
