"""What a user may choose about a registration."""

from dataclasses import dataclass

from mgrf_registration.base.errors import InputError

STAGES = ("affine", "deformable")
METRICS = {
    "gibbs": "Markov-Gibbs model, then local contrast (default)",
    "apw-mi": "Adaptive Parzen mutual information: for grey values that do not correspond",
    "mi": "Mutual information",
    "parzen-mi": "Mutual information with a fixed Parzen window",
    "nmi": "Normalised mutual information",
    "gibbs-published": "The first paper's own energy: does not align lungs, for comparison only",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    stage: str = "deformable"
    metric: str = "gibbs"

    def __post_init__(self) -> None:
        for name, value, choices in (("stage", self.stage, STAGES), ("metric", self.metric, METRICS)):
            if value not in choices:
                raise InputError(f"There is no {name} {value!r}. Choose from: {', '.join(choices)}.")
