"""An expression of `derive`, from its text to a tree that holds only what is allowed.

Python's parser supplies the grammar, but never sees the user's text: each name, number and text
reaches it as a placeholder. So a column may be called `class`, and nothing is ever run.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from reporter.errors import suggestion
from reporter.spec.base import MISSING_LEVEL, fold

MAX_CHARACTERS, MAX_OPERATORS, MAX_DEPTH = 20_000, 500, 50

# What a part gives. A column of the file is `either`, until its use or its content decides.
Kind = Literal["number", "text", "either"]
Literals = tuple[float | str, ...]

_SIGNS = {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"}
_SIGNS |= {"≤": "<=", "≥": ">=", "≠": "!="}
_LETTER = rf"[^\x00-\x7f\s{''.join(_SIGNS)}]|[A-Za-z_]"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    r"""|(?P<text>'[^']*'|"[^"]*")|(?P<column>`[^`]+`)"""
    rf"|(?P<word>(?:{_LETTER})(?:{_LETTER}|[0-9])*)"
    rf"|(?P<sign>\*\*|[=!<>]=|[-+*/<>()\[\],{''.join(_SIGNS)}])|(?P<other>\S)"
)
_KEYWORDS = ("and", "or", "not", "in")
_FLAGS = {"true": 1.0, "false": 0.0}
_OF_ONE = ("exp", "log", "log10", "sqrt", "abs", "expit", "logit")
_FORMS = {name: f"{name}(x)" for name in _OF_ONE} | {
    "min": "min(a, b)",
    "max": "max(a, b)",
    "where": "where(condition, a, b)",
    "bands": "bands(x, [edges], [values])",
    "lookup": "lookup(x, [keys], [values])",
}
_ELSEWHERE = {"ln": "log", "if": "where", "ifelse": "where", "cut": "bands", "plogis": "expit"}
_ADVICE = {
    "=": "Compare with ==",
    "&": "Write 'and'",
    "|": "Write 'or'",
    "!": "Write 'not'",
    "%": "Write a share, such as 0.05",
    **dict.fromkeys("²³", "Write a power with ^"),
    **dict.fromkeys("‘’“”", "Use straight quotes"),
    **dict.fromkeys("'\"`", "Close it"),
}
_OPERATORS: dict[type[ast.AST], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_OPERATORS |= {ast.Pow: "^", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<="}
_OPERATORS |= {ast.Gt: ">", ast.GtE: ">=", ast.In: "in", ast.NotIn: "not in"}


class Mistake(ValueError):
    """A fault in an expression, `at` a character that is counted from 0."""

    def __init__(self, message: str, at: int) -> None:
        super().__init__(message)
        self.at = at


class Node(NamedTuple):
    """A function of its `parts`; or constant, column, arithmetic, compare, in, and, or, not.

    `given` is a constant's value, a column's name, the signs between the parts, or the lists.
    """

    does: str
    kind: Kind
    at: int
    parts: tuple["Node", ...] = ()
    given: Any = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def columns(self) -> Iterator["Node"]:
        return (node for node in self.walk() if node.does == "column")

    def texts(self) -> Iterator[tuple[str, str]]:
        """Yield each column that is matched to a text, with that text."""
        for node in self.walk():
            if node.does in ("in", "lookup") and node.parts[0].does == "column":
                keys = node.given if node.does == "in" else node.given[0]
                yield from ((node.parts[0].given, key) for key in keys if isinstance(key, str))


class _Token(NamedTuple):
    group: str
    text: str
    at: int


def parse(text: str, derived: Mapping[str, Kind]) -> Node:
    """Parse an expression, given the kinds of the columns derived so far, by their folded names."""
    if len(text) > MAX_CHARACTERS:
        raise Mistake(f"an expression has at most {MAX_CHARACTERS:,} characters", MAX_CHARACTERS)
    tokens = _tokens(text)
    # One token to a line, so that a line's number tells which token it is.
    source = "\n".join(["(", *map(_in_python, tokens), ")"])
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError as error:
        token = tokens[min(max((error.lineno or 0) - 2, 0), len(tokens) - 1)]
        raise Mistake("a value or a sign is missing or out of place", token.at) from None
    except (RecursionError, MemoryError):  # how the parser says that it is nested too deeply
        raise _too_deep(0) from None
    return _Builder(tokens, derived).node(tree.body, 0)


def is_no_value(key: float | str) -> bool:
    return isinstance(key, str) and fold(key) in ("", MISSING_LEVEL)


def _too_deep(at: int) -> Mistake:
    return Mistake(f"this is nested more than {MAX_DEPTH} deep. Derive a part of it first", at)


def _tokens(text: str) -> list[_Token]:
    tokens = [_token(found) for found in _TOKEN.finditer(text)]
    if not tokens:
        raise Mistake("the expression is empty", 0)
    for before, token in pairwise(tokens):
        ends_value = before.group != "sign" or before.text in ")]"
        is_call = before.group == "word" and token.text == "("
        if ends_value and not is_call and (token.group != "sign" or token.text in "(["):
            advice = "Write * to multiply, 'and' in lower case, and a name with spaces in backticks"
            raise Mistake(f"a sign is missing. {advice}", token.at)
    opened: list[_Token] = []
    operators = 0
    for token in (each for each in tokens if each.group == "sign"):
        if token.text in "([":
            opened.append(token)
        elif token.text in ")]":
            if not opened or opened.pop().text + token.text not in ("()", "[]"):
                raise Mistake("this bracket closes nothing", token.at)
        elif token.text != "," and not (opened and opened[-1].text == "[" and token.text == "-"):
            operators += 1
        if len(opened) > MAX_DEPTH:
            raise _too_deep(token.at)
        if operators > MAX_OPERATORS:
            limit = f"an expression has at most {MAX_OPERATORS} signs"
            raise Mistake(f"{limit}. Derive a part of it first", token.at)
    if opened:
        advice = "Inside YAML's braces, an expression with a comma needs quotes around it"
        raise Mistake(f"this bracket is never closed. {advice}", opened[-1].at)
    if (last := tokens[-1]).group == "sign" and last.text not in ")]":
        raise Mistake("a value must follow this", last.at)
    return tokens


def _token(found: re.Match[str]) -> _Token:
    group, text, at = str(found.lastgroup), found[0], found.start()
    if group == "word" and not text.isidentifier():
        place = next(n for n, each in enumerate(text) if not ("_"[:n] + each).isidentifier())
        group, text, at = "other", text[place], at + place
    if group == "other":
        advice = _ADVICE.get(text, "If it is part of a column's name, put that in backticks")
        raise Mistake(f"{text!r} cannot stand here. {advice}", at)
    if group == "sign" or (group == "word" and text in _KEYWORDS):
        return _Token("sign", _SIGNS.get(text, text), at)
    return _Token(group, text, at)


def _in_python(token: _Token) -> str:
    return token.text if token.group == "sign" else "x"


def _as(node: Node, kind: Kind) -> Node:
    """Settle what a part must give."""
    if kind in (node.kind, "either"):
        return node
    if node.kind != "either":
        have, need = ("text", "a number") if kind == "number" else ("a number", "text")
        raise Mistake(f"this is {have}, where {need} is needed", node.at)
    branches = tuple(_as(part, kind) for part in node.parts[1:])
    return node._replace(kind=kind, parts=node.parts[:1] + branches)


def _alike(*nodes: Node) -> tuple[Node, ...]:
    kind: Kind = next((node.kind for node in nodes if node.kind != "either"), "either")
    return tuple(_as(node, kind) for node in nodes)


def _kind_of(literals: Literals) -> Kind:
    given = [each for each in literals if not is_no_value(each)]
    if any(isinstance(each, str) for each in given):
        return "text"
    return "number" if given else "either"


def _uniform(literals: Literals) -> Literals:
    """In a list such as [1, 2, '2a'], the numbers are texts too."""
    if _kind_of(literals) != "text":
        return literals
    return tuple(each if isinstance(each, str) else f"{each:.15g}" for each in literals)


class _Builder:
    def __init__(self, tokens: list[_Token], derived: Mapping[str, Kind]) -> None:
        self.tokens, self.derived = tokens, derived

    def _token(self, tree: ast.expr) -> _Token:
        return self.tokens[max(tree.lineno - 2, 0)]

    def node(self, tree: ast.expr, depth: int) -> Node:
        at = self._token(tree).at
        if depth > MAX_DEPTH:
            raise _too_deep(at)
        match tree:
            case ast.Name():
                return self._value(self._token(tree))
            case ast.UnaryOp(op=ast.Not()):
                return Node("not", "number", at, self._numbers([tree.operand], depth))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                (part,) = self._numbers([tree.operand], depth)
                sign = Node(
                    "constant", "number", at, (), -1.0 if type(tree.op) is ast.USub else 1.0
                )
                if part.does == "constant":
                    return sign._replace(given=sign.given * part.given)
                return Node("arithmetic", "number", at, (sign, part), ("*",))
            case ast.BinOp():
                return self._arithmetic(tree, at, depth)
            case ast.BoolOp():
                does = "and" if isinstance(tree.op, ast.And) else "or"
                return Node(does, "number", at, self._numbers(tree.values, depth))
            case ast.Compare():
                return self._comparison(tree, at, depth)
            case ast.Call(keywords=[]):
                return self._call(tree, at, depth)
            case ast.Tuple(elts=[_, *_]):
                comma = next(
                    t for t in self.tokens[(tree.elts[0].end_lineno or 2) - 1 :] if t.text == ","
                )
                raise Mistake("a comma is out of place. Write decimals with a point", comma.at)
            case ast.List():
                raise Mistake("a list stands only after 'in', or in bands or lookup", at)
        raise Mistake("a value or a sign is missing or out of place", at)

    def _numbers(self, trees: list[ast.expr], depth: int) -> tuple[Node, ...]:
        return tuple(_as(self.node(tree, depth + 1), "number") for tree in trees)

    def _value(self, token: _Token) -> Node:
        group, text, at = token
        if group == "number":
            if math.isinf(number := float(text.replace("−", "-"))):
                raise Mistake("this number is too large", at)
            return Node("constant", "number", at, (), number)
        if group == "text":
            return Node("constant", "text", at, (), " ".join(text[1:-1].split()))
        if text.lower() in _FLAGS:
            return Node("constant", "number", at, (), _FLAGS[text.lower()])
        if not (name := " ".join(text.strip("`").split())):
            raise Mistake("a column's name is missing", at)
        return Node("column", self.derived.get(fold(name), "either"), at, (), name)

    def _arithmetic(self, tree: ast.expr, at: int, depth: int) -> Node:
        """Lay out a + b + c side by side, so that a long sum is not a deep one."""
        operands, signs = [], []
        while isinstance(tree, ast.BinOp):
            operands.append(tree.right)
            signs.append(_OPERATORS[type(tree.op)])
            tree = tree.left
        parts = self._numbers([tree, *reversed(operands)], depth)
        return Node("arithmetic", "number", at, parts, tuple(reversed(signs)))

    def _comparison(self, tree: ast.Compare, at: int, depth: int) -> Node:
        signs = tuple(_OPERATORS[type(op)] for op in tree.ops)
        if signs in (("in",), ("not in",)):
            found = self._among(self.node(tree.left, depth + 1), self._list(tree.comparators[0]))
        elif signs in (("==",), ("!=",)):
            sides = [self.node(each, depth + 1) for each in (tree.left, *tree.comparators)]
            other, last = sorted(sides, key=lambda side: side.does == "constant")
            if (last.does, last.kind) == ("constant", "text"):
                found = self._among(other, (last.given,))
            else:
                found = Node("compare", "number", at, _alike(*sides), ("==",))
        elif not {"in", "not in"}.isdisjoint(signs):
            raise Mistake("'in' cannot be chained to a comparison. Join them with 'and'", at)
        else:
            parts = self._numbers([tree.left, *tree.comparators], depth)
            return Node("compare", "number", at, parts, signs)
        return Node("not", "number", at, (found,)) if signs[0] in ("!=", "not in") else found

    def _among(self, subject: Node, keys: Literals) -> Node:
        if any(map(is_no_value, keys)) and subject.does != "column":
            raise Mistake(f"only a column can be tested for '{MISSING_LEVEL}'", subject.at)
        return Node("in", "number", subject.at, (_as(subject, _kind_of(keys)),), _uniform(keys))

    def _list(self, tree: ast.expr) -> Literals:
        if not (isinstance(tree, ast.List) and tree.elts):
            raise Mistake("give a list in square brackets, as in [1, 2]", self._token(tree).at)
        items = [
            self.node(each, MAX_DEPTH - 2) if isinstance(each, ast.Name | ast.UnaryOp) else None
            for each in tree.elts
        ]
        for item, each in zip(items, tree.elts, strict=True):
            if not item or item.does != "constant":
                raise Mistake(
                    "a list holds only numbers, and texts in quotes", self._token(each).at
                )
        return tuple(item.given for item in items if item)

    def _call(self, tree: ast.Call, at: int, depth: int) -> Node:
        written = self._token(tree).text
        if (name := written.lower()) not in _FORMS:
            advice = suggestion(_ELSEWHERE.get(name, name), _FORMS)
            raise Mistake(f"there is no function '{written}'. {advice}", at)
        count, wanted = len(tree.args), _FORMS[name].count(",") + 1
        if count != wanted and not (name in ("min", "max") and count > wanted):
            raise Mistake(f"write this as {_FORMS[name]}", at)
        if name == "where":
            branches = _alike(*(self.node(each, depth + 1) for each in tree.args[1:]))
            return Node(name, branches[0].kind, at, self._numbers(tree.args[:1], depth) + branches)
        if name in ("bands", "lookup"):
            return self._table(name, tree.args, at, depth)
        return Node(name, "number", at, self._numbers(tree.args, depth))

    def _table(self, name: str, arguments: list[ast.expr], at: int, depth: int) -> Node:
        subject, (keys, values) = self.node(arguments[0], depth + 1), map(self._list, arguments[1:])
        at_keys, at_values = (self._token(each).at for each in arguments[1:])
        if name == "bands":
            edges = [key for key in keys if isinstance(key, float)]
            if len(edges) < len(keys) or any(low >= high for low, high in pairwise(edges)):
                raise Mistake("the edges must be numbers, each above the one before", at_keys)
            subject, needed = _as(subject, "number"), len(keys) + 1
        else:
            found = self._among(subject, keys)
            (subject,), keys, needed = found.parts, found.given, len(keys)
            if len({fold(str(key)) or MISSING_LEVEL for key in keys}) < needed:
                raise Mistake("a key is listed twice", at_keys)
        if len(values) != needed:
            raise Mistake(f"this list needs {needed} values, and has {len(values)}", at_values)
        if any(map(is_no_value, values)):
            raise Mistake("every value must be a number or a text", at_values)
        return Node(name, _kind_of(values), at, (subject,), (keys, _uniform(values)))
