"""Describes this Python, and the disk that holds the folder sys.argv[1], for python.go.

It must run on a Python 3 that is too old for the engine, so that Tarry can say so.
"""

import json
import os
import platform
import shutil
import sys
from importlib.util import find_spec

description = {
    "path": os.path.realpath(sys.executable),
    "version": sys.version_info[:2],
    "platform": sys.platform + "-" + platform.machine(),
    "can_add_pip": all(find_spec(module) for module in ("venv", "ensurepip")),
    "free_bytes": shutil.disk_usage(sys.argv[1]).free,
}
print(json.dumps(description))
