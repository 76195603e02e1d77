"""How many one-token faults in some source files do some tests notice?

    python tests/evidence/mutants.py reporter/protocol --tests tests/workflow/test_lock.py

Each fault is made in a temporary copy of the project. A survivor is either a gap in the tests or a
change that makes no difference, so each needs reading. This takes minutes, and CI does not run it.
"""

import argparse
import ast
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAIRS = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.BitAnd, ast.BitOr),
    (ast.And, ast.Or),
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
]
OPPOSITE = dict(PAIRS) | {second: first for first, second in PAIRS}
NEVER_RUN = ("annotation", "returns")


def variants(node):
    """Yield the expressions that differ from `node` in one operator or constant."""
    if type(getattr(node, "op", None)) in OPPOSITE:
        changed = copy.copy(node)
        changed.op = OPPOSITE[type(node.op)]()
        yield changed
    elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
        yield node.operand
    elif isinstance(node, ast.Compare):
        for place, op in enumerate(node.ops):
            ops = [*node.ops[:place], OPPOSITE[type(op)](), *node.ops[place + 1 :]]
            yield ast.Compare(node.left, ops, node.comparators)
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(node.value + 1)


def nodes(node):
    """Walk a tree, leaving out annotations and assertions."""
    yield node
    skipped = [getattr(node, name, None) for name in NEVER_RUN]
    for child in ast.iter_child_nodes(node):
        if child not in skipped and not isinstance(child, ast.Assert):
            yield from nodes(child)


def mutated(source, node, variant):
    lines = source.splitlines(keepends=True)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
    text = ast.unparse(variant)
    text = f"({text})" if isinstance(variant, ast.expr) else text
    return source[:start] + text.encode() + source[end:]


def fate(project, tests, seconds=None):
    command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *tests]
    settings = os.environ | {"PYTHONPATH": str(project)}
    try:
        done = subprocess.run(
            command, cwd=project, env=settings, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:  # an endless loop, or only a busy machine
        return "TIMED OUT"
    return "caught" if done.returncode else "SURVIVED"


def copy_project(project):
    for name in ("reporter", "templates", "specs", "tests", "docs"):
        shutil.copytree(ROOT / name, project / name)
    for name in ("templates", "specs"):  # where an installed package has them
        shutil.copytree(ROOT / name, project / "reporter" / name)
    shutil.copy(ROOT / "pyproject.toml", project)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+", help="files or folders, from the project's root")
    parser.add_argument("--tests", nargs="+", required=True, help="the quickest first")
    parser.add_argument("--sample", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="run these numbers of the sample alone")
    asked = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        copy_project(project := Path(folder))
        places = [project / source for source in asked.sources]
        files = [file for p in places for file in ([p] if p.is_file() else sorted(p.rglob("*.py")))]
        every = [
            (file, node, variant)
            for file in files
            for node in nodes(ast.parse(file.read_bytes()))
            for variant in variants(node)
        ]
        sample = random.Random(asked.seed).sample(every, min(asked.sample, len(every)))
        chosen = {n: each for n, each in enumerate(sample, 1) if n in (asked.only or [n])}
        start = time.monotonic()
        if fate(project, asked.tests) != "SURVIVED":
            sys.exit("The tests fail without any fault.")
        patience, caught = 3 * (time.monotonic() - start) + 10, 0
        for number, (file, node, variant) in chosen.items():
            source = file.read_bytes()
            file.write_bytes(mutated(source, node, variant))
            outcome = fate(project, asked.tests, patience)
            file.write_bytes(source)
            caught += outcome == "caught"
            place = f"{number:3} {file.relative_to(project)}:{node.lineno}"
            change = f"{ast.unparse(node)}  ->  {ast.unparse(variant)}"
            print(f"{outcome:9}", place, change, flush=True)
    print(
        f"Caught {caught} of {len(chosen)} ({caught / len(chosen):.0%}), drawn from {len(every)}."
    )


if __name__ == "__main__":
    main()
