"""What makes two worlds, or two tasks, the same: only then is a video kept."""

import ast
import hashlib
import inspect
import os
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from worldgauge.core.content import Content
from worldgauge.engine.cache.keys import hash_json
from worldgauge.engine.generation.interface import Task
from worldgauge.judges.config import Judging
from worldgauge.worlds.catalog import WorldSpec
from worldgauge.worlds.secrets import is_secret
from worldgauge.worlds.world import World

Digest = Callable[[Content], str | None]

WEIGHT_SUFFIXES = frozenset(
    {".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".gguf", ".onnx", ".msgpack", ".distcp"}
)
_MOST_FOLDERS, _MOST_ITEMS = 2000, 200


def world_identity(spec: WorldSpec, world: World, digest: Digest) -> str:
    """From the adapter's code, its settings, the files that they name, and its own `identity`."""
    adapter = world.adapter
    own = getattr(adapter, "identity", None)
    own = own() if callable(own) else own
    code = _code(type(adapter))
    if own is None and (spec.is_instance or code is None):
        # It may have been trained, or edited in a notebook, and nothing would show it.
        return uuid.uuid4().hex[:16]
    ignored = getattr(adapter, "ignored_settings", ())
    settings = {k: v for k, v in spec.settings.items() if k not in ignored and not is_secret(k)}
    files = {file for value in settings.values() for file in _files_named(value, any_file=True)}
    if not spec.is_instance:
        values = _values_held(adapter)
        files |= {file for value in values for file in _files_named(value, any_file=False)}
    parts = {
        "name": world.name,
        "class": type(adapter).__qualname__,
        "code": code,
        "own": plain(own, digest),
        "settings": {key: str(value) for key, value in settings.items()},
        "files": [digest(Content(file)) for file in sorted(files)],
        "mirrored": world.published and world.has("generate_with_poses"),
    }
    return hash_json(parts)[:16]


def task_key(task: Task, agent: Judging | None, digest: Digest) -> str:
    described = agent.describe() if agent and task.uses_agent else None
    return hash_json([type(task).__qualname__, task.version, plain(task, digest), described])


def plain(value: Any, digest: Digest) -> Any:
    """As JSON, with each file in it replaced by its digest."""
    if isinstance(value, Path | Content):
        return {"content": digest(Content(value) if isinstance(value, Path) else value)}
    if is_dataclass(value) and not isinstance(value, type):
        value = {f.name: getattr(value, f.name) for f in fields(value) if f.compare}
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item, digest) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, tuple | list):
        return [plain(item, digest) for item in value]
    return value


def _code(kind: type) -> list[str] | None:
    """The files that define the class and its bases, without their comments and layout."""
    sources = []
    for base in kind.__mro__:
        module = sys.modules.get(base.__module__)
        if base.__module__.partition(".")[0] in {*sys.stdlib_module_names, "torch", "worldgauge"}:
            continue
        try:
            tree = ast.parse(Path(inspect.getfile(module or base)).read_bytes())
        except (OSError, TypeError, SyntaxError, ValueError):
            return None
        sources.append(hashlib.sha256(ast.unparse(tree).encode()).hexdigest())
    return sources


def _values_held(adapter: Any) -> Iterator[Any]:
    """Where an adapter may keep the path of a checkpoint that no setting names."""
    kind = type(adapter)
    for holder in (adapter, *kind.__mro__, sys.modules.get(kind.__module__)):
        for name, value in getattr(holder, "__dict__", {}).items():
            if not name.startswith("__"):
                yield from value[:_MOST_ITEMS] if type(value) in (list, tuple) else [value]
    yield from getattr(kind.__init__, "__defaults__", None) or ()


def _files_named(value: Any, *, any_file: bool) -> Iterator[Path]:
    """A file that `value` names, or the weights under a folder that it names."""
    if not isinstance(value, str | Path) or not str(value).strip("./~"):
        return
    try:
        path = Path(value).expanduser().absolute()
        is_file, is_folder = path.is_file(), path.is_dir()
    except (OSError, ValueError, RuntimeError):
        return
    if is_file and (path.suffix in WEIGHT_SUFFIXES or (any_file and path.suffix != ".log")):
        yield path
    elif is_folder:
        for folder, inner, names in islice(os.walk(path), _MOST_FOLDERS):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            files = (Path(folder, name) for name in names)
            yield from (file for file in files if file.suffix in WEIGHT_SUFFIXES)
