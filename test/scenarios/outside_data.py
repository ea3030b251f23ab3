"""Reads public CSV files, and compares with their own answers, Python's csv module and COPY."""

import csv
import json
import sys
from pathlib import Path

import psycopg

data = Path(sys.argv[1])
database = psycopg.connect(autocommit=True, prepare_threshold=None)
database.execute("CREATE EXTENSION csvparse")


def records(path):
    query = "SELECT fields FROM parse_csv_fields(%s)"
    return [fields for (fields,) in database.execute(query, [path.read_bytes()])]


def python_records(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return [record for record in csv.reader(lines) if record]


spectrum = sorted((data / "csv-spectrum" / "csvs").glob("*.csv"))
assert len(spectrum) == 12
for path in spectrum:
    header, *rows = records(path)
    assert [header, *rows] == python_records(path), path

    # This one answer has another phone number than its file.
    if path.stem != "location_coordinates":
        answer = json.loads((data / "csv-spectrum" / "json" / f"{path.stem}.json").read_bytes())
        assert [dict(zip(header, row)) for row in rows] == answer, path

real_files = sorted((data / "timing").glob("*.csv"))
assert real_files
for path in real_files:
    assert records(path) == python_records(path), path

    content = path.read_bytes()
    options, columns = database.execute(
        "SELECT options, column_definitions FROM sniff_csv(%s)", [content]
    ).fetchone()
    null = options.get("null", [""])[-1]
    arguments = [content, json.dumps({"null": null})]
    for numbers in ["numeric", "float8"]:
        for table in ["copied", "loaded"]:
            database.execute(f"CREATE TABLE {table} ({columns.replace('numeric', numbers)})")
        with database.cursor().copy(
            f"COPY copied FROM STDIN (FORMAT csv, HEADER, NULL '{null}')"
        ) as copy:
            copy.write(content)
        database.execute("SELECT load_csv('loaded', %s, %s)", arguments)

        rows = "SELECT t::text FROM {} AS t"
        expected = database.execute(rows.format("copied")).fetchall()
        parsed = database.execute(rows.format("parse_csv_as(NULL::loaded, %s, %s)"), arguments)
        parsed = parsed.fetchall()
        assert sorted(parsed) == sorted(expected), path
        assert database.execute(rows.format("loaded")).fetchall() == parsed, path
        database.execute("DROP TABLE copied, loaded")
