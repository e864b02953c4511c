"""Follows the YAML that a template prints, to tell in which object and at which path each value lands.

It goes by indentation alone, and sees both branches of every condition one after the other.
"""

import re
from dataclasses import dataclass, field

# Stands for whatever an action prints.
HOLE = "*"
# The same, if that is the revision.
REVISION = "@"
LINE = re.compile(r"( *)(- +)?(?:([\w./*@\"-]+):(?: +|$))?(.*)")

Keys = tuple[str, ...]


@dataclass
class Document:
    kind: str = ""
    # One for each branch of a condition.
    names: list[str] = field(default_factory=list)
    # Each line of a list item, as the list's path, the key and the text. A plain item has no key.
    items: list[tuple[Keys, str, str]] = field(default_factory=list)


@dataclass
class Place:
    """Where something is printed. It is known only once its line is complete."""

    document: Document | None = None
    path: Keys = ()


@dataclass
class Level:
    indent: int
    key: str
    # The column of its items' keys, if it is a list.
    item_indent: int | None = None
    is_mapping: bool = False

    def holds(self, indent: int, may_be_item: bool) -> bool:
        """A list's items may stand in the column of its key."""
        return indent > self.indent or (indent == self.indent and may_be_item and not self.is_mapping)


class Outline:
    def __init__(self) -> None:
        self.documents = [Document()]
        self._levels: list[Level] = []
        self._line = ""
        self._on_this_line: list[Place] = []
        # The conditions after which nothing has been printed yet.
        self._waiting: list[Place] = []

    def write(self, text: str) -> None:
        for index, part in enumerate(text.split("\n")):
            if index:
                self._end_line()
            self._line += part
            if part.strip():
                self._on_this_line += self._waiting
                self._waiting = []

    def hole(self, indent: int | None, mark: str) -> Place:
        """The place of an action's output. `indent` is that of `indent` or `nindent`, if it has one."""
        if indent is not None:
            self._end_line()
            self._line = " " * indent
        self.write(mark)
        self._on_this_line.append(Place())
        return self._on_this_line[-1]

    def condition(self) -> Place:
        """The place of what a condition guards."""
        self._waiting.append(Place())
        return self._waiting[-1]

    def _end_line(self) -> None:
        line, self._line = self._line.rstrip(), ""
        if line.startswith("---"):
            self.documents.append(Document())
            self._levels = []
        match = LINE.fullmatch(line)
        if not match or not line.strip() or line.lstrip().startswith(("#", "---")):
            self._waiting += self._on_this_line
            self._on_this_line = []
            return
        indent, dash, key, rest = len(match[1]), match[2] or "", match[3], match[4].split(" #")[0]
        while self._levels and not self._levels[-1].holds(indent, may_be_item=bool(dash) or key is None):
            self._levels.pop()
        if self._levels and dash:
            self._levels[-1].item_indent = indent + len(dash)
        elif self._levels and key is not None and self._levels[-1].item_indent is None:
            self._levels[-1].is_mapping = True
        path = tuple(level.key for level in self._levels)
        document = self.documents[-1]
        if self._levels and self._levels[-1].item_indent in (indent + len(dash), indent + 2 * (key is None)):
            document.items.append((path, key or "", rest.strip("\"'")))
        if key is not None:
            path += (key.strip('"').replace(REVISION, HOLE),)
            if rest in ("", "|", "|-"):
                self._levels.append(Level(indent + len(dash), path[-1]))
        if path == ("kind",):
            document.kind = rest
        elif path == ("metadata", "name"):
            document.names.append(rest.strip('"'))
        for place in self._on_this_line:
            place.document, place.path = document, () if path == ("apiVersion",) else path
        self._on_this_line = []
