"""Training on a Dask cluster. Dask is an extra, and is imported only when a cluster is asked for."""

from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from linsep.errors import InputError
from linsep.readers.data_frames import is_dask_frame

if TYPE_CHECKING:
    from linsep.stores.opening import Job
    from linsep.stores.store import Corpus


def wants_cluster(job: "Job") -> bool:
    return job.workers is not None or job.cluster is not None or is_dask_frame(job.data)


def on_cluster(job: "Job") -> AbstractContextManager["Corpus"]:
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError("A cluster needs Dask. Install it with: pip install 'linsep[dask]'")
    from linsep.stores.cluster.opening import open_on_cluster

    return open_on_cluster(job)
