"""The examples in the docs run, in order, in an empty folder with a copy of `examples/`.

A `console` block is commands and some lines of their output. A `pycon` block is a doctest. A block with a file
name after its language is saved under that name.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def squeezed(text):
    return re.sub(r" +", " ", text)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"console", "pycon"} & {block[0] for block in blocks(page)}],
    ids=lambda page: page.name,
)
def test_examples(page, hebbit):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for language, name, text in blocks(page):
        if name:
            Path(name).write_text(text)
        elif language == "pycon":
            test, report = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
            names = test.globs
        elif language == "console":
            for example in text.removeprefix("$ hebbit ").split("\n$ hebbit "):
                command, *lines = example.splitlines()
                done = hebbit("", *shlex.split(command, comments=True))
                assert done.status == int((re.findall(r"# status (\d)", command) or [0])[0]), done
                for part in (part for line in lines for part in line.split("...")):
                    assert squeezed(part.strip()) in squeezed(done.out + done.err), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_test_plan_names_real_tests():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "test-plan.md").read_text()))
    real = {name for path in (ROOT / "tests").rglob("*.py") for name in re.findall(r"def (test_\w+)", path.read_text())}
    assert len(named) > 20
    assert named <= real
