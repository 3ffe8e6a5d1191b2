"""`train` on a cluster, whose workers read pieces of the files."""

import gzip
import json
import os
import socket
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster, Security
from held_rows import held_out

import linsep
from linsep.cli import main
from linsep.data import open_source
from linsep.readers.stack import stack
from linsep.stores.cluster import store
from linsep.stores.cluster.tasks import each, gather


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("linsep.readers.pieces.SMALL_PIECE_BYTES", 1000)


@pytest.fixture(scope="module")
def table(rows):
    """Sorted by class, with row numbers, gaps, and a category that only the last row has."""
    X, y = rows[0].round(3), rows[1]
    frame = pl.DataFrame(X, list("abcdefgh")).with_columns(kind=np.array(["x", "y", "z"])[y])
    colours = ["red", None, 'two\nlines, "quoted"\n', "blue"] * (len(y) // 4)
    frame = frame.sort("kind", maintain_order=True).insert_column(
        0, pl.Series("colour", [*colours[1:], "new"])
    )
    return frame.with_columns(pl.when(pl.col("a") < 5).then("a")).with_row_index("number")


def libsvm(X, y):
    return "".join(
        f"{c} {' '.join(f'{j}:{v:.2f}' for j, v in enumerate(x, 1))}\n" for x, c in zip(X, y, strict=True)
    )


ARFF = "@relation r\n@attribute b real\n@attribute kind {x,y,z}\n@data\n"
WRITERS = {
    "csv": lambda table, path: table.write_csv(path),
    "crlf": lambda table, path: table.write_csv(path, line_terminator="\r\n", include_bom=True),
    "cr": lambda table, path: table.write_csv(path, line_terminator="\r", separator=";", decimal_comma=True),
    "title": lambda table, path: path.write_text(f"Survey\n\n{table.write_csv()}Total{',' * 10}\n"),
    "parquet": lambda table, path: table.write_parquet(path, row_group_size=7000),
    "libsvm": lambda table, path: path.write_text(libsvm(table[:, 3:6].rows(), table["number"] % 2)),
    "fasttext": lambda table, path: path.write_text(
        "".join(f"__label__{k} {b}\n" for k, b in table["kind", "b"].rows())
    ),
    "arff": lambda table, path: path.write_text(ARFF + table["b", "kind"].write_csv(include_header=False)),
    "gzip": lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
    "utf-16": lambda table, path: path.write_text(table.write_csv(), "utf-16"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_the_pieces_of_a_file_are_its_rows_with_their_line_numbers(client, table, tmp_path, kind):
    WRITERS[kind](table, path := tmp_path / "data")
    pieces = gather(each(list, store.pieces(path, open_source(path), ())))
    assert len(pieces) == (1 if kind in ("gzip", "utf-16") else 8)
    joined, whole = stack(chunk for piece in pieces for chunk in piece), open_source(path).read()
    assert (joined.lines == whole.lines).all()
    for column in range(len(whole.columns)):
        ours, theirs = (np.take(t.values, t.codes) for t in (joined.text(column), whole.text(column)))
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("form", ["file", "folder", "frame", "dask frame"])
def test_a_cluster_gives_the_plan_and_accuracy_of_one_machine(client, table, tmp_path, form):
    table.write_csv(file := tmp_path / "all.csv")
    (folder := tmp_path / "parts").mkdir()
    table[:100].write_csv(folder / "1.csv")
    table[100:].select(table.columns[::-1]).write_parquet(folder / "2.parquet")
    data = {"file": file, "folder": folder, "frame": table, "dask frame": table.to_pandas()}[form]
    alone = linsep.train(data)
    run = linsep.train(dd.from_pandas(data, 3) if form == "dask frame" else data, cluster=client)
    assert run.model.plan.to_dict() == alone.model.plan.to_dict()
    assert run.findings.class_counts == alone.findings.class_counts
    assert run.findings.gaps == alone.findings.gaps
    assert run.test_scores.rows == alone.test_scores.rows
    assert run.train_accuracy == linsep.evaluate(run.model, file).accuracy
    assert run.train_accuracy == pytest.approx(alone.train_accuracy, abs=0.005)


@pytest.mark.parametrize("options", [{}, {"features": ["colour"]}, {"group": "b"}, {"time": "c"}])
def test_a_seed_picks_the_rows_that_it_picks_in_memory(client, table, tmp_path, options):
    pl.concat([table[::20]] * 2).write_csv(path := tmp_path / "data.csv")
    assert (held_out(path, 0.2, 3, cluster=client, **options) == held_out(path, 0.2, 3, **options)).all()


def test_weights_reach_the_workers(client, table):
    data = table[::20].with_columns(number=pl.col("number") % 3)
    options = {"weight": "number", "learner": "least-squares"}
    run, alone = linsep.train(data, cluster=client, **options), linsep.train(data, **options)
    np.testing.assert_allclose(run.model.coef_, alone.model.coef_, atol=1e-7)
    assert run.test_accuracy == pytest.approx(alone.test_accuracy)


def test_a_column_that_turns_to_text_in_the_last_piece_is_a_category(client, tmp_path):
    lines = [f"{row % 3},{row % 2}" for row in range(3000)] + ["many,1"] * 300
    (path := tmp_path / "data.csv").write_text("\n".join(["count,label", *lines]))
    run = linsep.train(path, cluster=client, holdout=0, epochs=1)
    assert run.model.plan.terms[0].categories == ("0", "1", "2", "many")


def test_resuming_gives_the_weights_of_an_unbroken_run(client, table, tmp_path):
    table.write_csv(path := tmp_path / "data.csv")
    options = {"cluster": client, "patience": None}
    linsep.train(path, epochs=2, calibrate=True, output=tmp_path / "model", **options)
    resumed = linsep.train(path, epochs=2, resume=tmp_path / "model", **options)
    assert (resumed.model.coef_ == linsep.train(path, epochs=4, holdout=0, **options).model.coef_).all()


@pytest.mark.parametrize("form", ["file", "dask frame"])
def test_a_resumed_model_keeps_its_long_codes_apart(client, tmp_path, form):
    frame = pl.DataFrame({"code": [10**18, 10**18 + 1] * 500, "label": ["a", "b"] * 500})
    frame.write_csv(path := tmp_path / "data.csv")
    model = linsep.train(path, categorical=["code"], holdout=0).model
    data = path if form == "file" else dd.from_pandas(frame.to_pandas(), 3)
    assert linsep.train(data, resume=model, cluster=client).train_accuracy == 1


def test_a_model_takes_the_dask_frame_that_it_learned_from(client, table):
    frame = dd.from_pandas(table.to_pandas(), 3)
    run = linsep.train(frame, test=frame, epochs=1)
    assert run.test_accuracy == linsep.evaluate(run.model, frame).accuracy == run.train_accuracy
    assert (run.model.predict(frame) == run.model.predict(table)).all()
    assert (open_source(frame).read().lines == open_source(table).read().lines).all()


@pytest.mark.parametrize(("good", "bad"), [("1.5,2,0\n3,4,1\n", "1,2\n"), ("0 1:2\n1 2:4\n", "1 2:x\n")])
def test_a_bad_line_is_named_by_its_place_in_the_whole_file(client, tmp_path, good, bad):
    (path := tmp_path / "data").write_text(good * 3000 + bad + good * 100)
    with pytest.raises(linsep.InputError, match="data, line 6,001: "):
        linsep.train(path, cluster=client)


def test_the_command_joins_a_cluster(capsys, tmp_path):
    report, local = tmp_path / "report.html", {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp://", **local) as cluster:
        main(["train", "wine", "--cluster", cluster.scheduler_address, "--json", "--report", str(report)])
    assert json.loads(capsys.readouterr().out)["rows"] == 178
    assert "proline" in report.read_text()


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_a_clear_error(capsys, listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SystemExit, match="2"):
            main(["train", "iris", "--cluster", address])
    errors = capsys.readouterr().err
    assert f"Cannot reach a Dask scheduler at '{address}'" in errors
    assert ("the port is open" in errors) == listening


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "--workers must be a whole number"),
        ({"workers": 2, "cluster": "tcp://127.0.0.1:1"}, "Choose one"),
        ({"workers": 2, "learner": "logistic"}, "use the neuron learner"),
        ({"workers": 2, "label": "colour"}, "colour"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(linsep.InputError, match=message):
        linsep.train("iris", **options)


def test_without_dask_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(linsep.InputError, match=r"pip install 'linsep\[dask\]'"):
        linsep.train("iris", workers=2)


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = map(psutil.Process, [client.run_on_scheduler(os.getpid), *client.run(os.getpid).values()])
    sockets = [one for process in processes for one in process.net_connections() if one.status == "LISTEN"]
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize("credentials", ["none", "those of another cluster"])
def test_a_local_cluster_refuses_a_client_without_its_credentials(client, credentials):
    nannies = [worker["nanny"] for worker in client.scheduler_info()["workers"].values()]
    assert all(one.startswith("tls://") for one in [client.scheduler.address, *client.nthreads(), *nannies])
    address, security = client.scheduler.address, Security.temporary()
    # Trusting the scheduler's certificate leaves the refusal to the scheduler.
    security.tls_ca_file = client.security.tls_ca_file
    if credentials == "none":
        address, security = address.replace("tls", "tcp"), None
    with pytest.raises(OSError, match=r"reset|closed"):
        Client(address, security=security, timeout=0.5, set_as_default=False)


def test_a_script_with_workers_leaves_nothing_behind(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "script.py").write_text(
        "import linsep, psutil\n"
        "print(linsep.train('and', workers=1).train_accuracy)\n"
        "print([p for p in psutil.Process().children(True) if 'resource_tracker' not in str(p.cmdline())])\n"
    )
    environment = {**os.environ, "TMPDIR": str(scratch)}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True)
    assert done.stdout == b"1.0\n[]\n", done.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["scratch", "script.py"]
