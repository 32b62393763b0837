"""Dataclasses to and from JSON values, by their type annotations."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.store.versions import Json


def to_json(value: Any) -> Any:
    """A float that is not finite becomes None, since JSON has no such number."""
    if is_dataclass(value):
        return fields_to_json(value)
    if isinstance(value, dict):
        return {name: to_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(value) if np.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Enum):
        return value.value
    return value.isoformat() if isinstance(value, date) else value


def fields_to_json(record: Any, without: Collection[str] = ()) -> Json:
    """A field that is kept out of the repr, such as the patient's name, is never stored."""
    names = [field.name for field in fields(record) if field.repr and field.name not in without]
    return {name: to_json(getattr(record, name)) for name in names}


def from_json(kind: Any, stored: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if stored is None:
        return np.nan if kind is float else None
    if origin in (Union, UnionType):
        return from_json(next(part for part in parts if part is not NoneType), stored)
    if kind == Array:
        return np.array(stored)
    if is_dataclass(kind):
        return fields_from_json(kind, stored)
    if origin is dict:
        return {name: from_json(parts[1], item) for name, item in stored.items()}
    if origin in (list, tuple):
        return origin(from_json(parts[0], item) for item in stored)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(stored)
    return date.fromisoformat(stored) if kind is date else stored


def fields_from_json(kind: Any, stored: Json, **given: Any) -> Any:
    """A field that is neither stored nor given takes its default. Other stored values are passed over."""
    kinds = get_type_hints(kind)
    names = [field.name for field in fields(kind) if field.name in stored and field.name not in given]
    return kind(**{name: from_json(kinds[name], stored[name]) for name in names}, **given)
