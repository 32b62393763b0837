"""Where icons and Qt Designer files are."""

from pathlib import Path


def resource_path(name: str) -> str:
    """A built extension has Resources beside the module's file; a checkout has it one level up."""
    module_folder = Path(__file__).resolve().parents[2]
    built = module_folder / "Resources" / name
    return str(built if built.exists() else module_folder.parent / "Resources" / name)
