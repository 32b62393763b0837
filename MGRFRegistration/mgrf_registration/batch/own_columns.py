"""The manifest's own extra columns, which go into the cohort's tables unless they could identify a patient."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mgrf_registration.batch.privacy import holds_path_or_uid
from mgrf_registration.formats.tables import TableRow

# Matched against a column's name without spaces or case.
_PERSONAL = re.compile(
    r"^(pat|pt|patient|patients|subject|participant|first|last|sur|given|family|full|fore|middle|maiden|vor|nach)?name$"
    r"|^(patient|pat|pt)(id|no|nr|number)?$|^(nom|nombre|dob|nhs\w*|ssn)$"
    r"|mrn|medicalrecord|hospital(no|number)|accession|birth|initials|address|postcode|zipcode|phone|email|socialsecurity"
)


@dataclass(frozen=True)
class OwnColumns:
    titles: dict[str, str]  # as the user wrote them, by their names in a `TableRow`
    withheld: list[str]

    @classmethod
    def of(cls, rows: Sequence[TableRow], ours: Collection[str], *, identify: bool) -> "OwnColumns":
        titles = {name: title for name, title in rows[0].titles.items() if name and name not in ours}
        private = [
            name
            for name in titles
            if not identify and (_PERSONAL.search(name) or any(holds_path_or_uid(row[name]) for row in rows))
        ]
        return cls({name: titles[name] for name in titles if name not in private}, [titles[name] for name in private])

    def cells_of(self, row: TableRow) -> dict[str, str]:
        return {title: row[name] for name, title in self.titles.items()}
