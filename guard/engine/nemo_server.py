"""Serve one NeMo Guardrails folder on a Unix socket until standard input closes.

NeMo's own command listens on every interface and outlives its parent.
"""

import importlib
import os
import sys
import threading
from typing import Any


def exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    api: Any = importlib.import_module("nemoguardrails.server.api")
    uvicorn: Any = importlib.import_module("uvicorn")
    api.app.rails_config_path = sys.argv[1]
    uvicorn.run(api.app, uds=sys.argv[2], log_level="warning")


main()
