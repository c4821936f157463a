"""What counts as a symbol in each language, as ast-grep rules. A new language is one entry in each table."""

from typing import NamedTuple

from cmem.model import Json


class Shape(NamedTuple):
    kind: str  # our word for it
    rule: Json
    name: str = "name"  # the field that holds its name


def _any(kinds: str) -> Json:
    return {"any": [{"kind": kind} for kind in kinds.split()]}


def _shape(kind: str, nodes: str, name: str = "name", **conditions: Json) -> Shape:
    return Shape(kind, _any(nodes) | conditions, name)


def _field(name: str, kinds: str) -> Json:
    return {"field": name, **_any(kinds)}


_FUNCTION = "arrow_function function_expression generator_function"
_TOP = {"inside": _any("program export_statement")}
_SCRIPT = (
    _shape("class", "class_declaration"),
    _shape("function", "function_declaration generator_function_declaration"),
    _shape("method", "method_definition"),
    _shape("function", "variable_declarator", has=_field("value", _FUNCTION)),
    _shape("class", "variable_declarator", has=_field("value", "class")),
    _shape("variable", "variable_declarator", inside=_any("lexical_declaration variable_declaration") | _TOP),
    _shape("method", "pair", "key", has=_field("value", _FUNCTION)),
    _shape("function", "assignment_expression", "left", has=_field("right", f"{_FUNCTION} class")),
    _shape("function", _FUNCTION, inside=_any("export_statement")),
    _shape("class", "class", inside=_any("export_statement")),
    _shape("test", "call_expression", "arguments", has={"field": "function", "regex": r"^(describe|it|test)$"}),
)
_TYPED = (
    *_SCRIPT,
    _shape("class", "abstract_class_declaration"),
    _shape("interface", "interface_declaration"),
    _shape("type", "type_alias_declaration"),
    _shape("enum", "enum_declaration"),
    _shape("module", "internal_module module"),
    _shape("function", "function_signature"),
    _shape("method", "method_signature abstract_method_signature"),
    _shape("method", "public_field_definition", has=_field("value", _FUNCTION)),
)
_HAS_BODY = {"field": "body", "regex": "^"}
_C_TOP = "translation_unit preproc_if preproc_ifdef preproc_else preproc_elif declaration_list"
_C = (
    _shape("function", "function_definition", "declarator"),
    _shape("type", "type_definition", "declarator"),
    _shape("struct", "struct_specifier union_specifier", has=_HAS_BODY),
    _shape("enum", "enum_specifier", has=_HAS_BODY),
    _shape("declaration", "declaration", "declarator", inside=_any(_C_TOP)),
    _shape("macro", "preproc_function_def"),
    _shape("constant", "preproc_def", has=_field("value", "preproc_arg")),
)

SHAPES: dict[str, tuple[Shape, ...]] = {
    "python": (
        _shape("class", "class_definition"),
        _shape("function", "function_definition"),
        _shape("type", "type_alias_statement", "left"),
        _shape(
            "variable",
            "assignment",
            "left",
            has=_field("left", "identifier"),
            inside={"kind": "expression_statement", "inside": {"kind": "module"}},
        ),
    ),
    "javascript": (*_SCRIPT, _shape("method", "field_definition", "property", has=_field("value", _FUNCTION))),
    "typescript": _TYPED,
    "tsx": _TYPED,
    "go": (
        _shape("function", "function_declaration"),
        _shape("method", "method_declaration method_elem"),
        _shape("type", "type_spec type_alias"),
        _shape("constant", "const_spec"),
        _shape("variable", "var_spec"),
    ),
    "rust": (
        _shape("function", "function_item function_signature_item"),
        _shape("struct", "struct_item union_item"),
        _shape("enum", "enum_item"),
        _shape("trait", "trait_item"),
        _shape("impl", "impl_item", "type"),
        _shape("module", "mod_item"),
        _shape("type", "type_item"),
        _shape("constant", "const_item static_item"),
        _shape("macro", "macro_definition"),
    ),
    "java": (
        _shape("class", "class_declaration record_declaration"),
        _shape("interface", "interface_declaration annotation_type_declaration"),
        _shape("enum", "enum_declaration"),
        _shape("method", "method_declaration constructor_declaration annotation_type_element_declaration"),
        _shape("variable", "field_declaration constant_declaration", "declarator"),
    ),
    "c": _C,
    "cpp": (
        *_C,
        _shape("class", "class_specifier", has=_HAS_BODY),
        _shape("module", "namespace_definition"),
        _shape("method", "field_declaration", "declarator", has=_field("declarator", "function_declarator")),
    ),
    "csharp": (
        _shape("class", "class_declaration record_declaration struct_declaration"),
        _shape("interface", "interface_declaration"),
        _shape("enum", "enum_declaration"),
        _shape("module", "namespace_declaration"),
        _shape("method", "method_declaration constructor_declaration"),
        _shape("variable", "property_declaration"),
    ),
    "ruby": (_shape("class", "class"), _shape("module", "module"), _shape("function", "method singleton_method")),
    "bash": (_shape("function", "function_definition"),),
}

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c .h",
    "cpp": ".cc .cpp .cxx .hh .hpp .hxx",
    "csharp": ".cs",
    "ruby": ".rb",
    "bash": ".sh .bash",
}
BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
BY_INTERPRETER = {"python": "python", "node": "javascript", "ruby": "ruby", "bash": "bash", "sh": "bash"}
