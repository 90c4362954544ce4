"""A folder that holds one table in several parts, as Spark, Arrow and DuckDB write it."""

from pathlib import Path

from linkcorr.common import checks
from linkcorr.files.formats.delimited import open_delimited
from linkcorr.files.formats.parquet import open_parquet
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import Sheet

_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")

_LOGS = {
    "_delta_log": "Delta",
    "metadata/*.metadata.json": "Iceberg",
    ".hoodie": "Hudi",
    "_spark_metadata": "Spark streaming",
}
"""Such tables keep parts that are no longer their data, and only the log tells which."""


def open_folder(path: Path, reader: Reader) -> Sheet:
    """The parts, in the order of their names."""
    _refuse_logged_table(path)
    found = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    names = [name.as_posix() for name in found if not any(map(_is_hidden, name.parts))]
    parquet, text = ([x for x in names if x.lower().endswith(ends)] for ends in (_PARQUET, _TEXT))
    if bool(parquet) == bool(text):
        held = checks.examples([*parquet[:1], *text[:1]] or names) or "nothing"
        raise ValueError(f"the folder {path} must hold Parquet files or CSV files, but has {held}")
    if any("=" in str(Path(name).parent) for name in text):
        raise ValueError(
            f"{path} has partitions of CSV files, such as {text[0]!r}; write them as Parquet, or "
            "without partitions"
        )
    parts = parquet or text
    reader.notes.append(f"Read the folder {path} from {len(parts):,} files.")
    if others := sorted(set(names) - set(parts)):
        reader.notes.append(f"Skipped in {path}: {checks.examples(others)}.")
    open_parts = open_parquet if parquet else open_delimited
    return open_parts(path, reader, [path / name for name in parts])


def _is_hidden(name: str) -> bool:
    """As for Arrow and Spark, such as _SUCCESS and _temporary. A partition may be _year=2020."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _refuse_logged_table(path: Path) -> None:
    """The folder may be such a table, hold one, or be a partition of one."""
    for log, kind in _LOGS.items():
        above = [found for parent in path.resolve().parents for found in parent.glob(log)]
        if logs := [*path.rglob(log), *above]:
            raise ValueError(
                f"{path} has the files of a {kind} table, of which only {logs[0]} tells which are "
                f"current. Read it with a library for {kind}, and save it as plain Parquet"
            )
