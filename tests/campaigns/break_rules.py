"""Breaks each safety rule in a scratch copy of the tree, one at a time, and expects a test to fail.

Usage: python tests/campaigns/break_rules.py [WORD...], where the words pick rules by their text.
The faults are in safety_faults.toml. The exit status is 1 unless every one of them was caught.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import cache_from_source
from pathlib import Path

import msgspec
import pytest

ROOT = Path(__file__).parents[2]
COPIED = ("edge", "firmware_scripts", "tests")
LIBRARIES = ["pytest", "hypothesis.strategies", "cv2", "click", "gpiozero", "av", "soxr", "unittest.mock"]
"""These are imported once, since that takes longer than most of the tests."""


class Fault(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With `old` replaced by `new` in `file`, `rule` is broken and `test` must fail."""

    rule: str
    file: str
    old: str
    new: str
    test: str

    def stale(self, root: Path = ROOT) -> str | None:
        """Why this no longer fits the code, if it does not."""
        module, _, name = self.test.partition("::")
        for file, text in ((self.file, self.old), (f"tests/{module}", f"def {name.partition('[')[0]}(")):
            count = (root / file).read_text().count(text) if (root / file).exists() else 0
            if count != 1:
                return f"{self.rule}: {file} must hold {text!r} once, not {count} times. Update the fault"
        return None


def faults() -> list[Fault]:
    text = Path(__file__).with_name("safety_faults.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, list[Fault]])["fault"]


class Outcomes:
    """A pytest plug-in. An error in an import or a fixture is not a test that failed."""

    def __init__(self, tests: set[str]) -> None:
        self.words = dict.fromkeys(tests, "did not run")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        case = report.nodeid.removeprefix("tests/")
        for test in {case, case.partition("[")[0]} & set(self.words):
            if (report.when == "call" or report.skipped) and self.words[test] != "failed":
                self.words[test] = report.outcome


def run_tests(root: Path, tests: set[str], *options: str) -> dict[str, str]:
    os.chdir(root)
    sys.path.insert(0, str(root / "edge"))
    os.environ |= {"PYTHONPATH": str(root / "edge"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with Path(os.devnull).open("w") as quiet:
        os.dup2(quiet.fileno(), sys.stdout.fileno())
    options += ("--tb=no", "-p", "pytest_timeout", "-p", "no:cacheprovider", f"--basetemp={root}/tmp")
    pytest.main([*options, *(f"tests/{test}" for test in sorted(tests))], [outcomes := Outcomes(tests)])
    return outcomes.words


@contextmanager
def applied(fault: Fault, root: Path) -> Iterator[None]:
    """Python trusts its cache for a file of the same size and second, so that goes too."""
    path = root / fault.file
    cache, sound = Path(cache_from_source(path)), path.read_text()
    try:
        path.write_text(sound.replace(fault.old, fault.new))
        cache.unlink(missing_ok=True)
        yield
    finally:
        path.write_text(sound)
        cache.unlink(missing_ok=True)


def campaign(chosen: list[Fault], root: Path) -> Iterator[tuple[Fault, str | None]]:
    """Gives each fault, and what is wrong unless its test passes without it and fails with it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        tests = {fault.test for fault in chosen if not fault.stale(root)}
        sound = fresh.submit(run_tests, root, tests).result() if tests else {}
        for fault in chosen:
            if stale := fault.stale(root):
                yield fault, stale
            elif sound[fault.test] != "passed":
                yield fault, f"without the fault, {fault.test} {sound[fault.test]}"
            else:
                with applied(fault, root):
                    word = fresh.submit(run_tests, root, {fault.test}, "-x").result()[fault.test]
                yield fault, None if word == "failed" else f"with the fault, {fault.test} {word}"


def main(words: list[str]) -> int:
    chosen = [fault for fault in faults() if not words or any(word in fault.rule for word in words)]
    caught = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in COPIED:
            shutil.copytree(ROOT / name, Path(folder, name))
        shutil.copy(ROOT / "pyproject.toml", folder)
        for fault, problem in campaign(chosen, Path(folder)):
            print(f"MISSED  {fault.rule}: {problem}" if problem else f"caught  {fault.rule}", flush=True)
            caught += not problem
    print(f"{caught} of {len(chosen)} faults were caught")
    return 0 if 0 < caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
