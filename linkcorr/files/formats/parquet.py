"""A Parquet file, or a folder of them as Spark writes."""

import glob
import json
from pathlib import Path

from linkcorr.files.sheet import HEAD, Row, Sheet
from linkcorr.files.workspace import Workspace, literal


def open_parquet(path: Path, workspace: Workspace) -> Sheet:
    """The columns of a Parquet file. An index that pandas stored comes first, as in its CSV."""
    files = sorted(path.glob("**/*.parquet")) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} is a folder with no .parquet files")
    patterns = [literal(glob.escape(str(file.resolve()))) for file in files]
    partitioned = any("=" in folder for folder in files[0].relative_to(path).parent.parts)
    stored = f"read_parquet([{', '.join(patterns)}], hive_partitioning = {partitioned})"

    def query(sql: str) -> list[Row]:
        return workspace.query(sql, f"{path} as Parquet")

    columns = [(name, kind) for name, kind, *_ in query(f"DESCRIBE FROM {stored}")]
    about = query(f"SELECT value FROM parquet_kv_metadata({patterns[0]}) WHERE key = 'pandas'")
    index = json.loads(about[0][0]).get("index_columns", []) if about else []
    order = sorted(range(len(columns)), key=lambda i: columns[i][0] not in index)
    cells = [f"{_as_text(f'#{i + 1}', columns[i][1])} AS c{j}" for j, i in enumerate(order)]
    source = f"(SELECT {', '.join(cells)} FROM {stored})"
    head = query(f"FROM {source} LIMIT {HEAD}")
    length = int(query(f"SELECT count(*) FROM {stored}")[0][0])
    names = tuple("" if columns[i][0].startswith("__index_") else columns[i][0] for i in order)
    return Sheet(str(path), len(names), length, lambda _: source, head, names=names)


def _as_text(column: str, kind: str) -> str:
    """A whole number reads the same whether it is stored as an integer or as a float."""
    text = f"{column}::VARCHAR"
    if kind in ("FLOAT", "DOUBLE"):
        text = rf"CASE WHEN NOT isnan({column}) THEN regexp_replace({text}, '\.0$', '') END"
    return f"coalesce({text}, '')"
