"""`tfmd serve`."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from tfmd.cli import arguments as shared
from tfmd.cli.arguments import add_command
from tfmd.errors import TfmdError, needing_extra
from tfmd.models.names import DEFAULT_MODEL

_TOKEN_VARIABLE = "TFMD_TOKEN"
_MAX_CHARACTERS, _LEARN_EVERY = 2_000_000, 10


def add_commands(commands: Any) -> None:
    parser = add_command(commands, serve, shared.add_threads, shared.add_types)
    add = parser.add_argument
    add("--model", metavar="NAME_OR_FOLDER", help=f"default: {DEFAULT_MODEL}")
    shared.add_later_stages(parser)
    add("--lines", action="store_true", help="each line of a text is one sentence")
    shared.add_embeddings(parser)
    shared.add_selection(parser)

    add = parser.add_argument_group("listening").add_argument
    add("--host", default="127.0.0.1", help="default: %(default)s; others need a token")
    add("--port", type=int, default=9090, help="default: %(default)s; 0 takes a free one")
    add("--token", metavar="SECRET", help=f"that requests must have; default: ${_TOKEN_VARIABLE}")
    add(
        "--max-characters",
        type=int,
        default=_MAX_CHARACTERS,
        metavar="N",
        help=f"of the texts in one request; default: {_MAX_CHARACTERS:,}",
    )

    add = parser.add_argument_group("annotation tools").add_argument
    add(
        "--map",
        action="append",
        default=[],
        metavar="TYPE=LABEL,...",
        help="the project's labels for the model's types; * stands for the others",
    )
    add("--learn", type=Path, metavar="FOLDER", help="keep corrections there, and adapt to them")
    add("--learn-every", type=int, metavar="N", help=f"corrections; default: {_LEARN_EVERY}")
    add("--set", action="append", metavar="KEY=VALUE", help="override a setting of the training")


def serve(options: Namespace) -> None:
    """Answer programs, a browser, Label Studio and INCEpTION over HTTP."""

    with needing_extra("serve", "the server"):
        from tfmd.integrations.server import running, settings
        from tfmd.integrations.server.type_names import parse_renames

    given, learning = vars(options), None
    if options.learn:
        learning = settings.LearningSettings(
            folder=options.learn.expanduser().resolve(),
            every=_LEARN_EVERY if options.learn_every is None else options.learn_every,
            overrides=options.set or [],
        )
    elif options.set or options.learn_every is not None:
        raise TfmdError("--learn-every and --set apply only to learning; add --learn FOLDER")
    defaults = {name: given[name] for name in settings.Options.model_fields}
    defaults["singletons"] |= bool(options.singleton_model)
    of_chains = options.linker, options.narrator, options.speaker_model, options.corrections
    defaults["chains"] |= any(of_chains)
    served = {name: given.get(name) for name in settings.ModelSettings.model_fields}
    served |= {"options": defaults, "renames": parse_renames(options.map)}
    token = os.environ.get(_TOKEN_VARIABLE) or None if options.token is None else options.token
    running.serve(
        settings.ServerSettings(
            host=options.host,
            port=options.port,
            token=token,
            max_characters=options.max_characters,
            served=settings.ModelSettings.model_validate(served),
            learning=learning,
        )
    )
