"""The real engines. Each takes a model and a frame, and gives predictions, scores and probabilities."""

import os
import runpy
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import polars as pl
import psycopg
import pytest

TYPES = {pl.Float64: "double precision", pl.Int64: "bigint", pl.Boolean: "boolean", pl.Datetime: "timestamp"}


@pytest.fixture(scope="session")
def postgres():
    """A connection to a server of the tests' own, on loopback."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    if not (initdb := shutil.which("initdb") or shutil.which("initdb", path=debian)):
        pytest.skip("install PostgreSQL's server")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port, password = probe.getsockname()[1], os.urandom(12).hex()
        probe.close()
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "test",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
            "-A",
            "md5",
            "--pwfile",
            "password",
        )
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c jit=off"
        run("pg_ctl", "-o", settings, "-l", "log", "-w", "start")
        try:
            address = {"host": "127.0.0.1", "port": port, "user": "test", "password": password}
            with psycopg.connect(**address, dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def in_database(connection, dialect, model, frame, path):
    model.export(path.with_suffix(".sql"), dialect=dialect, table='my "rows"')
    table, mark = '"my ""rows"""', "%s" if dialect == "postgres" else "?"
    columns = (
        f'"{name.replace(chr(34), chr(34) * 2)}" {TYPES.get(kind.base_type(), "text")}'
        for name, kind in frame.schema.items()
    )
    connection.execute(f"DROP TABLE IF EXISTS {table}")
    connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    if dialect == "duckdb":
        connection.register("frame", frame.to_arrow())
        connection.execute(f"INSERT INTO {table} SELECT * FROM frame")
    else:
        rows = frame.with_columns(pl.col(pl.Datetime).cast(pl.String)).rows()
        connection.cursor().executemany(
            f"INSERT INTO {table} VALUES ({', '.join([mark] * frame.width)})", rows
        )
    result = connection.execute(path.with_suffix(".sql").read_text("utf-8")).fetchall()
    numbers = np.array([row[1:] for row in result], float)
    return [row[0] for row in result], *np.split(numbers, [len(model.coef_)], axis=1)


def in_onnx_runtime(model, frame, path):
    model.export(path := path.with_suffix(".onnx"))
    onnx.checker.check_model(path)
    session = onnxruntime.InferenceSession(path)

    def cells(given):
        column = frame[given.name]
        if given.type == "tensor(double)":
            return column.cast(pl.Float64, strict=False).to_numpy()[:, None]
        return column.cast(pl.String).fill_null("").to_numpy()[:, None]

    prediction, scores, *probabilities = session.run(
        None, {given.name: cells(given) for given in session.get_inputs()}
    )
    return prediction.tolist(), scores, *(probabilities or [None])


def in_python(model, frame, path):
    model.export(path := path.with_suffix(".py"))
    functions, rows = runpy.run_path(path), frame.to_dicts()
    return [
        list(map(functions[name], rows)) if name in functions else None
        for name in ("predict", "scores", "probabilities")
    ]


@pytest.fixture(params=["postgres", "duckdb", "sqlite", "onnx", "python"])
def engine(request, tmp_path):
    name, path = request.param, tmp_path / "model"
    if name in ("onnx", "python"):
        return lambda model, frame: (in_python if name == "python" else in_onnx_runtime)(model, frame, path)
    connect = {"duckdb": duckdb.connect, "sqlite": lambda: sqlite3.connect(":memory:")}
    connection = connect.get(name, lambda: request.getfixturevalue("postgres"))()
    return lambda model, frame: in_database(connection, name, model, frame, path)


@pytest.fixture
def agrees(engine):
    """Asserts that the engine gives the model's own answers."""

    def agrees(model, frame):
        prediction, scores, probabilities = engine(model, frame)
        np.testing.assert_allclose(scores, model.scores(frame), rtol=1e-9, atol=1e-9)
        assert prediction == model.predict(frame).tolist()
        if model.has_probabilities:
            np.testing.assert_allclose(probabilities, model.predict_proba(frame), rtol=0, atol=1e-9)

    return agrees
