"""A view as what has changed in it, so that following a game costs no more than its events."""

from collections.abc import Mapping
from typing import Any

# Plain JSON values by field. `a.3` is item 3 of the list `a`. None is a field that is gone.
Changes = dict[str, Any]


class ChangeFinder:
    """Is given some fields of a view again and again. Their values must never be changed."""

    def __init__(self) -> None:
        self._known: dict[str, Any] = {}

    def changed(self, fields: Mapping[str, Any]) -> Changes:
        """Those that differ from when they were last given."""
        known = self._known
        changes = {field: value for field, value in fields.items() if value != known.get(field)}
        known.update(changes)
        return changes
