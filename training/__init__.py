"""Trains the network that outlines nodules. See docs/nodules.md."""
