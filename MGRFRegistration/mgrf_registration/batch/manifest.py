"""A manifest's rows as tasks. A bad row becomes a task with a problem, so that it does not stop the rest."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from mgrf_registration.api.job import FolderJob
from mgrf_registration.api.study_job import StudyJob
from mgrf_registration.base.errors import InputError
from mgrf_registration.batch.own_columns import OwnColumns
from mgrf_registration.batch.summary import SUMMARY_FILES
from mgrf_registration.batch.task import Task
from mgrf_registration.formats.tables import TableRow, parse_table, read_text
from mgrf_registration.store.index import check_spared

_REQUIRED, _OF_A_STUDY = {"id", "baseline", "followup"}, {"scans", "dates", "series"}
_OF_EACH_SCAN = ("mask", "series", "points", "guides")
_COLUMNS = {
    *_REQUIRED,
    "nodules",
    "days",
    *(scan + kind for scan in ("baseline", "followup") for kind in _OF_EACH_SCAN),
}
_SYNONYMS = {"baselinelandmarks": "baselinepoints", "followuplandmarks": "followuppoints"}
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$')


def read_manifest(
    path: Path, template: FolderJob, *, report: bool, changes: bool = True, identify: bool = False
) -> tuple[list[Task], OwnColumns]:
    """The tasks, with the options of `template` and folders under its `out`; and the manifest's extra columns."""
    rows = parse_table(read_text(path), str(path), lambda names: names >= _REQUIRED or names >= {"id", "scans"})
    if rows is None:
        raise InputError(f"{path} needs a header with the columns id, baseline and followup, or id and scans.")
    if not rows:
        raise InputError(f"{path} lists no pairs.")
    ours = _COLUMNS | _SYNONYMS.keys() | (_OF_A_STUDY if any(map(_is_study, rows)) else set())
    own = OwnColumns.of(rows, ours, identify=identify)
    rows = [TableRow(row.line, {_SYNONYMS.get(name, name): cell for name, cell in row.cells.items()}) for row in rows]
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
            task = (_study_task if _is_study(row) else _pair_task)(row, job, path.absolute())
        except InputError as error:
            task = Task(name, job, problem=f"Line {row.line} of the manifest: {error}")
        tasks.append(replace(task, report=report, changes=changes, own_cells=own.cells_of(row)))
    return _sparing_inputs(tasks, path, template.out), own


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


def _path(cell: str, manifest: Path) -> Path:
    """Relative to the manifest, which may have been written on Windows."""
    return manifest.parent / os.path.expanduser(cell.replace("\\", "/"))


def _is_study(row: TableRow) -> bool:
    """Beside a pair, a column `scans` is one of the user's own."""
    return "baseline" not in row.cells or (bool(row["scans"]) and not row["baseline"] and not row["followup"])


def _study_task(row: TableRow, job: FolderJob, manifest: Path) -> Task:
    def listed(column: str) -> list[str]:
        return [part.strip() for part in row[column].split("|" if "|" in row[column] else ";")] if row[column] else []

    scans = tuple(_path(cell, manifest) for cell in listed("scans") if cell)
    if not row["id"] or len(scans) < 2:
        raise InputError("a study needs an id, and two or more scans with | between them.")
    if unsuited := sorted(name for name in _COLUMNS - {"id", "nodules"} if row[name]):
        raise InputError(f"the column {unsuited[0]} is for pairs, and not for a study.")
    for column in ("dates", "series"):
        if len(listed(column)) not in (0, len(scans)):
            raise InputError(f"there are {len(scans)} scans, but {len(listed(column))} entries in {column}.")
    nodules = _path(row["nodules"], manifest) if row["nodules"] else None
    dates, series = (tuple(cell or None for cell in listed(column)) for column in ("dates", "series"))
    study = StudyJob(scans, job.out, dates, series, nodules, convention=job.convention, settings=job.settings)
    return Task(row["id"], job, nodules=nodules, study=study)


def _pair_task(row: TableRow, job: FolderJob, manifest: Path) -> Task:
    def file(column: str) -> Path | None:
        return _path(row[column], manifest) if row[column] else None

    def both(kind: str) -> tuple[Path, Path] | None:
        first, second = file(f"baseline{kind}"), file(f"followup{kind}")
        if bool(first) != bool(second):
            raise InputError(f"baseline_{kind} and followup_{kind} go together.")
        return (first, second) if first and second else None

    baseline, followup = file("baseline"), file("followup")
    if not (row["id"] and baseline and followup):
        raise InputError("id, baseline and followup each need a value.")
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
        raise InputError(f"days is {row['days']!r}. Write a plain whole number.")
    days = int(re.split("[.,]", row["days"])[0]) if row["days"] else None
    return Task(row["id"], job, both("points"), file("nodules"), days)
