"""The command line: arguments in, library call, results out. Each command imports what it needs."""

import ast
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import linkcorr
from linkcorr.arguments import parser
from linkcorr.output import write_all
from linkcorr.text import printable

if TYPE_CHECKING:
    from linkcorr.linkage.files import Reader

_FOR_PAIRS = ("a_id", "b_id", "pair_ids", "score", "threshold", "a_name", "select", "no_kappa")
_FOR_RECORDS = ("block", "count", "q_column", "row_order", "col_order")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input ends in one message and the status 1."""
    args = parser().parse_args(argv)
    commands = {
        "correct": _correct,
        "errors": _errors,
        "reproduce": _reproduce,
        "validate": _validate,
    }
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        commands[args.command](args)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError) as error:
        print(f"linkcorr: error: {printable(str(error) or 'out of memory')}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("linkcorr: interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _reproduce(args: Namespace) -> None:
    from linkcorr.reproduction.runner import reproduce

    # The notebooks run in another folder, where a relative path would mean something else.
    paths = {x: str(Path(os.environ[x]).resolve()) for x in ["LINKCORR_R_REPO"] if os.getenv(x)}
    print(f"The report is {reproduce(args.notebooks, _parameters(args), args.out, paths)}")


def _validate(args: Namespace) -> None:
    from linkcorr.reproduction.runner import reproduce
    from r_compat.original import VARIABLE, Original, find

    file = find(args.r_repo)
    print(f"Comparing with {Original(file).stamp}", flush=True)
    out = args.out or (None if args.parameter else Path("reports", "validation"))
    settings = {VARIABLE: str(file), "PYTHONWARNINGS": "ignore:This is a Functions.R"}
    report = reproduce(["validation"], _parameters(args), out, settings)
    print(f"linkcorr agrees with R, or is right where they differ. The report is {report}")


def _parameters(args: Namespace) -> dict[str, Any]:
    def literal(text: str) -> Any:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError):
            return text

    return {name: literal(text) for name, text in args.parameter}


def _correct(args: Namespace) -> None:
    from linkcorr.linkage.files import q_by_block

    reader, q = _reader(args), _stated_q(args)
    options = {"method": args.method, "ordered": args.ordered, "rake": args.rake}
    if bool(args.rows) != bool(args.cols) or (args.a and not args.rows):
        raise ValueError("name both variables, with --rows and --cols")
    if not args.block:
        _refuse(args, ["q_column", "out_blocks"], "needs --block")
    if args.a:
        _refuse(args, ["count"], "is not for pairs")
        pairs = _pairs(args, reader, {args.rows: args.row_order}, {args.cols: args.col_order})
        if args.q_column:
            q = q_by_block(pairs.a if args.block in pairs.a else pairs.b, args.block, args.q_column)
        links = pairs.select(args.select or "all", rng=args.seed)
        options |= {"blocks": args.block, "missing": args.missing, "adjust": not args.no_kappa}
        result = links.correct(args.rows, args.cols, q=q, **options)
    elif q is None and not args.q_column:
        raise ValueError(
            "say how good the links are, with --q, --audit or --q-column; "
            "or give a linker's pairs with --a and --b"
        )
    elif args.rows:
        table, by_block = reader.links(
            args.file,
            args.rows,
            args.cols,
            block=args.block,
            q_column=args.q_column,
            count=args.count,
            missing=args.missing,
            ordered=args.ordered,
            orders=(args.row_order, args.col_order),
        )
        result = linkcorr.correct(table, by_block or q, **options)
    else:
        _refuse(args, _FOR_RECORDS, "needs --rows and --cols")
        table = reader.table(args.file, no_totals=args.no_totals, missing=args.missing)
        result = linkcorr.correct(table, q, **options)
    _deliver(args, result.noting(reader.notes))


def _errors(args: Namespace) -> None:
    from linkcorr.linkage.numbers import read_count

    reader, options = _reader(args), {"G": args.G, "common_p": not args.p_per_class}
    if bool(args.file) == bool(args.histogram):
        raise ValueError("give either FILE or --histogram")
    if args.a:
        _refuse(args, ["histogram", "other_size"], "is not for pairs")
        fit = _pairs(args, reader, {}, {}).estimate_errors(**options)
    else:
        typed = " ".join(args.histogram or ()).replace(",", " ").split()
        counts = [read_count(x, "a value of --histogram") for x in typed] or reader.histogram(
            args.file
        )
        fit = linkcorr.estimate_errors(histogram=counts, other_size=args.other_size, **options)
    _deliver(args, fit, reader.notes)


def _reader(args: Namespace) -> "Reader":
    """Check the options that both commands share, before any file is read."""
    from linkcorr import checks
    from linkcorr.linkage.exports import check_outputs
    from linkcorr.linkage.files import Reader
    from linkcorr.linkage.sheet import Reading

    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    if not args.a:
        _refuse(args, _FOR_PAIRS, "needs pairs, with --a and --b")
    checks.confidence(args.level)
    check_outputs(_outputs(args), [args.file, args.a, args.b])
    return Reader(Reading(args.encoding, args.sheet, args.separator), args.exact_labels)


def _refuse(args: Namespace, options: Sequence[str], reason: str) -> None:
    """An option that would be ignored is an error."""
    for option in options:
        if (value := getattr(args, option, None)) is not None and value is not False:
            raise ValueError(f"--{option.replace('_', '-')} {reason}")


def _stated_q(args: Namespace) -> Any:
    from linkcorr import checks
    from linkcorr.linkage.numbers import read_number

    if args.audit is None:
        return None if args.q is None else checks.link_probability(read_number(args.q, "--q"))
    correct, _, checked = args.audit.partition("/")
    if not (correct.strip().isdecimal() and checked.strip().isdecimal()):
        raise ValueError(f"--audit must be CORRECT/CHECKED, such as 186/200, not {args.audit!r}")
    return linkcorr.Audit(int(correct), int(checked))


def _pairs(args: Namespace, reader: "Reader", in_a: dict[str, Any], in_b: dict[str, Any]) -> Any:
    blocking = [x for x in (getattr(args, name, None) for name in ("block", "q_column")) if x]
    a = reader.records(args.a, args.a_id, in_a, optional=blocking)
    if blocking and args.block not in a:
        in_b = dict.fromkeys(blocking) | in_b
    b = reader.records(args.b, args.b_id, in_b)
    options = {"score": args.score, "a_name": args.a_name, "threshold": args.threshold}
    return reader.pairs(args.file, a, b, ids=args.pair_ids, **options)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {
        "--out": args.out,
        "--out-blocks": getattr(args, "out_blocks", None),
        "--plot": args.plot,
    }
    return {option: path for option, path in paths.items() if path}


def _deliver(args: Namespace, result: Any, notes: Sequence[str] = ()) -> None:
    from linkcorr.linkage.exports import render

    os.environ["MPLBACKEND"] = "agg"
    summary = "\n".join([result.summary(args.level), *notes])
    write_all({path: render(x, path, result, args.level) for x, path in _outputs(args).items()})
    encoding = sys.stdout.encoding or "utf-8"
    print(summary.encode(encoding, "backslashreplace").decode(encoding), flush=True)
