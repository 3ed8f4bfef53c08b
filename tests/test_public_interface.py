"""The names that docs/python.md promises. Add to the fixture, and take nothing out.

The Python names are held by docs/reference.md, which test_manual.py keeps equal to the code.
"""

import json
import re

import pytest
from conftest import FIXTURES

from tfmd.cli import main
from tfmd.formats import READERS, WRITERS
from tfmd.models.names import BUNDLED_MODELS
from tfmd.settings.experiments import PACKAGED, block_names
from tfmd.settings.typed import all_settings

PROMISED = json.loads((FIXTURES / "public_interface.json").read_text())


@pytest.mark.parametrize("command", [name for name in PROMISED if name.startswith("tfmd ")])
def test_every_command_has_its_flags(command, capsys):
    with pytest.raises(SystemExit, match="^0$"):
        main([command.removeprefix("tfmd "), "--help"])
    assert set(PROMISED[command]) <= set(re.findall(r"--?[\w-]+", capsys.readouterr().out))


def test_settings_experiments_formats_and_models_have_their_names():
    found = {"settings": all_settings(), "experiments": block_names(PACKAGED)}
    found |= {"readers": READERS, "writers": WRITERS, "models": BUNDLED_MODELS}
    for kind, names in found.items():
        assert set(PROMISED[kind]) <= set(names), kind
