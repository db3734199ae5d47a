"""Reads the files that writers make, each with a parser that is not the writer's."""

import csv
import json
import sqlite3
import struct
from contextlib import closing

FORMATS = ("csv", "csv-wide", "csv-instances", "csv-legacy", "json", "pftrace", "rocpd", "parquet", "rdf")


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def csv_column(path, name):
    return [row[name] for row in csv_rows(path)]


def json_processes(path):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(path.read_bytes(), parse_constant=refuse)["rocprofiler-sdk-tool"]


def open_database(path):
    return closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True))


def sql(path, statement):
    with open_database(path) as database:
        return database.execute(statement).fetchall()


def rdf_chunks(path):
    """In the index's order, each as identifier, version, header and data."""
    content = path.read_bytes()
    magic, version, _, index, size = struct.unpack_from("<8sIIqq", content)
    assert (magic, version, index + size) == (b"AMD_RDF ", 3, len(content))
    return [
        (name.rstrip(b"\0").decode(), version, content[header:][:header_size], content[data:][:data_size])
        for name, compression, version, header, header_size, data, data_size, expanded in struct.iter_unpack(
            "<16sB3xIqqqqq", content[index:]
        )
        if (compression, expanded) == (0, 0)
    ]
