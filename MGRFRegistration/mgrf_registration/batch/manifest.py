"""A manifest's rows as tasks. A bad row becomes a task with a problem, so that it does not stop the rest."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from mgrf_registration.api.job import FolderJob
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.summary import SUMMARY_FILES
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.tables import Row, parse_table, read_text
from mgrf_registration.store.index import check_spared

_REQUIRED = {"id", "baseline", "followup"}
_OF_EACH_SCAN = ("mask", "series", "points", "guides")
_COLUMNS = {
    *_REQUIRED,
    "nodules",
    "days",
    *(scan + kind for scan in ("baseline", "followup") for kind in _OF_EACH_SCAN),
}
_SYNONYMS = {"baselinelandmarks": "baselinepoints", "followuplandmarks": "followuppoints"}
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$')


def read_manifest(path: Path, template: FolderJob, *, report: bool) -> tuple[list[Task], list[str]]:
    """The tasks, with the options of `template` and folders under its `out`; and the columns that were not used."""
    rows = parse_table(read_text(path), str(path), _REQUIRED.issubset)
    if rows is None:
        raise InputError(f"{path} needs a header with the columns id, baseline and followup.")
    if not rows:
        raise InputError(f"{path} lists no pairs.")
    rows = [Row(row.line, {_SYNONYMS.get(name, name): cell for name, cell in row.cells.items()}) for row in rows]
    tasks = []
    lines: dict[str, int] = {}
    for row in rows:
        name = row["id"] or f"(line {row.line})"
        # Some file systems ignore case and the way an accent is stored.
        if (key := normalize("NFC", name).casefold()) in lines:
            raise InputError(f"{path}: lines {lines[key]} and {row.line} have the same id, {name!r}.")
        lines[key] = row.line
        job = replace(template, out=template.out / _folder_name(name))
        try:
            tasks.append(_task(row, job, path.absolute(), report))
        except InputError as error:
            tasks.append(Task(name, job, problem=str(error)))
    return _sparing_inputs(tasks, path, template.out), sorted(
        {name for row in rows for name in row.cells} - _COLUMNS - {""}
    )


def _sparing_inputs(tasks: list[Task], manifest: Path, out: Path) -> list[Task]:
    """Each job learns which inputs of the whole cohort lie in its folder. The summary's names must be free."""
    by_folder = defaultdict(set)
    for path in {manifest.absolute(), *(path for task in tasks for path in task.inputs.values())}:
        for place in (path, Path(os.path.realpath(path))):
            by_folder[os.path.realpath(place.parent)].add(place)
    check_spared(out, [path.name for path in by_folder[os.path.realpath(out)]], SUMMARY_FILES)
    within = (tuple(sorted(by_folder[os.path.realpath(task.job.out)])) for task in tasks)
    return [replace(t, job=replace(t.job, other_inputs=paths)) for t, paths in zip(tasks, within, strict=True)]


def _folder_name(name: str) -> str:
    """The id itself, with what no folder's name may hold written as in a URL."""
    safe = _UNSAFE_IN_A_NAME.sub(lambda match: f"%{ord(match[0]):02X}", name)
    return safe.replace(".", "%2E") if safe.casefold() in SUMMARY_FILES else safe


def _task(row: Row, job: FolderJob, manifest: Path, report: bool) -> Task:
    def file(column: str) -> Path | None:
        """Relative to the manifest, which may have been written on Windows."""
        return manifest.parent / os.path.expanduser(row[column].replace("\\", "/")) if row[column] else None

    def both(kind: str) -> tuple[Path, Path] | None:
        first, second = file(f"baseline{kind}"), file(f"followup{kind}")
        if bool(first) != bool(second):
            raise InputError(f"Line {row.line} of the manifest: baseline_{kind} and followup_{kind} go together.")
        return (first, second) if first and second else None

    baseline, followup = file("baseline"), file("followup")
    if not (row["id"] and baseline and followup):
        raise InputError(f"Line {row.line} of the manifest: id, baseline and followup each need a value.")
    job = replace(
        job,
        baseline=baseline,
        followup=followup,
        baseline_mask=file("baselinemask"),
        followup_mask=file("followupmask"),
        baseline_series=row["baselineseries"] or None,
        followup_series=row["followupseries"] or None,
        guides=both("guides"),
    )
    if not re.fullmatch(r"(-?\d+([.,]00?)?)?", row["days"]):
        raise InputError(f"Line {row.line} of the manifest: days is {row['days']!r}. Write a plain whole number.")
    days = int(re.split("[.,]", row["days"])[0]) if row["days"] else None
    return Task(row["id"], job, both("points"), file("nodules"), days, report)
