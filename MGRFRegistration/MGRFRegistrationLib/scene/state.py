"""Declared state that is kept in the scene.

A subclass of `SceneState` or `PairState` lists its fields. Reading one reads the scene. Assigning one writes the scene
and announces the change. The names given to the fields are part of the saved format: never change one.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

from mgrf_registration.base.errors import InputError
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.scene.nodes import Node
from MGRFRegistrationLib.scene.scans import ScanPair


class State:
    def __init__(self, scans: ScanPair) -> None:
        self._scans, self.editing = scans, scans.watcher.editing

    def node_to_read(self) -> Node | None:
        raise NotImplementedError

    def node_to_write(self) -> Node:
        return self.node_to_read()


class SceneState(State):
    """Holds for every pair of scans in the scene."""

    def node_to_read(self) -> Node:
        return store.options_node()


class PairState(State):
    """Belongs to one pair of scans, and returns when that pair is chosen again."""

    def node_to_read(self) -> Node | None:
        return self._scans.record

    def node_to_write(self) -> Node:
        if (reason := self._scans.why_unusable()) and not self._scans.is_lone:
            raise InputError(reason)
        return self._scans.record or store.add_record(self._scans.nodes)


def _unchanged(value: Any) -> Any:
    return value


class Field[T]:
    """A value kept as JSON. `load` and `dump` convert from and to what JSON can hold; None needs neither."""

    def __init__(
        self, name: str, default: T, *, load: Callable[[Any], T] = _unchanged, dump: Callable[[Any], Any] = _unchanged
    ) -> None:
        self._name, self._default, self._load, self._dump = name, default, load, dump

    def __get__(self, state: State, _owner: type) -> T:
        stored = store.read(state.node_to_read(), self._name)
        return copy(self._default) if stored is None else self._load(stored)

    def __set__(self, state: State, value: T) -> None:
        with state.editing():
            store.write(state.node_to_write(), self._name, None if value is None else self._dump(value))


class NodeField:
    """A node, kept as a reference, since IDs change when a scene is loaded.

    Points or outlines that belong to one `side` are shown only where that scan is shown unwarped.
    """

    def __init__(self, name: str, *, side: str | None = None) -> None:
        self._name, self._side = name, side

    def __get__(self, state: State, _owner: type | None = None) -> Node | None:
        return holder.GetNodeReference(self._name) if (holder := state.node_to_read()) else None

    def __set__(self, state: State, node: Node | None) -> None:
        with state.editing():
            holder = state.node_to_write()
            holder.SetNodeReferenceID(self._name, node and node.GetID())
            if self._side and node:
                store.add_side_node(holder, self._side, node)


class NodesBySide:
    """Nodes indexed by a side, or by a side and a key. These fill the braces of `name`, as in "{}Nodule{}"."""

    def __init__(self, state: State, name: str, *, are_drawn_on_side: bool = True) -> None:
        self._state, self._name, self._are_drawn_on_side = state, name, are_drawn_on_side

    def __getitem__(self, index: str | tuple[str, int]) -> Node | None:
        return self._field(index).__get__(self._state)

    def __setitem__(self, index: str | tuple[str, int], node: Node | None) -> None:
        self._field(index).__set__(self._state, node)

    def _field(self, index: str | tuple[str, int]) -> NodeField:
        side, *keys = (index,) if isinstance(index, str) else index
        return NodeField(self._name.format(side, *keys), side=side if self._are_drawn_on_side else None)
