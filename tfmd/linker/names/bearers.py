"""Those who are known by name, before any pronoun is linked."""

from dataclasses import dataclass, field

from tfmd.languages.english.names import Name


@dataclass(eq=False)
class Bearer:
    rows: list[int]
    names: list[Name] = field(default_factory=list)
    """A person's. A thing has none."""
    speaker: int = 0
    """Which of the input's speakers it is, as the table numbers them."""
    gender: int = 0
    """The pronoun that a title or long use has settled, if any."""

    def take(self, other: "Bearer") -> None:
        self.rows += other.rows
        self.names += other.names
        self.speaker = self.speaker or other.speaker
