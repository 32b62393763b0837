"""A study's page: its findings first, then each nodule's history, and how well the scans are aligned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from mgrf_registration.base.version import VERSION
from mgrf_registration.chest.scan import Scan
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.report.findings import Findings
from mgrf_registration.report.first_screen import dictation_block, first_screen
from mgrf_registration.report.nodules import nodule_section
from mgrf_registration.report.page import page, table, tag
from mgrf_registration.report.pictures import Windowed
from mgrf_registration.report.scans import scan_table
from mgrf_registration.report.study_findings import study_findings
from mgrf_registration.study.history import History
from mgrf_registration.study.linked import LinkedScans
from mgrf_registration.study.links import Pair

_TITLE = "Lung nodule history"


@dataclass(frozen=True, eq=False)
class StudyContent:
    study: LinkedScans
    scans: Sequence[Scan]
    histories: Sequence[History]
    remark: str = ""
    changes: Mapping[Pair, FoundChanges] = field(default_factory=dict)

    @cached_property
    def findings(self) -> Findings:
        infos = [scan.info for scan in self.scans]
        return replace(study_findings(self.study, self.histories, self.changes, infos), remark=self.remark)


def study_page(content: StudyContent, *, identify: bool = False) -> str:
    """The patient's name and ID appear only with `identify`. File paths, which often hold them, never do."""
    study, findings, volumes = content.study, content.findings, [scan.volume for scan in content.scans]
    numbers = [str(number) for number in range(1, len(volumes) + 1)]
    links = [
        [study.title_of(pair), result.verdict, "{:.2f} and {:.2f}".format(*result.lung_litres)]
        for pair, result in sorted(study.results.items())
    ]
    parts = [
        *first_screen(findings, identify=identify),
        tag("section", tag("h2", "Scans"), scan_table(findings.exams, volumes, numbers, identify), class_="whole"),
        dictation_block(findings),
        nodule_section(findings, list(map(Windowed.of, volumes))),
        tag(
            "section", tag("h2", "Alignment"), table(["Registered", "Verdict", "Lungs, litres"], links), class_="whole"
        ),
        tag("p", f"MGRFRegistration {VERSION}. Written {datetime.now():%Y-%m-%d %H:%M}.", class_="small"),
    ]
    return page(_TITLE, parts)
