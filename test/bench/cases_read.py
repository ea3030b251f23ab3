"""The readers, against file_fdw and DuckDB."""

from typing import Callable, Iterable, Iterator

from files import LONG_QUOTED, NARROW, SHORT_TEXT, TEXT_HEAVY, TYPED, File, path_of, real_files
from harness import Case

Query = Callable[[Iterable[str], str], str]


def delivered(columns: Iterable[str], rows: str) -> str:
    """Takes every column of every row, and does no more with them. File.setup compares them."""
    names = ", ".join(f'"{column}"' for column in columns)
    return f"SELECT {names} FROM {rows} OFFSET 1000000000; SELECT 'read'"


def counted(columns: Iterable[str], rows: str) -> str:
    return "SELECT " + ", ".join(f'count("{column}")' for column in columns) + f" FROM {rows}"


def duckdb_rows(file: File) -> str:
    return (
        f"read_csv('{file.path}', columns = {file.columns}, header = true, auto_detect = false, "
        f"""delim = ',', quote = '"', escape = '"', nullstr = '{file.null}')"""
    )


def against_both(name: str, file: File, query: Query, ours: str) -> Iterator[Case]:
    baseline = query(file.columns, f"{file.name}_fdw")
    yield Case(name, ours, baseline, "file_fdw", 6 if file is TYPED else 3, [file.setup()])
    baseline = query(file.columns, duckdb_rows(file))
    yield Case(name, ours, baseline, "DuckDB", 2, [file.setup()], baseline_in_duckdb=True)


def typed_rows(file: File) -> str:
    return f"parse_csv_as(NULL::{file.name}, {file.source})"


def in_parallel() -> Case:
    query = f"SELECT count(token), sum(price), max(changed) FROM {typed_rows(TYPED)};"
    workers = "SET max_parallel_workers_per_gather = {};"
    ours = workers.format(1) + query + workers.format(0)
    return Case(
        "parse_csv_as typed, two processes", ours, query, "one process", 1.6, [TYPED.setup()]
    )


def inch_marks() -> Case:
    """No baseline reads such quotes right, so it gets the same file without them."""
    path = path_of("inch_marks")
    columns = [f"col{n + 1}" for n in range(len(SHORT_TEXT.columns))]
    return Case(
        "parse_csv short_text, quotes inside fields",
        delivered(columns, f"parse_csv(csv_file('{path}'), skip_header => true)"),
        delivered(SHORT_TEXT.columns, "short_text_fdw"),
        "file_fdw",
        3,
        [SHORT_TEXT.setup(), f"""\\! sed -E 's/([^,])[a-f]/\\1"/g' {SHORT_TEXT.path} > {path}\n"""],
    )


def cases() -> Iterator[Case]:
    ours = counted(TYPED.columns, typed_rows(TYPED))
    yield from against_both("parse_csv_as typed, ten aggregates", TYPED, counted, ours)

    for file in [TYPED, TEXT_HEAVY, SHORT_TEXT, NARROW, LONG_QUOTED, *real_files()]:
        ours = delivered(file.columns, typed_rows(file))
        yield from against_both(f"parse_csv_as {file.name}", file, delivered, ours)

        if set(file.columns.values()) == {"text"}:
            rows = f"parse_csv(csv_file('{file.path}'), skip_header => true)"
            ours = delivered((f"col{n + 1}" for n in range(len(file.columns))), rows)
            yield from against_both(f"parse_csv {file.name}", file, delivered, ours)

    yield in_parallel()
    yield inch_marks()
    yield Case(
        "parse_csv per row, two lines each",
        "SELECT count(col1), count(col2), count(col3) FROM snippets, parse_csv(csv)",
        """SELECT count(split_part(line, ',', 1)), count(split_part(line, ',', 2)),
                  count(split_part(line, ',', 3))
           FROM snippets, string_to_table(csv, E'\\n') AS line""",
        "split_part",
        1,
        [
            """CREATE TABLE snippets AS
               SELECT format(E'%s,%s,x\\n%s,y,z', i, md5(i::text), -i) AS csv
               FROM generate_series(1, 300000) AS i;
               VACUUM ANALYZE snippets;"""
        ],
    )
