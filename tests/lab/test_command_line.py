import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("sw_model", "hdl", "emulator", "lab")


def test_help_imports_nothing_heavy():
    code = "import sys; from hebbit.lab.cli.main import run; run(['--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pairing" in words
    assert not {"numpy", "numba", "amaranth", "cocotb", "matplotlib", "scipy"} & set(words)


def test_doctor_finds_both_simulators(hebbit):
    tools = hebbit("doctor --install --sim all --json").json
    assert all(Path(tools[name]["path"]).exists() for name in ("icarus", "verilator", "libpython"))


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent.relative_to(ROOT) for top in FOLDERS for path in (ROOT / top).rglob("*.py")}
    assert sorted(listed) == sorted(".".join(["hebbit", *folder.parts]) for folder in folders)
