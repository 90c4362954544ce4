"""Parquet files."""

import glob
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from linkcorr.files.reader import Reader, literal
from linkcorr.files.sheet import HEAD, Row, Sheet, text_sql


def open_parquet(path: Path, reader: Reader, parts: Sequence[Path] = ()) -> Sheet:
    """A file, or the ``parts`` in a folder. An index that pandas stored comes first, as in CSV."""
    files = parts or [path]
    patterns = [literal(glob.escape(str(file.resolve()))) for file in files]
    partitioned = any("=" in folder for folder in files[0].relative_to(path).parent.parts)
    listed = f"[{', '.join(patterns)}]"
    # Without union_by_name, every part would be cast to the types of the first.
    stored = f"read_parquet({listed}, hive_partitioning = {partitioned}, union_by_name = true)"

    def query(sql: str) -> list[Row]:
        return reader.query(sql, f"{path} as Parquet")

    layouts = query(f"""SELECT DISTINCT list_sort(list(name)) FROM parquet_schema({listed})
        WHERE type IS NOT NULL GROUP BY file_name""")
    if len(layouts) > 1:
        raise ValueError(f"the files in {path} have different columns, so they are not one table")
    columns = [(name, kind) for name, kind, *_ in query(f"DESCRIBE FROM {stored}")]
    about = query(f"SELECT value FROM parquet_kv_metadata({patterns[0]}) WHERE key = 'pandas'")
    index = json.loads(about[0][0]).get("index_columns", []) if about else []
    length = int(query(f"SELECT count(*) FROM {stored}")[0][0])
    # Each column's name, type and SQL.
    found = [(name, kind, f"#{i + 1}") for i, (name, kind) in enumerate(columns)]
    found.sort(key=lambda column: column[0] not in index)
    if len(files) == 1:
        found[:0] = [x for x in _ranges(index, length) if x[0] not in dict(columns)]
    names = tuple("" if name.startswith("__index_") else name for name, _, _ in found)
    types = {place: kind for place, (_, kind, _) in enumerate(found)}
    cells = [f"{sql} AS c{place}" for place, (_, _, sql) in enumerate(found)]
    source = f"(SELECT {', '.join(cells)} FROM {stored})"
    texts = [text_sql(f"c{place}", kind) for place, kind in types.items()]
    head = query(f"SELECT {', '.join(texts)} FROM {source} LIMIT {HEAD}")
    return Sheet(str(path), len(names), length, lambda _: source, head, names=names, types=types)


def _ranges(index: list[Any], length: int) -> Iterator[tuple[str, str, str]]:
    """Of named ids that rise in even steps, pandas stores only the first and the step."""
    for level in index:
        if isinstance(level, dict) and level.get("kind") == "range" and level.get("name"):
            ids = range(level["start"], level["stop"], level["step"])
            if len(ids) == length:
                sql = f"{ids.start} + {ids.step} * (row_number() OVER () - 1)"
                yield str(level["name"]), "BIGINT", sql
