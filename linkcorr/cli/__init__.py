"""The command line: arguments in, library call, results out.

A command is a module with ``PURPOSE``, ``EXAMPLES``, ``add_arguments`` and ``run``. It imports the
library only inside ``run``, so that --help is instant.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from linkcorr.cli import correct, errors, reproduce, validate
from linkcorr.common.text import printable

COMMANDS = {"correct": correct, "errors": errors, "reproduce": reproduce, "validate": validate}


def parser() -> argparse.ArgumentParser:
    """The parser of all the commands."""
    top = argparse.ArgumentParser(
        "linkcorr",
        description="Correct contingency tables for record-linkage errors.",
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
        command.add_arguments(own_parser)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input ends in one message and the status 1."""
    args = parser().parse_args(argv)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        COMMANDS[args.command].run(args)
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
