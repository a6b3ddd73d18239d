"""The format of SQL case files.

Records are separated by blank lines, and may follow lines of # comments.

    statement ok                    The SQL on the next lines succeeds. For COPY FROM STDIN, the
                                    data follows a ---- line.
    statement count N               It succeeds, and its tag counts N rows.
    statement error [CODE [TEXT]]   It fails with this SQLSTATE, and TEXT in its message.
    query [rowsort] [approx]        The SQL gives the rows that follow a ---- line, which may also
                                    list the columns as name:type. Values are separated by tabs;
                                    NULL and (empty) stand for themselves, and \\t, \\n and \\r for
                                    those characters. `rowsort` ignores the order of the rows, and
                                    `approx` allows floats a relative error of 1e-9.
    skipfile TARGET...              Skips the file for these targets: postgres, or modes.

These lines may precede a record:

    skipif TARGET...                Skips the record for these targets.
    connection NAME                 Runs it on another connection.

Where PostgreSQL needs other SQL for the same answer, as for ASOF JOIN, that SQL follows the
record's own, after a line `-- postgres:`.

SQL may read the files that lie beside its case file, and write others, by relative paths.
"""

from dataclasses import dataclass, field

ORACLE_MARK = "-- postgres:"


@dataclass
class Record:
    line: int
    preamble: list = field(default_factory=list)
    words: list = field(default_factory=list)
    body: list = field(default_factory=list)
    separator: str = None
    rows: list = field(default_factory=list)

    def option(self, name):
        return [word for line in self.preamble if line.startswith(name + " ")
                for word in line.split()[1:]]

    def sql(self, for_postgres):
        own, _, oracle = "\n".join(self.body).partition(ORACLE_MARK)
        return oracle if for_postgres and oracle else own

    def text(self):
        header = [" ".join(self.words)] if self.words else []
        results = [self.separator, *self.rows] if self.separator else []
        return "\n".join([*self.preamble, *header, *self.body, *results]) + "\n"


def read_records(path):
    records = []
    record = None
    for number, line in enumerate(path.read_text().split("\n"), 1):
        if not line:
            record = None
            continue
        if record is None:
            record = Record(number)
            records.append(record)
        if record.separator:
            record.rows.append(line)
        elif record.words and (line == "----" or line.startswith("---- ")):
            record.separator = line
        elif record.words:
            record.body.append(line)
        elif line.split()[0] in ("statement", "query"):
            record.words, record.line = line.split(), number
        elif line.startswith(("#", "skipif ", "skipfile ", "connection ")):
            record.preamble.append(line)
        else:
            raise ValueError(f"{path}:{number}: not a record: {line}")
    return records


def write_records(path, records):
    path.write_text("\n".join(record.text() for record in records))


def format_value(value):
    if value is None:
        return "NULL"
    return value.replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r") or "(empty)"
