"""linkcorr beside the thesis's own R code, through rpy2.

The thesis's repository has no licence, so it is neither shipped nor downloaded. Point `compare` at
your own copy, or `load` it to call its functions by linkcorr's names and arguments::

    r_compat.compare("var_fun", 300, 0.8, 20, 60, 90, r_repo="master_thesis")
    r_compat.load("master_thesis").var_fun(300, 0.8, 20, 60, 90)
"""

from r_compat.original import Original, load
from r_compat.session import RError, RUnavailable
from r_compat.side_by_side import Comparison, compare

__all__ = ["Comparison", "Original", "RError", "RUnavailable", "compare", "load"]
