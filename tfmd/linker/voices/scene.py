"""A document once its mentions are linked, as the ranker of speakers reads it."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tfmd.linker.links.table import Links, MentionTable
from tfmd.linker.tokens import Integers
from tfmd.linker.voices.clauses import Clauses
from tfmd.linker.voices.turns import Turn

NOBODY = -1


@dataclass(frozen=True)
class Scene:
    table: MentionTable
    links: Links
    clauses: Clauses
    turns: list[Turn]
    entity: Integers
    """Each row's. The arrays below have a value for each entity."""
    is_named: NDArray[Any]
    genders: NDArray[Any]
    """`[entities, 2]`: the shares of he and she in the evidence for its pronoun."""
    narrator: int
    given: dict[int, int]
    """The entity of each of the input's speakers, by the table's number."""
