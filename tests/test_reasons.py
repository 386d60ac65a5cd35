"""`iris.reasons` lists exactly the reasons that the source gives."""

import ast
import re
from pathlib import Path

from iris import reasons

ROOT = Path(__file__).parent.parent


def values(node):
    """The strings that an expression may come to."""
    if isinstance(node, ast.IfExp):
        return values(node.body) | values(node.orelse)
    if isinstance(node, ast.BoolOp):
        return set().union(*map(values, node.values))
    is_code = isinstance(node, ast.Constant) and re.fullmatch(r"[a-z_]+", str(node.value))
    return {node.value} if is_code else set()


def bindings(tree):
    """Each name with an expression that is assigned, passed or defaulted to it."""
    takers = dict.fromkeys(("Refusal", "NotYet", "OutcomeUnknown"), ("reason",))
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            takers[node.name] = [arg.arg for arg in node.args.args if arg.arg != "self"]
        elif isinstance(node, ast.ClassDef):
            takers[node.name] = [ast.unparse(field.target) for field in node.body if isinstance(field, ast.AnnAssign)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            yield from ((keyword.arg, keyword.value) for keyword in node.keywords)
            yield from zip(takers.get(ast.unparse(node.func).rpartition(".")[2], ()), node.args, strict=False)
        elif isinstance(node, ast.arguments):
            yield from zip((arg.arg for arg in node.kwonlyargs), node.kw_defaults, strict=True)
        elif isinstance(node, ast.Dict):
            yield from zip((getattr(key, "value", None) for key in node.keys), node.values, strict=True)
        elif isinstance(node, ast.Assign):
            names, given = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
            yield from zip(map(ast.unparse, names), given, strict=False)


def given_in(source):
    return {code for name, node in bindings(ast.parse(source)) if name == "reason" for code in values(node)}


def test_every_way_of_giving_a_reason_is_seen():
    source = """
def stop(message, reason): ...
stop("x", "a"); IrisError("x", reason="b" if x else "c"); NotYet(x or "d", "x"); {"reason": "e"}
reason, message = "f", "x"
"""
    assert given_in(source) == set("abcdef")


def test_reasons_are_those_that_python_and_the_page_give():
    given = set().union(*(given_in(file.read_bytes()) for file in (ROOT / "iris").rglob("*.py")))
    for script in (ROOT / "js" / "src").rglob("*.js"):
        given.update(re.findall(r'(?:refuse\(|problem: )"(\w+)"', script.read_text(encoding="utf-8")))
    given.update(re.findall(r'return \d, "(\w+)"', (ROOT / "iris/sentinel/rules.py").read_text(encoding="utf-8")))
    assert sorted(given - reasons.REASONS) == [], "add these to iris/reasons.py"
    assert sorted(reasons.REASONS - given) == [], "nothing gives these"


def test_no_reason_is_in_two_groups():
    assert sorted(" ".join(reasons.GROUPS.values()).split()) == sorted(reasons.REASONS)
