"""`tfmd convert`."""

from argparse import Namespace
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command, reading


def add_commands(commands: Any) -> None:
    parser = add_command(commands, convert, shared.add_reading, shared.add_types)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, or - for stdin")
    shared.add_input_and_output(parser, "else jsonlines")
    shared.add_corrections(parser)


def convert(options: Namespace) -> None:
    """Convert annotated files to another format."""
    from tfmd.corrections.applying import Corrections, Corrector
    from tfmd.workflows.files import FileRun, chosen_format, unchanged

    how = reading(options) | {"format": options.input_format}
    format = chosen_format(options.output, options.to, options.files, how)
    run = FileRun.plan(
        options.files, options.output, format, how, (), options.force, options.corrections
    )
    if options.corrections is None:
        run.write(types=options.types)
        return
    corrector = Corrector(Corrections.read(options.corrections))
    writing = {"corrections": corrector.corrections.text} if format == "html" else {}
    run.write(
        lambda found, done: map(corrector.apply, unchanged(found, done)), options.types, **writing
    )
    corrector.report()
