"""The message's command is followed in a new environment, with the real pip and the real R."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import linkcorr

FOLLOW = """
import re, subprocess, sys
from r_compat import session
try:
    session.version()
except session.RUnavailable as message:
    print(message)
    subprocess.run(re.search("`(.*?)`", str(message))[1], shell=True, check=True)
print(session.version())
"""


def environment_without_rpy2(folder):
    """It borrows this environment's other packages, which saves installing them."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(word in entry.name for word in ("rpy2", "rinterface", "linkcorr", "pycache")):
            (packages / entry.name).symlink_to(entry)
    (packages / "linkcorr.pth").write_text(str(Path(linkcorr.__file__).parents[1]))
    return folder / "bin" / "python", packages


def test_the_first_message_installs_rpy2_and_mends_it_without_a_restart(r, tmp_path):
    python, packages = environment_without_rpy2(tmp_path / "a new environment")

    def run(*arguments):
        done = subprocess.run([python, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    said = run("-c", FOLLOW)
    assert "rpy2 is not installed" in said and sys.executable not in said
    assert said.splitlines()[-1].startswith("R version")

    # What is left of rpy2 3.6 after a downgrade. With R 4.5, a missing file does the damage.
    run("-m", "pip", "install", "--no-deps", "rpy2-robjects")
    (packages / "rpy2" / "rinterface_lib" / "openrlib.py").unlink()
    said = run("-c", FOLLOW)
    assert "rpy2 cannot start R" in said
    assert said.splitlines()[-1].startswith("R version")
    assert "Installing" not in run("-m", "r_compat.install")
