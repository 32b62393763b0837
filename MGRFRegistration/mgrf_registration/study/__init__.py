"""One patient's scans in order of date, the registrations that link them, and each nodule's history."""
