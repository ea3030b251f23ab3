"""Rewrites the typed CSV file on standard input as bcp -n would have written its table."""

import csv
import struct
import sys
from datetime import date, datetime
from decimal import Decimal
from typing import Callable
from uuid import UUID


def days(day: date) -> bytes:
    return (day.toordinal() - 1).to_bytes(3, "little")


def datetime2(text: str) -> bytes:
    moment = datetime.fromisoformat(text.ljust(26, "0") if "." in text else text)
    seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
    return ((seconds * 10**6 + moment.microsecond) * 10).to_bytes(5, "little") + days(moment)


def decimal(text: str) -> bytes:
    return bytes([12, 2, 1]) + int(Decimal(text) * 100).to_bytes(16, "little")


# Each field's type, the length of its prefix, and its bytes.
FIELDS: list[tuple[str, int, Callable[[str], bytes]]] = [
    ("SQLBIGINT", 1, lambda text: struct.pack("<q", int(text))),
    ("SQLINT", 1, lambda text: struct.pack("<i", int(text))),
    ("SQLSMALLINT", 1, lambda text: struct.pack("<h", int(text))),
    ("SQLDECIMAL", 1, decimal),
    ("SQLFLT8", 1, lambda text: struct.pack("<d", float(text))),
    ("SQLBIT", 1, lambda text: bytes([text == "t"])),
    ("SQLDATE", 1, lambda text: days(date.fromisoformat(text))),
    ("SQLDATETIME2", 1, datetime2),
    ("SQLUNIQUEID", 1, lambda text: UUID(text).bytes_le),
    ("SQLNCHAR", 2, lambda text: text.encode("utf-16-le")),
]


def main() -> None:
    records = csv.reader(sys.stdin)
    next(records)
    for record in records:
        for text, (_, prefix, encode) in zip(record, FIELDS):
            value = encode(text) if text else b""
            length = len(value) if text else -1
            sys.stdout.buffer.write(length.to_bytes(prefix, "little", signed=True) + value)


if __name__ == "__main__":
    main()
