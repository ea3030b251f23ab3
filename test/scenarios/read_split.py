"""Files of several chunks, whose records are hard to tell from the middle, read in parallel."""

import json
import os
import random
from pathlib import Path

from support import connect

DIGEST = "SELECT count(*), sum(hashtextextended(name || body, 0)) FROM {}"

random.seed(11)
path = Path(os.environ["SCRATCH"]) / "split.txt"
database = connect()
database.execute("CREATE TYPE pair AS (name text, body text)")
database.execute("SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0")


def rows(*pieces):
    return [(f"n{i}", "x" + "".join(random.choices(pieces, k=12)) + "y") for i in range(50000)]


def check(expected, text, **options):
    path.write_bytes(text.encode())
    source = f"parse_csv_as(NULL::pair, csv_file('{path}'), '{json.dumps(options)}')"
    query = DIGEST.format(source)
    assert "Gather" in str(database.execute(f"EXPLAIN {query}").fetchall()), options
    original = DIGEST.format("unnest(%s::text[], %s::text[]) AS t(name, body)")
    digest = database.execute(original, [list(column) for column in zip(*expected)]).fetchone()
    assert database.execute(query).fetchone() == digest, options


data = rows("a", "é", "\n")
check(data, "".join(f"{name}\t{body}\r\n" for name, body in data), dialect="bcp")

header = "\ufeffname,body\n"
check(data, "".join(header * (n[-1] == "0") + f'{n},"{body}"\n' for n, body in data))
check(data, header + "".join(f'="{name}","{body}"\r\n' for name, body in data), dialect="excel")

escaped = "".join(f"{name},{body}".replace("\n", "\\\n") + "\n" for name, body in data)
check(data, escaped, header=False, quote="", escape="\\")

data = rows("a", "é", " ", '"')
check(data, "".join(f"{n:8}{body:20}\n" for n, body in data), header=False, widths=[8, 20])
