"""The command line: arguments and printing only."""

import argparse
import importlib.util
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIGINT
from typing import NoReturn

from tfmd import __version__
from tfmd.cli import (
    agreement_command,
    convert_command,
    listing_commands,
    model_commands,
    network_command,
    predict_command,
    resolve_command,
    score_commands,
    serve_command,
    setup_commands,
    table_commands,
)
from tfmd.cli.signals import Terminated, terminating_cleanly
from tfmd.cli.streams import safe_streams
from tfmd.errors import TfmdError, needing_extra, printable

_BY_SIGNAL, _PIPE_CLOSED = 128, 141  # as a shell reports signals, and SIGPIPE among them


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)}; see {self.prog} --help\n")


class _Notices(logging.Handler):
    """Writes to standard error without tearing a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "note: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + printable(record.getMessage()), file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, such as `["predict", "novel.txt"]`, and return its exit status."""
    with safe_streams():
        return _run(_parser().parse_args(arguments))


def _parser() -> _Parser:
    parser = _Parser(prog="tfmd", description="Find every mention of an entity in text.")
    parser.add_argument("--version", action="version", version=f"tfmd {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (
        predict_command,
        listing_commands,
        network_command,
        resolve_command,
        model_commands,
        table_commands,
        convert_command,
        score_commands,
        agreement_command,
        serve_command,
        setup_commands,
    ):
        module.add_commands(commands)
    return parser


def _run(options: argparse.Namespace) -> int:
    log, notices = logging.getLogger("tfmd"), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    log.propagate = False
    try:
        with terminating_cleanly(), needing_extra("train"):
            from tfmd.runtime.threads import command_thread_limit

            with command_thread_limit(getattr(options, "threads", None)):
                options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        return _PIPE_CLOSED
    except TfmdError as error:
        return _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}; mend that and run again")
    except MemoryError:
        return _fail("the memory is full; split the input, or close other programs")
    except KeyboardInterrupt as interrupt:
        with suppress(OSError):  # the terminal may be gone
            _fail("interrupted; run the same command to go on")
        return _BY_SIGNAL + (interrupt.args[0] if isinstance(interrupt, Terminated) else SIGINT)
    finally:
        log.removeHandler(notices)
        log.propagate = True
    return 0


def run_script(command: str) -> NoReturn:
    """Run a command with the program's arguments, and exit.

    If this Python lacks the packages for training, the clone's `.venv` is used instead.
    """
    environment = Path(__file__).resolve().parents[2] / ".venv"
    python = environment / "bin" / "python"
    complete = all(map(importlib.util.find_spec, ("official", "pyhocon", "tokenizers", "tqdm")))
    if not complete and python.exists() and Path(sys.prefix).resolve() != environment.resolve():
        os.execv(python, [str(python), *sys.argv])
    sys.exit(main([command, *sys.argv[1:]]))


def _fail(message: str) -> int:
    print("error: " + printable(message), file=sys.stderr)
    return 1
