"""How well `mgrf changes` finds nodules that were planted in real pairs."""
