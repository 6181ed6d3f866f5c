"""What a Fabric user would write: Polars reads the file, casts it and writes one Parquet file.

Usage: toParquet.py FORMAT FILE [TABLE]. With TABLE, a Parquet file, the rows replace those of the same id in it.
Prints the number of rows that it has read.
"""
import sys
import zipfile

import polars as pl

TYPES = {
    "id": pl.Int64,
    "customer": pl.String,
    "ordered": pl.Date,
    "shipped": pl.Datetime("us"),
    "amount": pl.Decimal(18, 2),
    "quantity": pl.Int32,
    "paid": pl.Boolean,
    "remark": pl.String,
}


def read_xml(path):
    from lxml import etree

    rows = []
    for _, element in etree.iterparse(path, tag="order"):
        rows.append([child.text for child in element])
        element.clear()
    return pl.DataFrame(rows, schema=dict.fromkeys(TYPES, pl.String), orient="row")


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return pl.read_csv(archive.read(archive.namelist()[0]))


READERS = {
    "csv": pl.read_csv,
    "trailer": lambda path: pl.read_csv(path, infer_schema=False).head(-1),
    "european": lambda path: pl.read_csv(path, encoding="windows-1252", separator=";", decimal_comma=True),
    "zip": read_zip,
    "parquet": pl.read_parquet,
    "array": pl.read_json,
    "path": lambda path: pl.read_json(path).select(pl.col("orders").explode()).unnest("orders"),
    "lines": pl.read_ndjson,
    "xml": read_xml,
    "sheet": pl.read_excel,
}


def typed(name, found):
    column, wanted = pl.col(name), TYPES[name]
    if found == pl.String and wanted == pl.Boolean:
        return column == "true"
    if found == pl.String and wanted.is_temporal():
        return column.str.strptime(wanted)
    return column.cast(wanted)


kind, path, *table = sys.argv[1:]
frame = READERS[kind](path)
frame = frame.select(typed(name, frame.schema[name]) for name in TYPES)
rows = frame.height
if table:
    frame = pl.concat([pl.read_parquet(table[0]).join(frame, on="id", how="anti"), frame])
frame.write_parquet("polars.parquet")
print(rows)
