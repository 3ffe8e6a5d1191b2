"""Make one self-contained page from a template, the player's assets and the page's own."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

ASSETS = Path(__file__).parent / "assets"


def render(assets: Path, data: object, **context: Any) -> str:
    """Fill the folder's `page.html`. Its `main.js` runs, and finds `data` with `pageData()`."""
    folders = [ASSETS, assets]
    # An import map lets real modules import each other without a server or a build step.
    modules = {
        f"linsep/{path.name}": data_url("text/javascript", path.read_bytes())
        for folder in folders
        for path in sorted(folder.glob("*.js"))
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"default": _packed, "allow_nan": False}
    return templates.get_template("page.html").render(modules=modules, data=data, **context)


def to_json(data: object) -> str:
    return json.dumps(data, default=_packed, allow_nan=False)


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _packed(array: np.ndarray) -> dict[str, Any]:
    """An array as its bytes, which is exact, and far quicker than digits. `numbers.js` unpacks it."""
    if array.dtype not in (np.uint8, np.int16):
        array = array.astype(float)
    content = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": content}
