"""The command line: arguments in, library call, results out.

A command is a module with ``PURPOSE``, ``EXAMPLES``, ``add_arguments`` and ``run``. It imports the
library only inside ``run``, so that --help is instant.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from linkcorr.cli import calibrate, correct, errors, export, regress, reproduce, review, validate
from linkcorr.cli.messages import with_flags
from linkcorr.common.output import ENDING_SIGNALS
from linkcorr.common.text import printable

COMMANDS = {
    "correct": correct,
    "regress": regress,
    "review": review,
    "calibrate": calibrate,
    "export": export,
    "errors": errors,
    "reproduce": reproduce,
    "validate": validate,
}


class _StoreOnce(argparse.Action):
    """Stores an option's value. argparse itself would silently let a second one replace it."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            hint = "; list its values after one flag" if self.nargs == "+" else ""
            parser.error(f"{option_string} is given more than once{hint}")
        given.add(self.dest)
        setattr(namespace, self.dest, values)


def parser() -> argparse.ArgumentParser:
    """The parser of all the commands."""
    top = argparse.ArgumentParser(
        "linkcorr",
        description="Correct tables and regressions for record-linkage errors.",
        epilog="Each command has its own --help, with examples.",
    )
    parsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        own_parser = parsers.add_parser(
            name,
            help=command.PURPOSE,
            description=f"{command.PURPOSE[0].upper()}{command.PURPOSE[1:]}.",
            epilog=command.EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        own_parser.register("action", None, _StoreOnce)
        command.add_arguments(own_parser)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input ends in one message and the status 1."""
    args = parser().parse_args(argv)
    # Each of these ends the command as Ctrl-C does, so that it tidies up. nohup is respected.
    heeded = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        COMMANDS[args.command].run(args)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        print(
            "linkcorr: error: out of memory; treat a part of the input at a time", file=sys.stderr
        )
        return 1
    except (ValueError, OSError) as error:
        message = with_flags(str(error), set(vars(args)))
        print(f"linkcorr: error: {printable(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("linkcorr: interrupted", file=sys.stderr)
        return 130
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return 0
