"""A Parquet file, or a folder of them as Spark writes."""

import glob
import json
from pathlib import Path

import duckdb

from linkcorr.files.sheet import HEAD, Sheet, Workspace, literal


def open_parquet(path: Path, workspace: Workspace) -> Sheet:
    """The columns of a Parquet file. An index that pandas stored comes first, as in its CSV."""
    database = workspace.database
    files = sorted(path.glob("**/*.parquet")) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} is a folder with no .parquet files")
    patterns = [literal(glob.escape(str(file.resolve()))) for file in files]
    partitioned = any("=" in folder for folder in files[0].relative_to(path).parent.parts)
    stored = f"read_parquet([{', '.join(patterns)}], hive_partitioning = {partitioned})"
    try:
        columns = [row[:2] for row in database.execute(f"DESCRIBE FROM {stored}").fetchall()]
        index = _pandas_index(database, patterns[0])
        order = sorted(range(len(columns)), key=lambda i: columns[i][0] not in index)
        cells = [f"{_as_text(f'#{i + 1}', columns[i][1])} AS c{j}" for j, i in enumerate(order)]
        source = f"(SELECT {', '.join(cells)} FROM {stored})"
        head = database.execute(f"FROM {source} LIMIT {HEAD}").fetchall()
        [(length,)] = database.execute(f"SELECT count(*) FROM {stored}").fetchall()
    except duckdb.Error as error:
        raise ValueError(f"cannot read {path} as Parquet: {str(error).splitlines()[0]}") from None
    names = tuple("" if columns[i][0].startswith("__index_") else columns[i][0] for i in order)
    return Sheet(str(path), len(names), length, lambda _: source, head, names=names)


def _pandas_index(database: duckdb.DuckDBPyConnection, file: str) -> list[object]:
    query = f"SELECT value FROM parquet_kv_metadata({file}) WHERE key = 'pandas'"
    stored = database.execute(query).fetchone()
    return list(json.loads(stored[0]).get("index_columns", [])) if stored else []


def _as_text(column: str, kind: str) -> str:
    """A whole number reads the same whether it is stored as an integer or as a float."""
    text = f"{column}::VARCHAR"
    if kind in ("FLOAT", "DOUBLE"):
        text = rf"CASE WHEN NOT isnan({column}) THEN regexp_replace({text}, '\.0$', '') END"
    return f"coalesce({text}, '')"
