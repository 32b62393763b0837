"""Registers the pairs that link a study's scans. Each scan is prepared once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.monitor import Monitor
from mgrf_registration.base.parallel import parallel_map
from mgrf_registration.chest.prepared import PreparedChest
from mgrf_registration.chest.scan import Scan
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.pair.pipeline import prepare_scan, register_scans
from mgrf_registration.pair.result import Result
from mgrf_registration.pair.settings import Settings
from mgrf_registration.study.links import Pair, groups, is_good, next_pair


@dataclass(eq=False)
class StudyRegistration:
    """`scans` are dated, and in order. `results` starts with what is known, and `run` completes it."""

    scans: Sequence[Scan]
    masks: Sequence[Volume | None]
    settings: Settings
    monitor: Monitor
    results: dict[Pair, Result]
    refusals: dict[int, str] = field(default_factory=dict)  # why a scan cannot be registered at all
    _prepared: dict[int, PreparedChest] = field(default_factory=dict)

    def run(self, only: Sequence[Pair] | None = None) -> Iterator[Pair]:
        """Registers the pairs that link the scans, or else those of `only`, and yields each when it is done."""
        count, done = len(self.scans), 0.0
        for pair in iter(lambda: next_pair(count, self.results, self.refusals), None) if only is None else only:
            later = pair[1]
            left = 1 + sum((scan - 1, scan) not in self.results for scan in range(later + 1, count))
            span = (done, done + (1 - done) / left)
            if pair not in self.results and (result := self._registered(pair, span)):
                self.results[pair], done = result, span[1]
                yield pair
            linked = groups(count, self.results, is_good)
            for scan in [scan for scan in self._prepared if scan < later - 1 and linked[scan] == linked[later]]:
                del self._prepared[scan]

    def _registered(self, pair: Pair, span: tuple[float, float]) -> Result | None:
        """`span` is its part of the progress. None if either scan is refused."""
        earlier, later = (self.scans[scan] for scan in pair)

        def progress(fraction: float, step: str) -> None:
            if self.monitor.progress:
                title = f"{earlier.info.scan_date} to {later.info.scan_date}"
                self.monitor.progress(span[0] + fraction * (span[1] - span[0]), f"{title}: {step}")

        self.monitor.check()
        progress(0, "Finding the lungs")
        parallel_map(self._prepare, [scan for scan in pair if scan not in self._prepared])
        if self.refusals.keys() & set(pair):
            return None
        prepared = [self._prepared[scan] for scan in pair]
        return register_scans(
            earlier,
            later,
            prepared=prepared,
            settings=self.settings,
            progress=progress,
            cancelled=self.monitor.cancelled,
        )

    def _prepare(self, number: int) -> None:
        scan = self.scans[number]
        try:
            self._prepared[number] = prepare_scan(scan, self.masks[number], str(scan.info.scan_date))
        except InputError as error:
            self.refusals[number] = str(error)
