"""A command's output: the files that it writes, and what it prints."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from linkcorr.cli.messages import advice_with_flags
from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.common.review_files import spare_review_sheet
from linkcorr.files.exports import ENDINGS, check_outputs, frame_file, render
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.quality import Quality
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction

if TYPE_CHECKING:
    from linkcorr.results.workbook import Further


def check(args: Namespace) -> None:
    """Refuse, before any work is done, an output that cannot or may not be written."""
    checks.confidence(args.level)
    check_files(args, _outputs(args), ENDINGS)


def check_files(
    args: Namespace, outputs: Mapping[str, Path], endings: Mapping[str, Collection[str]]
) -> None:
    """The same for some ``outputs``, by their options, each of which has its ``endings``."""
    check_outputs(
        outputs, [args.file, args.a, args.b, *(getattr(args, "review", None) or ())], endings
    )
    for path in outputs.values():
        spare_review_sheet(path)


def deliver(
    args: Namespace,
    result: Correction | Coefficients | ErrorRates,
    summary: str,
    further: "Sequence[Further]" = (),
) -> None:
    """Write the files that the options ask for, and print the summary."""
    _deliver(args, summary, lambda option, path: render(option, path, result, args.level, further))


def deliver_quality(args: Namespace, matches: Matches, quality: Quality, summary: str) -> None:
    """The same for precision and recall. The figure has them against the threshold."""

    def content(option: str, path: Path) -> bytes:
        ending = path.suffix.lower()
        if option == "--plot":
            matches.plot(args.level).savefig(image := BytesIO(), format=ending[1:], dpi=200)
            return image.getvalue()
        return frame_file(quality.to_frame(args.level).reset_index(names="rate"), ending)

    _deliver(args, summary, content)


def _deliver(args: Namespace, summary: str, content: Callable[[str, Path], bytes]) -> None:
    os.environ["MPLBACKEND"] = "agg"
    files = {path: content(option, path) for option, path in _outputs(args).items()}
    write_all(files)
    show(advice_with_flags(summary))


def show(text: str) -> None:
    """Print, whatever characters the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {
        "--out": args.out,
        "--out-blocks": getattr(args, "out_blocks", None),
        "--plot": args.plot,
    }
    return {option: path for option, path in paths.items() if path}
