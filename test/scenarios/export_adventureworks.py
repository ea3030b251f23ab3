"""Compares each export with Microsoft's file, byte for byte once these spellings are made alike."""

import json
import re
import sys
from pathlib import Path

import psycopg


def without_final_zeros(field):
    return re.sub(r"\.(\d*?)0*$", lambda match: f".{match[1]}".rstrip("."), field)


def with_scale(scale):
    def respell(field):
        whole, _, decimals = field.partition(".")
        return f"{whole or 0}.{decimals.ljust(scale, '0')}"

    return respell


def translate_type(declaration):
    """PostgreSQL's type, and how the export's spelling follows from Microsoft's."""
    name, _, size = declaration.rstrip(")").partition("(")
    scale = int(size.partition(",")[2] or 0)
    return {
        "bit": ("boolean", str),
        "computed": ("text", str),
        "date": ("date", str),
        "datetime": ("timestamp(3)", without_final_zeros),
        "decimal": (f"numeric({size})", with_scale(scale)),
        "geography": ("bytea", str),
        "hierarchyid": ("bytea", str),
        "int": ("integer", str),
        "money": ("numeric(19,4)", with_scale(4)),
        "nchar": (f"char({size})", str),
        "nvarchar": ("text", str),
        "smallint": ("smallint", str),
        "smallmoney": ("numeric(10,4)", with_scale(4)),
        "time": ("time", without_final_zeros),
        "tinyint": ("smallint", str),
        "uniqueidentifier": ("uuid", lambda field: field.strip("{}")),
        "varbinary": ("bytea", str),
        "xml": ("xml", lambda field: field.removeprefix("\ufeff")),
    }[name]


def options_of(with_list, text):
    def terminator(keyword):
        spelled = re.search(keyword + r" = '(.*?)'", with_list)[1]
        return spelled.replace("\\t", "\t").replace(
            "\\n", "\r\n" if text.endswith("\r\n") else "\n"
        )

    return {
        "dialect": "bcp",
        "encoding": "UTF-16" if "widechar" in with_list else "windows-1252",
        "delimiter": terminator("FIELDTERMINATOR"),
        "row_terminator": terminator("ROWTERMINATOR"),
    }


def respelled(text, options, spellings):
    delimiter, terminator = options["delimiter"], options["row_terminator"]
    record = re.escape(delimiter).join(["(.*?)"] * len(spellings)) + re.escape(terminator)
    return "".join(
        delimiter.join(spell(field) if field else "" for spell, field in zip(spellings, fields))
        + terminator
        for fields in re.findall(record, text.removesuffix(terminator) + terminator, re.S)
    )


def compare(connection, path, entry):
    """Returns what became of the file."""
    original = path.read_bytes()
    encoding = "utf-16" if "widechar" in entry["with"] else "cp1252"
    text = original.decode(encoding)
    options = options_of(entry["with"], text)
    types, spellings = zip(*map(translate_type, entry["columns"].values()))
    columns = ", ".join(f'"{name}" {type_}' for name, type_ in zip(entry["columns"], types))

    connection.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (n serial, {columns})")
    names = json.dumps({**options, "columns": list(entry["columns"])})
    connection.execute("SELECT load_csv('t', %s, %s)", [original, names])
    query = "SELECT " + ", ".join(f'"{name}"' for name in entry["columns"]) + " FROM t ORDER BY n"
    try:
        exported = connection.execute("SELECT to_csv(%s, %s)", [query, json.dumps(options)])
    except psycopg.errors.BadCopyFileFormat as error:
        assert "holds the row terminator" in str(error), error
        return "refused"

    exported = exported.fetchone()[0]
    assert exported == respelled(text, options, spellings).encode(encoding), path.name
    return "identical" if exported == original else "respelled"


def main():
    folder = Path(sys.argv[1])
    tables = json.loads((folder / "tables.json").read_text())
    with psycopg.connect(autocommit=True) as connection:
        connection.execute("CREATE EXTENSION csvparse")
        outcomes = {name: compare(connection, folder / name, tables[name]) for name in tables}
    for outcome in ["identical", "respelled", "refused"]:
        print(outcome, list(outcomes.values()).count(outcome))

    # Its comments hold line breaks, which are also its row terminator.
    assert [name for name in outcomes if outcomes[name] == "refused"] == ["ProductReview.csv"]


main()
