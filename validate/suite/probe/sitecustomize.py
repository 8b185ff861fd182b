"""Starts the probe in each Python that a test command runs."""

import os

if "SENTINEL_PROBE" in os.environ:
    import sentinel_absent
    import sentinel_offline
    import sentinel_probe
    import sentinel_unittest

    sentinel_absent.hook()
    sentinel_offline.hook()
    sentinel_unittest.hook()
    sentinel_probe.RECORDER.begin()
