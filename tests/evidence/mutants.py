"""How many one-token faults in some source files do some tests notice?

    python tests/evidence/mutants.py reporter/protocol --tests tests/workflow/test_lock.py

Each fault is made in a temporary copy of the project, and meets the tests that run its line, the
quickest first. A survivor is a gap in the tests or a change that makes no difference, so each needs
reading. This takes minutes and needs `fork`, and CI does not run it.
"""

import argparse
import ast
import copy
import importlib.util
import json
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path

import pytest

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
SLOW_TO_IMPORT = ("pandas", "pyarrow.compute", "pydantic.main", "scipy.stats", "jinja2", "typer")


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


class Tracer:
    """A pytest plugin that records each test's CPU time, and the lines that it runs in `files`."""

    def __init__(self, files, record):
        self.files, self.record = set(map(str, files)), record
        self.seconds, self.lines = Counter(), defaultdict(set)
        self.running, self.fixtures = "", {}

    def trace(self, frame, *_):
        if (file := frame.f_code.co_filename) not in self.files:
            return None
        self.lines[self.running].add((file, frame.f_lineno))
        return self.trace

    def pytest_sessionstart(self):
        sys.settrace(self.trace)

    def measure(self, name):
        outer, self.running, start = self.running, name, time.process_time()
        try:
            return (yield)
        finally:
            self.running = outer
            self.seconds[name] += time.process_time() - start

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        return (yield from self.measure(fixturedef.argname))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        test = item.nodeid.partition("[")[0]  # its cases go together, since they may share a cache
        self.fixtures[test] = item.fixturenames
        return (yield from self.measure(test))

    def pytest_sessionfinish(self):
        sys.settrace(None)
        tests = [
            (self.seconds[test], test, list(self.lines[test].union(*(self.lines[f] for f in used))))
            for test, used in self.fixtures.items()
        ]
        self.record.write_text(json.dumps(sorted(tests)))


def tests_that_run(file, node, traced, seconds):
    """List the quickest tests of a line, up to `seconds` in all, or else those of its file."""
    span = range(node.lineno, node.end_lineno + 1)
    of_file = [(cost, test, [n for f, n in own if f == str(file)]) for cost, test, own in traced]
    found = [(cost, test) for cost, test, own in of_file if any(n in span for n in own)]
    found = found or [(cost, test) for cost, test, own in of_file if own]
    spent = accumulate((cost for cost, _ in found), initial=0)
    return [test for (_, test), before in zip(found, spent, strict=False) if before < seconds]


def run_tests(project, tests, seconds, plugins):
    os.chdir(project)
    sys.path.insert(0, str(project))
    sys.dont_write_bytecode = False
    os.environ.update(PYTHONPATH=str(project), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, resource.RLIM_INFINITY))
    sys.stdout = (project / "log").open("w")
    sys.exit(int(pytest.main(["-xq", "--tb=no", "-p", "no:cacheprovider", *tests], plugins)))


def fate(project, tests, seconds=resource.RLIM_INFINITY, plugins=()):
    """Run tests in a fork. The limit is on CPU time, so that a busy machine times nothing out."""
    run = get_context("fork").Process(target=run_tests, args=(project, tests, seconds, plugins))
    run.start()
    run.join()
    if run.exitcode == -signal.SIGXCPU:
        return "TIMED OUT"
    return "caught" if run.exitcode else "SURVIVED"


def rewrite(file, source):
    file.write_bytes(source)
    Path(importlib.util.cache_from_source(file)).unlink(missing_ok=True)


def copy_project(project):
    for name in ("reporter", "templates", "specs", "tests", "docs"):
        shutil.copytree(ROOT / name, project / name)
    for name in ("templates", "specs"):  # where an installed package has them
        shutil.copytree(ROOT / name, project / "reporter" / name)
    shutil.copy(ROOT / "pyproject.toml", project)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+", help="files or folders, from the project's root")
    parser.add_argument("--tests", nargs="+", required=True)
    parser.add_argument("--seconds", type=int, default=15, help="of tests for each fault")
    parser.add_argument("--sample", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="+", help="run these numbers of the sample alone")
    asked = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in SLOW_TO_IMPORT:
        importlib.import_module(name)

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
        tracer = Tracer(files, project / "traced.json")
        if fate(project, asked.tests, plugins=[tracer]) != "SURVIVED":
            sys.exit(f"The tests fail without any fault.\n{(project / 'log').read_text()}")
        traced, caught = json.loads(tracer.record.read_text()), 0
        for number, (file, node, variant) in chosen.items():
            source, tests = file.read_bytes(), tests_that_run(file, node, traced, asked.seconds)
            rewrite(file, mutated(source, node, variant))
            outcome = fate(project, tests, 3 * asked.seconds + 30) if tests else "NOT RUN"
            rewrite(file, source)
            caught += outcome == "caught"
            place = f"{number:3} {file.relative_to(project)}:{node.lineno}"
            change = f"{ast.unparse(node)}  ->  {ast.unparse(variant)}"
            print(f"{outcome:9}", place, change, flush=True)
    print(
        f"Caught {caught} of {len(chosen)} ({caught / len(chosen):.0%}), drawn from {len(every)}."
    )


if __name__ == "__main__":
    main()
