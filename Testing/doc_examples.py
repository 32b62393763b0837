"""The Python examples in the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def examples(*, in_slicer):
    """Each page's examples as one program, since a later one may go on from an earlier one."""
    programs = {}
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
        if chosen := [block for block in blocks if bool(re.search(r"\blogic\b", block)) == in_slicer]:
            programs[page.name] = "\n".join(chosen)
    return programs
