"""Two aligned scans made comparable, and what differs between them."""
