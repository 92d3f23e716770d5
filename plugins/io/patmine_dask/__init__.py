"""Runs on a Dask cluster."""

import patmine


class Dask(patmine.Executor):
    """The workers of a Dask scheduler."""

    schemes = frozenset({"", "tcp", "tls", "ws", "wss", "ucx", "ucxx"})
    address_variable = "DASK_SCHEDULER_ADDRESS"

    def connect(self, address: str) -> patmine.Workers:
        try:
            from patmine_dask.cluster import Cluster
        except ModuleNotFoundError as error:
            message = f"a cluster needs {error.name}; install patmine with its extra, [dask]"
            raise patmine.InputError(message, key="workers") from None
        return Cluster(address)


@patmine.hookimpl
def patmine_executors() -> list[type[patmine.Executor]]:
    return [Dask]
