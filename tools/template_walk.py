"""Finds the values that a chart's templates read, by running them on the names of values in place of values."""

from collections import ChainMap
from dataclasses import dataclass, field

from go_template import Block, Command, Group, Part, Pipeline, parse
from yaml_outline import HOLE, REVISION, Document, Keys, Outline, Place


@dataclass
class Symbol:
    """What an expression may evaluate to."""

    # It is one of the values at these paths.
    paths: frozenset[Keys] = frozenset()
    # It was computed from all that is at these.
    sources: frozenset[Keys] = frozenset()
    # Whether these are set decided it.
    tests: frozenset[Keys] = frozenset()
    # It is a mapping that the template has built.
    entries: dict[str, "Symbol"] = field(default_factory=dict)
    text: str | None = None

    def get(self, key: str) -> "Symbol":
        below = Symbol(frozenset((*path, key) for path in self.paths), self.sources)
        return either([below, self.entries[key]]) if key in self.entries else below

    def computed(self) -> "Symbol":
        parts = either([self, *(entry.computed() for entry in self.entries.values())])
        return Symbol(sources=parts.paths | parts.sources, tests=parts.tests)

    def tested(self) -> "Symbol":
        return Symbol(sources=self.sources, tests=self.paths | self.tests)


def either(symbols: list[Symbol]) -> Symbol:
    result = Symbol()
    for symbol in symbols:
        result.paths |= symbol.paths
        result.sources |= symbol.sources
        result.tests |= symbol.tests
        for key, entry in symbol.entries.items():
            result.entries[key] = either([entry, result.entries.get(key, Symbol())])
    return result


ALL_VALUES = Symbol(frozenset([()]))
Scope = ChainMap[str, Symbol]


@dataclass
class Read:
    path: Keys
    # Whether all that is below the path counts, and not only whether it is set.
    is_whole: bool
    place: Place


