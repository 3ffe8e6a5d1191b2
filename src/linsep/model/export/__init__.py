"""Write a model as SQL, ONNX or Python: the whole path from raw columns to a prediction."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from linsep.errors import InputError
from linsep.model.export.exportable import Exportable
from linsep.model.writing import FilePath, replacing


def export(
    model: Exportable, path: FilePath, table: str | None, dialect: str | None, carry: Sequence[str]
) -> None:
    """The ending of the file's name chooses the format."""
    suffix = Path(path).suffix.lower()
    if suffix != ".sql" and (table or dialect or carry):
        raise InputError("--table, --dialect and --carry are for SQL. Name a .sql file, or leave them out.")
    if suffix == ".sql":
        from linsep.model.export.sql import Query

        content = Query(model, table or "input", dialect or "postgres", carry).sql().encode()
    elif suffix == ".onnx":
        if not find_spec("onnx"):
            raise InputError(
                "Writing ONNX needs the onnx package. Install it with: pip install 'linsep[onnx]'"
            )
        from linsep.model.export.onnx_graph import Graph

        content = Graph(model).serialised()
    elif suffix == ".py":
        from linsep.model.export.python import Functions

        content = Functions(model).file().encode()
    else:
        raise InputError(f"Cannot export to {path}. Name a .sql, .onnx or .py file.")
    with replacing(path) as file:
        file.write(content)
