"""A folder that keeps each finished fit, so that a long run can be stopped and resumed.

Format 1. ``refits.json`` holds the version, the entropy and a digest of each setting.
``fit-PAIR-SLOT.npz`` holds the fields of a `Record`, and ``run``, a digest of
``refits.json``. Nothing is pickled. A file is written under another name and then
renamed, so it is whole or absent.
"""

import io
import json
import os
import uuid
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..common.printing import listed
from ._fingerprint import fingerprint
from ._halves import Fit
from ._task import Record

VERSION = 1
_MANIFEST = "refits.json"
_ARRAYS = ("losses", "yes_or_no", "predictions")


@dataclass(frozen=True)
class Store:
    """A folder whose fits belong to the `run` with this `entropy`."""

    folder: Path
    entropy: tuple[int, ...]
    run: str

    @classmethod
    def opened(
        cls,
        folder: Any,
        settings: dict[str, Any],
        entropy: tuple[int, ...],
        any_entropy: bool,
    ) -> "Store":
        """Open the store of these `settings`, or start one. Refuse any other folder."""
        if (
            not isinstance(folder, str | os.PathLike)
            or Path(folder).expanduser().is_file()
        ):
            raise ValueError(f"store must be the path of a folder, got {folder!r}")
        folder = Path(folder).expanduser()
        wanted: dict[str, Any] = {
            "version": VERSION,
            "entropy": list(entropy),
            "settings": {name: fingerprint(value) for name, value in settings.items()},
        }
        if not (folder / _MANIFEST).exists():
            if others := sorted(path.name for path in folder.glob("[!.]*")):
                raise ValueError(
                    f"store must be a new folder or one that refit made, but {folder} "
                    f"holds {others[0]} and no {_MANIFEST}"
                )
            folder.mkdir(parents=True, exist_ok=True)
            _write_whole(folder / _MANIFEST, json.dumps(wanted, indent=1).encode())
        found = _read_manifest(folder / _MANIFEST)
        differing = [
            name
            for name, digest in wanted["settings"].items()
            if found["settings"].get(name) != digest
        ]
        if not any_entropy and found["entropy"] != wanted["entropy"]:
            differing.append("rng")
        if differing:
            raise ValueError(
                f"store must come from this same call, but {folder} was made with "
                f"other {listed(differing)}. It is left as it is: name another folder"
            )
        return cls(folder, tuple(found["entropy"]), fingerprint(found))

    def read(self, fit: Fit) -> Record | None:
        """Return a fit, or None if it has not been made."""
        if not (path := self._path(fit)).exists():
            return None
        try:
            with np.load(path, allow_pickle=False) as arrays:
                if arrays["run"] != self.run or tuple(arrays["fit"]) != fit:
                    raise ValueError("it belongs to another fit")
                return Record(fit, *(arrays[name] for name in _ARRAYS))
        except (
            ValueError,
            KeyError,
            EOFError,
            OSError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise ValueError(
                f"{path} is damaged ({error}). Delete it, and that fit is made again"
            ) from None

    def write(self, record: Record) -> None:
        """Keep a fit."""
        content = io.BytesIO()
        np.savez(content, run=self.run, **vars(record))
        _write_whole(self._path(record.fit), content.getvalue())

    def _path(self, fit: Fit) -> Path:
        return self.folder / f"fit-{fit.pair:06}-{fit.slot}.npz"


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
        version = found["version"]
        if version == VERSION:
            found["settings"].keys(), np.random.SeedSequence(found["entropy"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"{path} is damaged ({error!r}): name another folder"
        ) from None
    if version != VERSION:
        raise ValueError(
            f"{path} has format {version!r}, and this release reads format {VERSION}: "
            "upgrade stabilitylab"
        )
    return found


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
