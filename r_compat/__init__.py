"""linkcorr beside the thesis's own R code, through rpy2.

The thesis's repository has no licence, so it is neither shipped nor downloaded. Point `load` at
your own copy, and each function answers to the same name and arguments as linkcorr's::

    r = r_compat.load("master_thesis")
    r.var_fun(300, 0.8, 20, 60, 90) - linkcorr.var_fun(300, 0.8, 20, 60, 90)
"""

from r_compat.original import Original, load
from r_compat.session import RError, RUnavailable

__all__ = ["Original", "RError", "RUnavailable", "load"]
