"""A study's registrations, and the verdict on them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from mgrf_registration.base.text import aligned_table
from mgrf_registration.pair.settings import Settings
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.study.links import Pair, Results, cut_off_scans, groups, is_good


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinkedScans:
    """Scans are numbered from 0 in order of date."""

    dates: Sequence[date]
    results: Results  # by the numbers of the earlier and the later scan
    refusals: Mapping[int, str]  # why a scan cannot be registered at all
    settings: Settings

    def __repr__(self) -> str:
        rows = [[self.title_of(pair), str(self.results[pair].verdict)] for pair in sorted(self.results)]
        lines = [f"Study of {len(self.dates)} scans: {self.verdict}", *(f"  - {reason}" for reason in self.reasons)]
        return "\n".join([*lines, aligned_table([["Registered", "Verdict"], *rows])])

    @property
    def problems(self) -> dict[int, str]:
        """Why a scan is not aligned with the others, for each that is not."""
        return {
            scan: self.refusals.get(scan) or f"The {self.dates[scan]} scan is NOT aligned with the others."
            for scan in cut_off_scans(len(self.dates), self.results)
        }

    @property
    def verdict(self) -> Verdict:
        """Good if good registrations connect all the scans, and failed if any scan is cut off."""
        if self.problems:
            return Verdict.FAILED
        return Verdict.CHECK if any(groups(len(self.dates), self.results, is_good)) else Verdict.GOOD

    @property
    def reasons(self) -> list[str]:
        doubted = [pair for pair in sorted(self.results) if not is_good(self.results[pair])]
        of_pairs = (f"{self.title_of(pair)}: {reason}" for pair in doubted for reason in self.results[pair].reasons)
        return [*self.problems.values(), *of_pairs]

    def title_of(self, pair: Pair) -> str:
        return f"{self.dates[pair[0]]} to {self.dates[pair[1]]}"
