"""The page's sliders, pictures and buttons."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

import marimo as mo

from ...sw_model.errors import HebbitError
from .views import Synapse, View


def slider(label: str, start: float, stop: float, step: float, value: float) -> Any:
    return mo.ui.slider(start, stop, step, value, debounce=True, label=label, show_value=True, full_width=True)


def panel(title: str, controls: list[Any]) -> Any:
    row = mo.hstack(controls, widths="equal", gap=2)
    return mo.vstack([mo.md(f"### {title}"), row])


def shown(view: Callable[..., View], *arguments: Any) -> Any:
    """The picture, or why these values have none."""
    try:
        made = view(*arguments)
    except HebbitError as error:
        return mo.callout(mo.plain_text(str(error)), "warn")
    # As a file on the server, a picture could be replaced before the page has fetched it.
    picture = f"data:image/png;base64,{b64encode(made.png).decode()}"
    return mo.vstack([mo.image(picture, alt=made.caption, width="100%"), mo.md(made.caption)])


def downloads(synapse: Synapse, name: str) -> list[Any]:
    """None, for values that make no synapse."""
    try:
        synapse.record  # noqa: B018
    except HebbitError:
        return []
    files = {f"{name}.toml": synapse.toml, f"{name}.v": synapse.verilog}
    return [
        mo.download(lambda text=text: text().encode(), filename=file, mimetype="text/plain", label=file)
        for file, text in files.items()
    ]
