"""Run a command, and then print its seconds and the megabytes at the peak of its largest process.

A process's peak starts at the size of its parent, so the parent must be as small as this one.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    seconds = time.perf_counter() - start
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / per_megabyte)
    sys.exit(status)