class Walk:
    """The reads of some templates. Of the `helpers`, only the `define` blocks count."""

    def __init__(self, templates: list[str], helpers: list[str], values: Symbol) -> None:
        self.reads: list[Read] = []
        self.documents: list[Document] = []
        # The chart's files that the templates print, and the values that they print as JSON for istiod.
        self.files: set[str] = set()
        self.passed_on = Symbol()
        trees = [parse(template) for template in templates]
        # Two files may define one name differently, and then both count.
        self._defined: dict[str, list[Part]] = {}
        for block in (part for tree in [*trees, *map(parse, helpers)] for part in tree):
            if isinstance(block, Block) and block.keyword == "define":
                name = str(block.pipeline.commands[0][0]).strip('"')
                self._defined.setdefault(name, []).extend(block.body)
        # What an `include` has used so far, for each one that is running.
        self._includes: list[list[Symbol]] = []
        top = Symbol(entries={"Values": values})
        for tree in trees:
            self._outline = Outline()
            self._run(tree, ChainMap({"$": top, ".": top}))
            self._outline.write("\n")
            self.documents += self._outline.documents

    def _run(self, parts: list[Part], scope: Scope) -> None:
        for part in parts:
            if isinstance(part, str):
                self._write(part)
            elif isinstance(part, Block) and part.keyword != "define":
                self._run_block(part, scope.new_child())
            elif isinstance(part, Pipeline) and part.variables:
                self._bind(part, self._evaluate(part, scope), scope)
            elif isinstance(part, Pipeline):
                self._use(self._evaluate(part, scope).computed(), part)

    def _run_block(self, block: Block, scope: Scope) -> None:
        value = self._evaluate(block.pipeline, scope)
        if block.keyword == "range":
            value = value.computed()
        self._use(value.tested(), None)
        self._bind(block.pipeline, value, scope)
        self._run(block.body, scope.new_child({} if block.keyword == "if" else {".": value}))
        self._run(block.otherwise, scope.new_child())

    def _bind(self, pipeline: Pipeline, value: Symbol, scope: Scope) -> None:
        for name in pipeline.variables:
            if pipeline.assigns:
                home = next(variables for variables in scope.maps if name in variables)
                home[name] = either([home[name], value])
            else:
                scope[name] = value

    def _write(self, text: str) -> None:
        if not self._includes:
            self._outline.write(text)

    def _use(self, value: Symbol, printed_by: Pipeline | None) -> None:
        if self._includes:
            self._includes[-1].append(value)
            return
        mark = REVISION if set(value.sources) == {("revision",)} else HOLE
        place = self._outline.hole(indent_of(printed_by), mark) if printed_by else self._outline.condition()
        self.reads += [Read(path, True, place) for path in value.sources]
        self.reads += [Read(path, False, place) for path in value.tests]

    def _evaluate(self, pipeline: Pipeline, scope: Scope) -> Symbol:
        piped: list[Symbol] = []
        for command in pipeline.commands:
            piped = [self._command(command, piped, scope)]
        return piped[0]

    def _command(self, command: Command, piped: list[Symbol], scope: Scope) -> Symbol:
        head, *rest = command
        arguments = [self._operand(operand, scope) for operand in rest] + piped
        if isinstance(head, str) and (head[0].isalpha() or arguments):
            return self._call(head, arguments)
        return self._operand(head, scope)

    def _operand(self, operand: str | Group, scope: Scope) -> Symbol:
        if isinstance(operand, Group):
            value, fields = self._evaluate(operand.pipeline, scope), operand.fields
        elif operand[0] in '"`':
            return Symbol(text=operand[1:-1])
        elif operand[0] in ".$":
            name, *fields = operand.split(".")
            value = scope[name or "."]
        else:
            return Symbol()
        for key in filter(None, fields):
            value = value.get(key)
        return value

    def _call(self, name: str, arguments: list[Symbol]) -> Symbol:
        keys = [argument.text for argument in arguments if argument.text is not None]
        has_plain_keys = len(keys) == len(arguments) - 1
        match name:
            case "include" | "template":
                self._includes.append([])
                dot = either(arguments[1:])
                self._run(self._defined[keys[0]], ChainMap({"$": dot, ".": dot}))
                return either(self._includes.pop())
            case ".Files.Get":
                self.files.update(keys)
                return Symbol()
            case "toPrettyJson":
                # One ConfigMap only echoes every value, and another hands some to the injection templates.
                self.passed_on = either([self.passed_on, Symbol(entries=arguments[0].entries)])
                return Symbol()
            case "index" | "hasKey" | "isset" if has_plain_keys:
                value = at(arguments[0], keys)
                return value if name == "index" else value.tested()
            case "dig":
                return either([at(arguments[-1], [str(key.text) for key in arguments[:-2]]), arguments[-2]])
            case "pick":
                return Symbol(entries={key: arguments[0].get(key) for key in keys})
            case "dict":
                pairs = zip(arguments[::2], arguments[1::2], strict=True)
                return Symbol(entries={str(key.text): value for key, value in pairs})
            case "set":
                return either([arguments[0], Symbol(entries={str(arguments[1].text): arguments[2]})])
            case "and" | "or" | "default" | "coalesce" | "valueOrDefault":
                return either([*arguments, *(argument.tested() for argument in arguments)])
            case "not" | "eq" | "ne":
                return either([argument.tested() for argument in arguments])
            case "deepCopy" | "required" | "merge" | "mergeOverwrite" | "mustMergeOverwrite":
                return either(arguments)
            case "tpl":
                return arguments[0].computed()
            case _:
                return either(arguments).computed()


def at(value: Symbol, keys: list[str]) -> Symbol:
    for key in keys:
        value = value.get(key)
    return value


def indent_of(pipeline: Pipeline) -> int | None:
    for command in pipeline.commands:
        if command[0] in ("indent", "nindent") and str(command[1]).isdigit():
            return int(str(command[1]))
    return None
