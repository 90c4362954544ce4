import os

import pytest

from r_compat import session


@pytest.fixture(scope="session")
def r():
    """Evaluate an R function. Only outside CI may a missing R skip the test."""
    try:
        session.robjects()
    except session.RUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return session.evaluate
