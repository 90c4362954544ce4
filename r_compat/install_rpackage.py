"""``python -m r_compat.install_rpackage``: install the R package, tied to this Python."""

import shutil
import subprocess
import sys
from pathlib import Path

_SCRIPT = Path(__file__).with_name("rpackage") / "tools" / "install.R"

if __name__ == "__main__":
    if shutil.which("Rscript") is None:
        sys.exit("There is no Rscript on the PATH. Install R: see www.r-project.org.")
    sys.exit(subprocess.call(["Rscript", _SCRIPT, _SCRIPT.parents[1], sys.executable]))
