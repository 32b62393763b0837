"""How well nodules are outlined, and their change measured."""
