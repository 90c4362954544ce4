"""A command's output: the files that it writes, and what it prints."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from linkcorr.cli.messages import advice_with_flags
from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.common.review_files import spare_review_sheet
from linkcorr.files.exports import render
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction
from linkcorr.results.estimate import Estimate
from linkcorr.results.sensitivity import Sensitivity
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


def deliver_estimate(
    args: Namespace, result: Correction | Coefficients, further: Sequence[Further]
) -> None:
    """A table or a model, and the figures that were worked out from it."""
    level = args.level
    summaries = [x.summary(level) if isinstance(x, Estimate) else x.summary() for x in further]
    summaries += [result.statement(level)] if args.statement else []
    curves = [x.plot for x in further if isinstance(x, Sensitivity)]
    deliver(
        args,
        "\n\n".join([result.summary(level), *summaries]),
        partial(render, result=result, level=level, also=further),
        curves[0] if curves else partial(result.plot, level),
    )


def deliver(
    args: Namespace, summary: str, content: Callable[[str, Path], bytes], plot: Callable[[], Any]
) -> None:
    """Write the figure, and the ``content`` for each other option and its path. Then print."""
    files = {path: content(x, path) for x, path in _outputs(args).items() if x != "--plot"}
    if args.plot:
        os.environ["MPLBACKEND"] = "agg"
        plot().savefig(image := BytesIO(), format=args.plot.suffix.lower()[1:], dpi=200)
        files[args.plot] = image.getvalue()
    write_all(files)
    show(summary)


def show(text: str) -> None:
    """Print with the command line's advice, whatever characters the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(advice_with_flags(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {option: getattr(args, option[2:].replace("-", "_"), None) for option in _ENDINGS}
    return {option: path for option, path in paths.items() if path}
