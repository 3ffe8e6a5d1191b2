from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from linsep import cgroups
from linsep.errors import InputError
from linsep.stores import budget
from linsep.stores.row_cache import RowCache
from linsep.training.scaling import Scaling


def taught(cache, shuffle, epoch=0):
    """The (rows, labels) of each batch, in the order that a trainer gets them."""
    batches = []
    trainer = SimpleNamespace(
        settings=SimpleNamespace(shuffle=shuffle, seed=0),
        scaling=Scaling.none(cache.n_features),
        learn=lambda batch, order: batches.append((csr_array(batch.X).toarray()[order], batch.labels[order])),
    )
    cache.run_epoch(trainer, epoch)
    return batches


@given(
    st.integers(1, 700), st.integers(1, 30_000), st.lists(st.integers(0, 700)), st.booleans(), st.booleans()
)
def test_an_epoch_serves_each_row_once(rows, batch_bytes, cuts, sparse, shuffle):
    rng = np.random.default_rng(rows)
    X, y = rng.normal(size=(rows, 4)) * (rng.random((rows, 4)) < 0.4), rng.integers(2, size=rows)
    X[:, 0] = np.arange(rows)
    with closing(RowCache(4, 2, batch_bytes)) as cache:
        for start, stop in pairwise([0, *sorted(cuts), 700]):
            cache.append(csr_array(X[start:stop]) if sparse else X[start:stop], y[start:stop])
        served, labels = map(np.concatenate, zip(*taught(cache, shuffle), strict=True))
        positions = np.concatenate(list(cache.map(lambda batch: batch.positions)))
    order = served[:, 0].astype(int)
    assert (np.sort(order) if shuffle else order).tolist() == positions.tolist() == list(range(rows))
    assert (served.tolist(), labels.tolist()) == (X[order].tolist(), y[order].tolist())


@pytest.mark.parametrize("classes", [2, 100])
def test_each_batch_of_a_sorted_file_has_every_class_in_proportion(classes):
    y = np.arange(200_000) * classes // 200_000
    with closing(RowCache(1, classes, 2**19)) as cache:
        cache.append(np.arange(200_000.0)[:, None], y)
        first, second = taught(cache, True), taught(cache, True, epoch=1)
    assert len(first) > 10
    for _, labels in first:
        np.testing.assert_allclose(
            np.bincount(labels) / len(labels), np.full(classes, 1 / classes), rtol=0.15
        )
    assert len(np.intersect1d(first[0][0], second[0][0])) < len(first[0][0]) / 4


@pytest.mark.parametrize("memory", ["lots", "", "-1G", "0", "512", 2.5, "1e9", "9" * 400])
def test_a_budget_that_is_no_size_is_refused(memory):
    with pytest.raises(InputError, match="--memory must be a size"):
        budget.memory_budget(memory)


@pytest.mark.parametrize(
    ("memberships", "files", "cores"),
    [
        ("0::/", {"memory.max": "2000000", "cpu.max": "max 100000"}, np.inf),
        ("0::/docker/unmounted", {"memory.max": "2000000", "cpu.max": "50000 100000"}, 0.5),
        (
            "0::/jobs/7/step",
            {
                "jobs/memory.max": "9000000",
                "jobs/7/memory.high": "2000000",
                "jobs/7/step/memory.max": "max",
                "jobs/8/memory.max": "1000",
                "jobs/cpu.max": "300000 100000",
                "jobs/7/step/cpu.max": "400000 100000",
            },
            3,
        ),
        (
            "5:memory:/jobs/7\n4:cpu,cpuacct:/jobs/7\n3:cpuset:/jobs/8\n0::/",
            {
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/jobs/memory.limit_in_bytes": "2000000",
                "memory/jobs/7/memory.limit_in_bytes": "3000000",
                "memory/jobs/8/memory.limit_in_bytes": "1000",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "cpu,cpuacct/jobs/7/cpu.cfs_quota_us": "150000",
                "cpu,cpuacct/jobs/7/cpu.cfs_period_us": "100000",
            },
            1.5,
        ),
    ],
)
def test_the_defaults_heed_the_control_group(tmp_path, monkeypatch, memberships, files, cores):
    monkeypatch.setattr(cgroups, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cgroups, "MOUNTS", tmp_path)
    assert cgroups.memory_limit() == cgroups.cpu_limit() == np.inf
    for name, content in {"memberships": memberships, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert budget.memory_budget(None) == 1_000_000
    assert cgroups.cpu_limit() == cores
