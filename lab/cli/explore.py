"""`hebbit explore`."""

from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter


def explore(
    *,
    port: Annotated[int, Parameter(help="By default, any that is free.", show_default=False)] = 0,
    no_browser: Annotated[bool, Parameter(help="Only print the address.", show_default=False)] = False,
) -> None:
    """Open a page with sliders that drive the model. Only this machine can reach it."""
    from ..explore import explore

    with suppress(KeyboardInterrupt):
        explore(port=port, browser=not no_browser, ready=lambda at: print(f"{at}  (Ctrl-C ends it)", flush=True))
