"""The examples in the docs run, in order, in an empty folder with a copy of `examples/`.

A `console` block is commands and some lines of their output. A `pycon` block is a doctest. A block with a file
name after its language is saved under that name.
"""

import doctest
import pkgutil
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from hebbit.emulator.cosim.simulators import get_simulator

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
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], file


def test_the_test_plan_names_real_tests():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "test-plan.md").read_text()))
    real = {name for path in (ROOT / "tests").rglob("*.py") for name in re.findall(r"def (test_\w+)", path.read_text())}
    assert len(named) > 20
    assert named <= real


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_names(page):
    for name in re.findall(r"`(hebbit(?:\.\w+){2,})", page.read_text()):
        assert pkgutil.resolve_name(name)


def saved_blocks(name):
    for _, file, text in blocks(ROOT / "docs" / name):
        if file:
            Path(file).write_text(text)


def test_the_worksheet_can_be_solved(hebbit):
    saved_blocks("worksheet.md")
    ltd = """
        reg [3:0] ltd_left;
        reg [7:0] ltd_level;
        wire [3:0] ltd_now = ltd_left - (ltd_left != 0);
        wire [7:0] ltd_sum = ltd_level - (ltd_level != 0) + (pre ? ltd_now * ltd_now : 0);
        always @(posedge clk)
            if (rst) {ltd_left, ltd_level} <= 0;
            else if (tick) begin
                ltd_left <= post ? 8 : ltd_now;
                ltd_level <= ltd_sum >= 128 ? 0 : ltd_sum;
            end
    """
    text = Path("mine.v").read_text().replace("    always", f"{ltd}always")
    Path("mine.v").write_text(text.replace("state <= 1;", "state <= 1; else if (ltd_sum >= 128) state <= 0;"))
    assert hebbit("verify lab.toml --dut mine.v").status == 0


def test_the_verilog_project_learns(hebbit):
    saved_blocks("hardware.md")
    hebbit("verilog synapse --threshold 2 --module fast_synapse -o fast_synapse.v")
    # Pairs within a tick add 1 each, less a little leak, so the third reaches 2.
    Path("bench.v").write_text("""
        module bench;
            reg clk = 0, rst = 1, spike = 0;
            top top (clk, rst, spike, spike, connected);
            always #1 clk = ~clk;
            initial begin
                #4 rst = 0;
                repeat (3) begin spike = 1; #2 spike = 0; #20000 $write(connected); end
                $finish;
            end
        endmodule
    """)
    environment = get_simulator("icarus").environment()
    subprocess.run(["iverilog", "bench.v", "top.v", "fast_synapse.v"], env=environment, check=True)
    assert subprocess.check_output(["vvp", "a.out"], env=environment).startswith(b"001")
