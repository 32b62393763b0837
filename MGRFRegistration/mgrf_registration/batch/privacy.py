"""A problem's text without paths or UIDs, which often hold a patient's name or number. Summaries get passed round."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mgrf_registration.batch.task import Task, files_of

_UID = re.compile(r"\d+(\.\d+){3,}")
_ANY_PATH = re.compile(r"(?<![\w>)\]])(/|[A-Za-z]:[\\/]|\\\\)[^\s/\\].*?[/\\]\S*")
# With a backslash, a file's ending, or two slashes between names. That leaves out n/a, 1/2/2024 and T1/N0/M0.
_RELATIVE_PATH = re.compile(r"\\\w|[~.]/\w|\w\.(nii|nrrd|mha|mhd|dcm)\b|/[^/]+\.[A-Za-z]{2,4}$|\w{4}/[^/\s]+/\w{3}")
_SHORTEST_NAME = 4  # a shorter one, such as 12, may well be a count in the message


def holds_path_or_uid(cell: str) -> bool:
    return bool(_UID.search(cell) or _ANY_PATH.search(cell) or _RELATIVE_PATH.search(cell))


def without_identifiers(problem: str, task: Task) -> str:
    """Each of the task's paths becomes its column, such as <baseline>."""
    if not problem:
        return problem
    titles: dict[str, str] = {}
    for column, path in (task.inputs | {"result folder": task.job.out}).items():
        files = []
        with suppress(OSError, ValueError):
            files = files_of(path)
        for place in (*files, path):
            title = f"<{column}>" if place == path else f"<a file of {column}>"
            titles |= {text: title for text in _spellings(place) if text in problem and text not in titles}
    if titles:
        longest_first = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
        problem = re.sub(rf"(?<!\w)({longest_first})(?!\w)([/\\]\S*)?", lambda found: titles[found[1]], problem)
    return _UID.sub("<UID>", _ANY_PATH.sub("<path>", problem))


def _spellings(path: Path) -> list[str]:
    texts = [str(path), os.path.abspath(path)]
    with suppress(OSError, ValueError):
        texts.append(os.path.realpath(path))
    if not os.path.isdir(path) and len(path.name) >= _SHORTEST_NAME and not path.name.isalpha():
        texts.append(path.name)
    return [form for text in texts for form in (text, repr(text)[1:-1], ascii(text)[1:-1])]
