"""Someone who is known by one or more names, while those are being sorted."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmd.linker.names.forms import Form
from tfmd.linker.names.usage import FEW


@dataclass(eq=False)
class Person:
    forms: list[Form] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)

    @property
    def gender(self) -> int:
        """By a title, or else by the name that the narration uses most."""
        titled = (form.name.gender for form in self.forms if form.name.gender)
        return next(titled, 0) or max(self.forms, key=lambda f: (f.narrated, len(f.rows))).gender

    @property
    def sure_gender(self) -> int:
        """A name that is only called out has no pronouns to go by."""
        return self.gender * any(f.name.gender or f.narrated >= FEW for f in self.forms)

    @property
    def known_gender(self) -> int:
        return self.gender * any(f.name.gender or f.narrated >= 3 * FEW for f in self.forms)

    @property
    def speaker(self) -> int:
        return max(form.speaker for form in self.forms)

    def add(self, forms: Iterable[Form], rows: Iterable[int]) -> None:
        self.forms += forms
        self.rows += rows
