"""The benchmark's logs as files. They are made once, and kept until the code that makes them changes."""
import gzip
import hashlib
import itertools
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import long_logs
import shapes
from conftest import BINARY
from recorded_events import LOGS

BARE = BINARY.with_name("bare")
SPARK_CODECS = ("zstd", "lz4", "snappy", "lzf")


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())


def unzstd(source: Path, target: Path) -> None:
    with source.open("rb") as stored, target.open("wb") as text:
        subprocess.run(["zstd", "-dcf"], stdin=stored, stdout=text, check=True)  # plain text passes through


def pack(source: Path, target: Path, codec: str) -> None:
    with target.open("wb") as file:
        subprocess.run([BARE, "pack", codec, source], stdout=file, check=True)


@dataclass
class Logs:
    home: Path
    large_bytes: int
    small_count: int
    given: dict[str, Path]  # logs to use in place of shapes

    def __post_init__(self) -> None:
        sources = [Path(__file__), Path(shapes.__file__), Path(long_logs.__file__),
                   *sorted(Path(__file__).parent.glob("bare*")), *sorted(LOGS.glob("*/*.zstd"))]
        version = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]
        for stale in set(self.home.glob("*")) - {self.home / version}:
            shutil.rmtree(stale)
        self.home /= version
        self.home.mkdir(parents=True, exist_ok=True)

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        path, draft = self.home / name, self.home / "draft" / name
        if not path.exists():
            shutil.rmtree(draft.parent, ignore_errors=True)
            draft.parent.mkdir()
            make(draft)
            draft.rename(path)
        return path

    def plain(self, shape: str) -> Path:
        def write(path: Path) -> None:
            with path.open("w") as file:
                file.writelines(shapes.SHAPES[shape](self.large_bytes))

        sources = {"small": LOGS / f"{shapes.SMALL}.zstd", **self.given}
        if shape not in sources:
            return self.cached(shape, write)
        stamp = hashlib.sha256(sources[shape].read_bytes()).hexdigest()[:8]
        return self.cached(f"{shape}-{stamp}", lambda path: unzstd(sources[shape], path))

    def stored(self, shape: str, form: str) -> Path:
        """In one of Spark's codecs, or as `gz`, `zip` or `rolling`."""
        plain = self.plain(shape)

        def write_gzip(path: Path) -> None:
            with plain.open("rb") as text, gzip.open(path, "wb", 6) as file:
                shutil.copyfileobj(text, file)

        def write_zip(path: Path) -> None:
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(plain, plain.name)

        def write_rolling(path: Path) -> None:
            path.mkdir()
            (path / f"appstatus_{plain.name}").touch()
            part = path.with_name("part")
            with plain.open("rb") as text:
                for number, lines in enumerate(iter(lambda: text.readlines(10 << 20), []), 1):
                    part.write_bytes(b"".join(lines))
                    pack(part, path / f"events_{number}_{plain.name}.zstd", "zstd")

        if form == "rolling":
            return self.cached(f"eventlog_v2_{plain.name}", write_rolling)
        return self.cached(f"{plain.name}.{form}",
                           {"gz": write_gzip, "zip": write_zip}.get(form, lambda path: pack(plain, path, form)))

    def small_logs(self) -> Path:
        def write(path: Path) -> None:
            path.mkdir()
            for number, text in enumerate(itertools.islice(shapes.small_logs(), self.small_count)):
                (path / f"app-{number:05}").write_text(text)
        return self.cached("small-logs", write)

    def ordinary_logs(self) -> Path:
        def write(path: Path) -> None:
            path.mkdir()
            plain = path.with_name("plain")
            for number, text in enumerate(itertools.islice(shapes.ordinary_logs(), self.small_count // 10)):
                plain.write_text(text)
                pack(plain, path / f"app-{number:05}.zstd", "zstd")
        return self.cached("ordinary-logs", write)
