"""What a reader may say about a nodule, over the software's suggestion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.text import first_few
from mgrf_registration.nodules.figures import Figures, Texture


class Category(StrEnum):
    """Of Lung-RADS, in order of concern: an incomplete screen comes after the negative ones."""

    NEGATIVE = "1"
    BENIGN = "2"
    INCOMPLETE = "0"
    PROBABLY_BENIGN = "3"
    SUSPICIOUS = "4A"
    VERY_SUSPICIOUS = "4B"
    FURTHER_SIGNS = "4X"

    @property
    def concern(self) -> int:
        return list(Category).index(self)


class Benign(StrEnum):
    """Why a nodule is benign. Each reason has its own row in Lung-RADS."""

    CALCIUM_OR_FAT = "calcium-or-fat"
    JUXTAPLEURAL = "juxtapleural"
    WORK_UP = "work-up"

    @property
    def title_text(self) -> str:
        return {
            Benign.CALCIUM_OR_FAT: "benign calcium or fat",
            Benign.JUXTAPLEURAL: "juxtapleural, with a benign shape",
            Benign.WORK_UP: "proved benign by work-up",
        }[self]


@dataclass(frozen=True)
class Corrections:
    """None leaves it to the software."""

    texture: Texture | None = None
    benign: Benign | None = None
    category: Category | None = None

    def __bool__(self) -> bool:
        return bool(self.texture or self.benign or self.category)

    def for_a_later_scan(self) -> Self:
        """A category, or a texture that denies a solid part, would hide what a new scan shows."""
        return replace(self, category=None, texture=self.texture if self.texture is Texture.SOLID else None)

    def changed(self, **texts: str | None) -> Self:
        """With some fields set from what a user typed."""
        return replace(self, **{name: _parsed(name, text) for name, text in texts.items()})


CHOICES: dict[str, type[StrEnum]] = {"texture": Texture, "benign": Benign, "category": Category}


def _parsed(name: str, text: str | None) -> Any:
    if name not in CHOICES:
        raise InputError(f"There is no correction {name!r}. Choose from: {', '.join(CHOICES)}.")
    by_text = {choice.lower(): choice for choice in CHOICES[name]}
    typed = "-".join(str(text).lower().split())
    if text is not None and typed not in by_text:
        raise InputError(f"{name} cannot be {text!r}. Choose from: {', '.join(sorted(CHOICES[name]))}.")
    return by_text.get(typed)


def index_of(nodule: str | int, labels: Sequence[str]) -> int:
    """Of the one nodule that has this label or index."""
    found = [index for index, label in enumerate(labels) if nodule in (index, label)]
    if len(found) > 1:
        raise InputError(f"{len(found)} nodules are labelled {nodule!r}. Give each a label of its own.")
    if not found:
        raise InputError(f"There is no nodule {nodule!r}. Choose from: {first_few(labels)}.")
    return found[0]


def with_texture(figures: Figures, texture: Texture | None) -> Figures:
    """A nodule that is corrected to part-solid has no measured solid part until the reader draws one."""
    if texture is None or texture is figures.texture:
        return figures
    if texture is Texture.PART_SOLID:
        return replace(figures, texture=texture, solid_mm=None, solid_mm3=None)
    share = float(texture is Texture.SOLID)
    return replace(figures, texture=texture, solid_mm=share * figures.mean_mm, solid_mm3=share * figures.volume_mm3)
