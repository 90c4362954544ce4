"""``python -m r_compat.install``: give this Python the rpy2 that suits this R, or mend its rpy2."""

import subprocess
import sys

from r_compat import session

_PARTS = ("rpy2", "rpy2-rinterface", "rpy2-robjects")
"""From 3.6 on rpy2 comes in three packages. A downgrade leaves two behind, and they break it."""

_SUITABLE = 'cat(if (getRversion() < "4.5") "rpy2>=3.5.17,<3.6" else "rpy2>=3.5.17")'
"""From 3.6 on rpy2 can call R_getVar, which came with R 4.5."""


def _pip(*arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments]).returncode:
        sys.exit(f"`pip {' '.join(arguments)}` failed, for the reason above.")


def main() -> None:
    """Leave a working rpy2 as it is, and replace any other."""
    if step := session.step_for_r():
        sys.exit(step)
    if session.rpy2_fault():
        requirement = session.rscript(_SUITABLE).stdout.splitlines()[-1]
        print(f"Installing {requirement}", flush=True)
        _pip("--quiet", "uninstall", "--yes", *_PARTS)
        _pip("install", "--no-cache-dir", requirement)  # a cached wheel may be another R's
        if fault := session.rpy2_fault():
            sys.exit(f"{fault}, even when newly installed. An R from conda needs conda's Python.")
    print(f"rpy2 starts R from {sys.executable}")


if __name__ == "__main__":
    main()
