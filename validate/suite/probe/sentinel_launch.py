"""Starts a run's servers and set-up steps inside its sandbox, and then becomes the command that follows.

The servers end with the sandbox. What fails is written down and passed over.
"""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

SCRATCH = Path(__file__).parent.parent
PROBE = ("SENTINEL_PROBE", "PYTEST_PLUGINS")  # a step that happens to run tests is not recorded


def start(server: dict[str, Any]) -> None:
    """Start a server that is no child of ours, since tests may wait for all of theirs."""
    folder = Path(server["dir"])
    folder.mkdir(parents=True)
    for link in server["links"]:
        with contextlib.suppress(OSError):  # the tests will say that they miss it
            place = SCRATCH / "repo" / link
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(server["socket"])
    script = '(/bin/sh -c "$0"; : >ended) >log 2>&1 &'
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "TZ": "UTC"}
    subprocess.run(["/bin/sh", "-c", script, server["script"]], cwd=folder, env=env, start_new_session=True, check=False)


def wait(server: dict[str, Any], seconds: float) -> str | None:
    """Wait until a server answers, or give what it said."""
    folder, deadline = Path(server["dir"]), time.monotonic() + seconds
    while True:
        over = (folder / "ended").exists() or time.monotonic() > deadline
        said = (folder / "log").read_text(errors="replace") if (folder / "log").exists() else ""
        if over or server["ready"] in said:
            return said if over else None
        time.sleep(0.02)


def run(step: dict[str, Any], seconds: float) -> str | None:
    """Run a step, and give what it said if it fails."""
    env = dict(variable.split("=", 1) for variable in step["env"] if not variable.startswith(PROBE))
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    log = SCRATCH / "step"
    with log.open("wb") as out:
        try:
            args = [shell, "-ec", step["script"]]
            status = subprocess.run(args, cwd=step["dir"], env=env, stdout=out, stderr=out, timeout=seconds, check=False)
        except subprocess.TimeoutExpired:
            return f"it did not end within {seconds:.0f} s"
        except OSError as error:
            return str(error)
    return log.read_bytes()[-4000:].decode(errors="replace") if status.returncode else None


def main() -> None:
    order = json.loads((SCRATCH / "launch").read_text(encoding="utf-8"))
    running = SCRATCH / "running"
    running.write_text("0 0\n servers")
    for server in order["servers"]:
        start(server)
    failures = {"servers": [wait(server, 2 * order["seconds"]) for server in order["servers"]], "steps": []}
    for step in order["steps"]:
        running.write_text(f"0 0\n {len(failures['steps'])}")  # a sign of life
        failures["steps"].append(run(step, order["seconds"]))
    (SCRATCH / "launched").write_text(json.dumps(failures))
    running.unlink(missing_ok=True)
    os.execv(sys.argv[1], sys.argv[1:])


main()
