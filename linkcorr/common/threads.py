"""Keeping the linear algebra of small matrices on one thread."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits


def one_thread() -> AbstractContextManager[object]:
    """A context for a loop of many small matrix products.

    They gain nothing from more threads, and on a busy machine they take several times as long,
    since each product waits for a thread that has no core.
    """
    return threadpool_limits(1, user_api="blas")
