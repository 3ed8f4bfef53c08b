"""`tfmd convert`."""

from argparse import Namespace
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading


def add_commands(commands: Any) -> None:
    parser = add_command(commands, convert, shared.add_reading, shared.add_types)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, or - for stdin")
    shared.add_input_and_output(parser, "else jsonlines")


def convert(options: Namespace) -> None:
    """Convert annotated files to another format."""
    from tfmd.workflows.files import FileRun, chosen_format

    how = reading(options) | {"format": options.input_format}
    format = chosen_format(options.output, options.to, options.files, how)
    run = FileRun.plan(options.files, options.output, format, how, force=options.force)
    run.write(types=options.types)
