"""Reads the names and types of fields from protobuf and Go source, in the terms of rules/schema/README.md."""

import re
from collections.abc import Iterator

# By type and field name: the field's type, and its other spelling. An enum's values have the type "-".
Types = dict[str, dict[str, tuple[str, str]]]

SECTIONS = {
    "istio.operator.v1alpha1": "spec",
    "v1alpha1": "values",
    "istio.operator.v1alpha1.values": "values",
}

PROTO_SCALARS = [
    (r"string|bytes|.*\.StringValue", "string"),
    (r"bool|.*BoolValue(ForPB)?", "bool"),
    (r"[su]?(int|fixed)(32|64)|.*\.U?Int(32|64)Value", "int"),
    (r"float|double|.*\.(Float|Double)Value", "float"),
    (r".*\.Duration", "duration"),
    (r"(.*\.)?IntOrString", "int-or-string"),
    (r".*IntOrStringForPB\w*|.*\.Quantity", "scalar"),
    (r"TypeSlice\w+|.*\.ListValue", "[]any"),
    (r"TypeMapStringInterface\w*|.*protobuf\.(Struct|Empty)", "map"),
    (r"TypeInterface\w*|.*protobuf\.\w+", "any"),
    (r"k8s\.io\..*\.LabelSelector", "kube.LabelSelector"),
    (r"k8s\.io\..*", "map"),
]

GO_SCALARS = [
    (r"string|UID", "string"),
    (r"bool|BoolValue", "bool"),
    (r"u?int(32|64)", "bare-int"),
    (r"IntOrString", "int-or-string"),
    (r"Quantity", "quantity"),
    (r"any|RawMessage|Time|Duration", "any"),
]


def scalar(name: str, table: list[tuple[str, str]]) -> str | None:
    return next((kind for pattern, kind in table if re.fullmatch(pattern, name)), None)


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Each statement of a proto with what ends it: a semicolon or a brace."""
    code = re.sub(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', lambda found: found[1] or "", text, flags=re.DOTALL)
    for found in re.finditer(r'((?:"[^"\n]*"|\[[^\]]*\]|[^;{}])*)([;{}])', code):
        yield " ".join(found[1].split()), found[2]


def read_protos(texts: list[str]) -> Types:
    types: Types = {}
    for text in texts:
        scopes: list[tuple[str, str]] = []
        for statement, end in statements(text):
            word, _, name = statement.partition(" ")
            if word == "package":
                section = "values" if "message Values {" in text else SECTIONS.get(name, "mesh")
                prefix = (
                    section
                    if name == "istio.mesh.v1alpha1" or section != "mesh"
                    else f"mesh.{name.split('.')[1]}"
                )
                scopes = [("package", prefix)]
            elif end == "{":
                is_type = word in ("message", "enum")
                scopes.append((word, f"{scopes[-1][1]}.{name}" if is_type else scopes[-1][1]))
                if is_type:
                    types[scopes[-1][1]] = {}
            elif end == "}":
                scopes.pop()
            elif len(scopes) > 1 and word not in ("option", "reserved", ""):
                add_proto_field(types, *scopes[-1], statement)
    for owner, fields in types.items():
        for key, (kind, alias) in fields.items():
            if kind != "-":
                outer, inner, close = re.findall(r"^(\[\]|map<|)(.*?)(>?)$", kind)[0]
                fields[key] = (outer + resolve(types, owner, inner) + close, alias)
    return types


def add_proto_field(types: Types, scope: str, owner: str, statement: str) -> None:
    if scope == "enum":
        types[owner][statement.split("=")[0].strip()] = ("-", "")
    elif scope in ("message", "oneof"):
        pattern = r"(repeated |optional )?(?:map ?< ?\w+ ?, ?([\w.]+) ?> ?|([\w.]+) )(\w+) ?="
        label, mapped, kind, name = re.findall(pattern, statement)[0]
        kind = f"map<{mapped}>" if mapped else "[]" * (label == "repeated ") + kind
        camel = re.sub(r"_(.)", lambda found: found[1].upper(), name)
        json_name = next(iter(re.findall(r'json_name ?= ?"(.*?)"', statement)), camel)
        # The charts read `istio_cni` as the proto spells it.
        key, alias = (
            (name, json_name) if owner.startswith("values.") and "-" not in json_name else (json_name, name)
        )
        types[owner][key] = (kind, alias if alias != key else "")


def resolve(types: Types, scope: str, name: str) -> str:
    if kind := scalar(name, PROTO_SCALARS):
        return kind
    name = re.sub(
        r"^(istio\.)?(mesh\.v1alpha1\.|(networking\.|type\.)v1\w+\.)", lambda found: found[3] or "", name
    )
    for candidate in [scope.rsplit(".", depth)[0] for depth in range(scope.count(".") + 1)] + ["mesh"]:
        if f"{candidate}.{name}" in types:
            return f"{candidate}.{name}"
    # A message that the IstioOperator cannot reach may name one from a file that was not read.
    return f"unread.{name}"


def read_go(text: str, section: str) -> Types:
    types: Types = {}
    for name in re.findall(r"// \+enum\n(?://.*\n)*type (\w+) string", text):
        types[f"{section}.{name}"] = {
            value: ("-", "") for value in re.findall(rf'\w+ +{name} = "(.+?)"', text)
        }
    code = re.sub(r"^\s*//.*\n", "", text, flags=re.MULTILINE)
    aliases = dict(re.findall(r"^type (\w+) (?:= )?([\w.\[\]]+)$", code, flags=re.MULTILINE))
    structs = dict(re.findall(r"^type (\w+) struct \{\n(.*?)^\}", code, flags=re.MULTILINE | re.DOTALL))

    def kind_of(spelt: str) -> str:
        if spelt.startswith("[]"):
            return "[]" + kind_of(spelt[2:])
        if spelt.startswith("map["):
            return f"map<{kind_of(spelt.split(']', 1)[1])}>"
        name = spelt.lstrip("*").rsplit(".", 1)[-1]
        if kind := scalar(name, GO_SCALARS):
            return kind
        if name in structs or f"{section}.{name}" in types:
            return f"{section}.{name}"
        return kind_of(aliases[name]) if name in aliases else f"kube.{name}"

    def fields_of(name: str) -> dict[str, tuple[str, str]]:
        fields: dict[str, tuple[str, str]] = {}
        for line in structs.get(name, "").splitlines():
            words, key = line.split("`")[0].split(), next(iter(re.findall(r'json:"([\w-]*)', line)), "")
            if len(words) == 1 and not key:
                fields |= fields_of(words[0].rsplit(".", 1)[-1])
            elif key not in ("", "-"):
                fields[key] = (kind_of(words[-1]), "")
        return fields

    return types | {f"{section}.{name}": fields_of(name) for name in structs}
