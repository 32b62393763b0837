"""A chest scan: its identity and protocol, CT numbers, lungs and pyramid."""
