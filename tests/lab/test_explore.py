import shutil
import signal
import socket
import subprocess
import sys
from math import exp
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from hebbit.lab.explore import views

WAIT_MS = 180_000  # the first picture may have to compile the engine


@pytest.fixture
def address():
    command = [sys.executable, "-c", "from hebbit.lab.cli.main import main; main()", "explore", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            at = process.stdout.readline().split()[0]
            (server,) = psutil.Process(process.pid).children()
            assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
            yield at
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
        assert not server.is_running()


@pytest.fixture
def page():
    browser = shutil.which("chromium")  # or else Playwright's own
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=browser) as opened:
        page = opened.new_page()
        page.set_default_timeout(WAIT_MS)
        expect.set_options(timeout=WAIT_MS)
        yield page


def test_sliders_drive_the_model_and_the_downloads_follow_them(hebbit, address, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    # At 5 ms Decay is 9/16, and a cycle leaks 0.05. So n = (threshold - 0.05) / (9/16 - 0.05).
    expect(page.get_by_text("flips on pairing 8. By the formula, n = 7.71")).to_be_visible()
    expect(page.get_by_text("(all-to-all) and")).to_be_visible()
    before = page.get_by_role("img", name="alpha is").get_attribute("src")
    page.get_by_role("slider").nth(1).press("ArrowRight")
    expect(page.get_by_text("flips on pairing 9. By the formula, n = 8.68")).to_be_visible()
    expect(page.get_by_role("img", name="alpha is 0.2247")).not_to_have_attribute("src", before)

    for name in "binary.toml", "binary.v", "nearest.toml", "nearest.v":
        with page.expect_download() as download:
            page.get_by_text(name, exact=True).click()
        download.value.save_as(name)
    assert "threshold = 4.5" in Path("binary.toml").read_text()
    assert 'interaction = "nearest"' in Path("nearest.toml").read_text()
    for name in "binary", "nearest":
        assert hebbit(f"verilog synapse {name}.toml -o -").out == Path(f"{name}.v").read_text()
    assert [url for url in asked if not url.startswith((address, "data:", "blob:"))] == []


def test_the_two_interactions_give_their_closed_forms():
    synapse = views.Synapse({"rule": "triplet", "a2_plus": 0.01, "a3_plus": 0, "a2_minus": 0, "a3_minus": 0})
    pair = exp(-10 / 16.8)
    every = sum(pair * exp(-25 * gap / 16.8) * (5 - gap) for gap in range(5))
    caption = views.triplet_traces(synapse, 40, 10).caption
    assert f"{0.01 * every:+.4f} (all-to-all) and {0.05 * pair:+.4f} (nearest)" in caption


def test_a_port_in_use_is_refused(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "leave --port out" in refused("explore --port", taken.getsockname()[1])


def test_a_leak_past_the_threshold_is_explained():
    synapse = views.Synapse({"window_ms": 20, "threshold": 0.5, "leak_per_s": 0.5})
    assert "nothing adds up" in views.pairing_curve(synapse, 1).caption
