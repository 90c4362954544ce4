"""``python -m linkcorr``."""

import sys

from linkcorr.cli import main

if __name__ == "__main__":
    sys.exit(main())
