"""Cover images."""

import json
import subprocess


def cover_size(file: str) -> int:
    output = subprocess.check_output(f"wc -c {file}", shell=True, text=True)
    return int(output.split()[0])
