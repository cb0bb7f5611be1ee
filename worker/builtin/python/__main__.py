"""Makes this folder runnable, which finds the package even in Python's isolated mode."""

import sys

from tarry_engine.cli import main

sys.exit(main(sys.argv[1:]))
