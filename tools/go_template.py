"""Parses a Go template, as far as it takes to see which values it uses (the package text/template/parse)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

ACTION = re.compile(
    r"""(\s*\{\{-\s|\{\{)\s*(/\*.*?\*/|(?:"(?:\\.|[^"\\])*"|`[^`]*`|.)*?)\s*?(\s-\}\}\s*|\}\})""", re.DOTALL
)
TOKEN = re.compile(
    r""" "(?:\\.|[^"\\])*" | `[^`]*` | \)(?:\.\w+)* | := | [(|,=] | [^\s()|,=:]+ """, re.VERBOSE
)


@dataclass
class Group:
    """A pipeline in parentheses, and the fields that are taken of its result."""

    pipeline: "Pipeline"
    fields: list[str]


Command = list[str | Group]


@dataclass
class Pipeline:
    commands: list[Command]
    variables: list[str] = field(default_factory=list)
    # Whether it sets variables that exist already, as `=` does.
    assigns: bool = False


@dataclass
class Block:
    """An `if`, `with`, `range` or `define`."""

    keyword: str
    pipeline: Pipeline
    body: list["Part"]
    otherwise: list["Part"]


Part = str | Pipeline | Block


@cache
def parse(template: str) -> list[Part]:
    return _parts(_pieces(template))[0]


def _pieces(template: str) -> Iterator[str | list[str]]:
    """The text between actions, and the tokens of each action."""
    end = 0
    for action in ACTION.finditer(template):
        yield template[end : action.start()]
        end = action.end()
        if not action[2].startswith("/*"):
            yield TOKEN.findall(action[2])
    yield template[end:]


def _parts(pieces: Iterator[str | list[str]]) -> tuple[list[Part], list[str]]:
    """The parts up to an `else` or an `end`, and the tokens of that."""
    parts: list[Part] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
        elif piece[0] in ("else", "end"):
            return parts, piece
        elif piece[0] in ("if", "with", "range", "define"):
            parts.append(_block(piece, pieces))
        else:
            parts.append(_pipeline(iter(piece))[0])
    return parts, []


def _block(opening: list[str], pieces: Iterator[str | list[str]]) -> Block:
    body, closing = _parts(pieces)
    otherwise: list[Part] = []
    if closing == ["else"]:
        otherwise = _parts(pieces)[0]
    elif closing[:1] == ["else"]:
        otherwise = [_block(closing[1:], pieces)]
    return Block(opening[0], _pipeline(iter(opening[1:]))[0], body, otherwise)


def _pipeline(tokens: Iterator[str]) -> tuple[Pipeline, list[str]]:
    """The pipeline up to a closing parenthesis, and the fields after that."""
    pipeline = Pipeline([[]])
    for token in tokens:
        command = pipeline.commands[-1]
        if token.startswith(")"):
            return pipeline, token.split(".")[1:]
        if token == "(":
            command.append(Group(*_pipeline(tokens)))
        elif token == "|":
            pipeline.commands.append([])
        elif token in (":=", "="):
            pipeline.variables = [name for name in command if isinstance(name, str)]
            pipeline.assigns = token == "="
            command.clear()
        elif token != ",":
            command.append(token)
    return pipeline, []
