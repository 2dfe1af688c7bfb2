"""One call of cocotb's runner, as a program.

The runner takes its settings from the environment and cannot be interrupted. In a process of its own it gets
the PATH that we choose, and can be stopped along with the simulator that it started.
"""

import json
import sys

from cocotb_tools.runner import get_runner

if __name__ == "__main__":
    simulator, action, options = json.loads(sys.argv[1])
    try:
        getattr(get_runner(simulator), action)(**options)
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))
