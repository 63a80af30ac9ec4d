"""The residents' templates for one bundle, and who is out because their data is damaged."""

from dataclasses import dataclass, field

from doorward.identity.gallery import Template
from doorward.identity.learning import Lesson
from doorward.media.arrays import Floats, Grey


@dataclass(frozen=True)
class Damaged:
    """A resident who is kept out. `samples` are their portraits and clips, if those are still intact."""

    name: str
    fault: str
    samples: tuple[list[Grey], list[Floats]] | None = None


@dataclass(frozen=True)
class Gallery:
    """`templates` are the enrolments alone. `lessons` are what was learned from visits, by name."""

    templates: list[Template]
    damaged: list[Damaged]
    lessons: dict[str, list[Lesson]] = field(default_factory=dict)

    @property
    def fault(self) -> str | None:
        """Who is out, and how to mend it."""
        return ". ".join(resident.fault for resident in self.damaged) or None
