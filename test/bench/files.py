"""The files that the reading and loading cases use, each with a table and a file_fdw twin."""

import csv
import json
from dataclasses import dataclass, field, replace
from typing import Any, Iterator

from harness import OUTSIDE_DATA, SCRATCH

REAL_FILE_SIZE = 60_000_000


@dataclass(frozen=True)
class File:
    """A clean CSV file with a header, as COPY reads it."""

    name: str
    columns: dict[str, str]
    make: str  # psql input that writes the file
    null: str = ""
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return path_of(self.name)

    @property
    def source(self) -> str:
        return f"csv_file('{self.path}'), '{json.dumps(self.options)}'"

    @property
    def copy_options(self) -> str:
        return f"(FORMAT csv, HEADER, NULL '{self.null}')"

    def digest(self, rows: str) -> str:
        return f"SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {rows} AS t"

    def setup(self) -> str:
        """Also holds every value that parse_csv_as reads equal to COPY's."""
        columns = ", ".join(f'"{name}" {kind}' for name, kind in self.columns.items())
        return f"""{self.make}
            CREATE TABLE {self.name} ({columns});
            CREATE FOREIGN TABLE {self.name}_fdw ({columns}) SERVER files OPTIONS
                (filename '{self.path}', format 'csv', header 'true', null '{self.null}');
            DO $$ BEGIN
                ASSERT NOT EXISTS (
                    {self.digest(f"parse_csv_as(NULL::{self.name}, {self.source})")}
                    EXCEPT {self.digest(f"{self.name}_fdw")});
            END $$;"""


def path_of(name: str) -> str:
    return f"{SCRATCH}/servers/{name}.csv"


def generated(name: str, rows: int, columns: dict[str, tuple[str, str]]) -> File:
    """Each column has a type and an expression of the row's number, i."""
    values = ", ".join(f"({value})::{kind} AS {col}" for col, (kind, value) in columns.items())
    return File(
        name,
        {column: kind for column, (kind, _) in columns.items()},
        f"""SELECT setseed(0.5);
            COPY (SELECT {values} FROM generate_series(1, {rows}) AS i)
            TO '{path_of(name)}' (FORMAT csv, HEADER);""",
    )


def words(most: int) -> str:
    text = "repeat(translate(md5(i::text), '0123456789', 'gh ilmn st'), 20)"
    return f"substr({text}, 1 + (random() * 30)::int, 3 + (random() * {most})::int)"


def typed(name: str, rows: int) -> File:
    return generated(
        name,
        rows,
        {
            "id": ("bigint", "i"),
            "customer": ("integer", "random() * 1e6"),
            "quantity": ("smallint", "nullif((random() * 50)::int, 0)"),
            "price": ("numeric(12,2)", "random() * 1e4"),
            "weight": ("double precision", "round((random() * 100)::numeric, 3)"),
            "paid": ("boolean", "random() < 0.5"),
            "ordered": ("date", "date '2015-01-01' + (random() * 3650)::int"),
            "changed": ("timestamp", "timestamp '2015-01-01' + random() * interval '3650 days'"),
            "token": ("uuid", "md5(i::text)"),
            "note": ("text", words(25)),
        },
    )


TYPED = typed("typed", 1_000_000)
TEXT_HEAVY = generated(
    "text_heavy",
    500_000,
    {
        "name": ("text", words(20)),
        "street": ("text", words(40)),
        "city": ("text", f"{words(15)} || ', ' || {words(5)}"),
        "title": ("text", f"{words(50)} || CASE WHEN random() < 0.1 THEN ' \"x\"' ELSE '' END"),
        "body": ("text", f"{words(200)} || CASE WHEN random() < 0.1 THEN E'\\nx' ELSE ',' END"),
    },
)
SHORT_TEXT = generated("short_text", 2_000_000, {name: ("text", words(8)) for name in "abcde"})
NARROW = generated("narrow", 200_000, {f"q{n}": ("smallint", "random() * 11") for n in range(119)})
LONG_QUOTED = generated(
    "long_quoted",
    100_000,
    {"id": ("integer", "i"), "body": ("text", f"""repeat({words(300)} || E', "a"\\n', 6)""")},
)


OTHER_TYPES = generated(
    "other_types",
    500_000,
    {
        "address": ("inet", "'10.0.0.1'::inet + i"),
        "document": ("jsonb", "jsonb_build_object('a', i)"),
        "span": ("interval", "i * interval '1 second'"),
        "list": ("integer[]", "ARRAY[i, 1]"),
    },
)


DOMAIN = generated("with_domain", 1_000_000, {"id": ("positive", "i"), "name": ("text", "'x'")})
DOMAIN = replace(DOMAIN, make="CREATE DOMAIN positive AS int CHECK (VALUE > 0);" + DOMAIN.make)


def real(name: str, types: list[str], null: str = "") -> File:
    """A real file's records, repeated."""
    original = OUTSIDE_DATA.resolve() / "timing" / f"{name}.csv"
    with original.open(encoding="utf-8-sig", newline="") as lines:
        header = next(csv.reader(lines))
    repeats = REAL_FILE_SIZE // original.stat().st_size
    line_end = "\\r\\n" if b"\r\n" in original.read_bytes() else "\\n"
    records = f"""awk 'FNR > 1 || NR == 1 {{ sub(/\\r$/, ""); printf "%s{line_end}", $0 }}'"""
    make = f"\\! {records} $(yes {original} | head -n {repeats}) > {path_of(name)}\n"
    file = File(name, dict(zip(header, types, strict=True)), make)
    return replace(file, null=null, options={"null": null}) if null else file


def real_files() -> Iterator[File]:
    if not (OUTSIDE_DATA / "timing").is_dir():
        return
    text, integer, real_number = ["text"], ["integer"], ["double precision"]
    yield real("numeric_raptor", text * 2 + integer * 3 + real_number * 10)
    yield real("wide_nonvoters", integer + ["numeric"] + integer * 112 + text * 5, null="NA")
    yield real("crlf_birdstrikes", text * 3 + ["date"] + text * 6 + integer * 4)
    yield real("cjk_localgovjp", (integer + text) * 2 + text + real_number * 2 + text * 3)
    yield real("text_police", text * 4)
