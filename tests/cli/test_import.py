"""Files as people save them give the clean file's result, or a message that says what to do."""

import os

import pytest
from program import to_lines, unordered

CLEAN = "id,name,price,day,paid\n1,Zoë,1234.5,2024-01-31,true\n2,Bo,0.25,2024-02-01,false\n"
FIELDS = "id INTEGER, name TEXT, price DOUBLE, day DATE, paid BOOLEAN"
ROWS = [
    {"id": 1, "name": "Zoë", "price": 1234.5, "day": "2024-01-31", "paid": True},
    {"id": 2, "name": "Bo", "price": 0.25, "day": "2024-02-01", "paid": False},
]
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2024-01-31", first).replace("2024-02-01", second)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "my file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


def imported(server, path, *flags):
    server.run("import", "s", path, *flags)
    return server.rows("query", "s")


VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "excel hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "title": "Sales, 2024\n\n" + SEMICOLONS,
    "padded title": "Sales,,,,\n" + CLEAN,
    "export details": "Exported by:,Ann\nOn:,2024-03-01\n\n" + CLEAN,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("0.25", '"0,25"'),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u00a0234"),
    "exponents": CLEAN.replace("1234.5", "1.2345E+03").replace("0.25", "25e-2"),
    "capital booleans": CLEAN.replace("true", "TRUE").replace("false", "False"),
    "day first": dated("31/01/2024", "01/02/2024"),
    "month first": dated("1/31/2024", "2/1/2024"),
    "dotted dates": dated("31.01.2024", "1.2.2024"),
    "year first": dated("2024/01/31", "2024/2/1"),
    "month names": dated("31 Jan 2024", '"February 1, 2024"'),
    "no-break spaces": CLEAN.replace("0.25", "\u00a00.25\u00a0"),
    "json with other dates": to_lines(ROWS)
    .replace("2024-01-31", "31.1.2024")
    .replace("2024-02-01", "1.2.2024"),
    "joined json files": "".join("\ufeff" + to_lines([row]) for row in ROWS),
    "json lines": "\ufeff" + to_lines(ROWS).replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(server, saved, variant, exists):
    if exists:
        server.run("create", "s", FIELDS)
    assert unordered(imported(server, saved(VARIANTS[variant]))) == unordered(ROWS)
    assert server.rows("spaces")[0]["fields"] == FIELDS


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ("1 NA N/A NULL \\N", "INTEGER", [1, None, None, None, None]),
        ("NO NA NULL", "TEXT", ["NO", "NA", "NULL"]),
        ("NA NA", "TEXT", ["NA", "NA"]),
        ('"" x ', "TEXT", ["", "x", None]),
        ('"" 1 ', "INTEGER", [None, 1, None]),
        ("007 12", "TEXT", ["007", "12"]),
        ("+4722334455 12", "TEXT", ["+4722334455", "12"]),
        ("12E3 12", "TEXT", ["12E3", "12"]),
        ("99999999999999999999 1", "TEXT", ["99999999999999999999", "1"]),
        ("9007199254740993 0.5", "TEXT", ["9007199254740993", "0.5"]),
        ("12345678901234567.89 0.5", "TEXT", ["12345678901234567.89", "0.5"]),
        ("(5) 5-", "TEXT", ["(5)", "5-"]),
        ("192.168.100.200", "TEXT", ["192.168.100.200"]),
        ("1.2.10 1.3.11", "TEXT", ["1.2.10", "1.3.11"]),
        ('1 2 3 4 5 "2,3"', "TEXT", ["1", "2", "3", "4", "5", "2,3"]),
        ("2024-02-30", "TEXT", ["2024-02-30"]),
        ("1 1.234 -inf", "DOUBLE", [1.0, 1.234, float("-inf")]),
        ("'=1 ''a 'a '", "TEXT", ["=1", "'a", "'a", "'"]),
        ('3.5" a"b"', "TEXT", ['3.5"', 'a"b"']),
        (
            "2024-01-31 2024-01-31T01:00+05:30 1/31/2024_12:05_AM 2024-01-31_9:05:30_UTC",
            "TIMESTAMP",
            [f"2024-01-{t}Z" for t in ("31T00:00:00", "30T19:30:00", "31T00:05:00", "31T09:05:30")],
        ),
    ],
)
def test_a_column_gets_the_type_that_loses_nothing(server, saved, cells, kind, values):
    rows = "".join(f"{n},{cell.replace('_', ' ')}\n" for n, cell in enumerate(cells.split(" ")))
    server.run("import", "s", saved("n,v\n" + rows))
    assert [row["v"] for row in server.rows("query", "s", "--order-by", "n")] == values
    assert server.rows("spaces")[0]["fields"] == f"n INTEGER, v {kind}"


@pytest.mark.parametrize(
    ("content", "where", "flags", "value"),
    [
        ("n,v\n1,01/02/2024\n", "line 2, column v", "--date-order dmy", "2024-02-01"),
        ("n,v\n1,01/02/2024\n", "line 2, column v", "--date-order mdy", "2024-01-02"),
        ("n,v\n1,1/31/69\n", "line 2, column v", "--date-order mdy", "1969-01-31"),
        ("n;v\n\n1;1.234\n", "line 3, column v", "--decimal comma", 1234),
        ("n;v\r\n\r\n1;1,234\r\n", "line 3, column v", "--decimal comma", 1.234),
        ('n,v\n1,"1,234"\n', "line 2, column v", "--decimal point", 1234),
        ("n,v\n1,Zoë\n".encode("cp1252"), "line 2, column v", "--encoding cp1252", "Zoë"),
        ("n,v\n1,a\n".encode("utf-16-le"), "line 1", "--encoding utf-16le", "a"),
        ("n,v\na,5\nTotal,5\n", "line 3", "--last-line 2", 5),
        ("n,v\n,kg\na,5\nb,5\n", "line 2, column 2", "--first-line 4", 5),
        ("5,v\n1,a\n", "line 1, column 1", "--header-line 1", "a"),
        ("n|v\n1|a\n", "line 1, column 1", "--delimiter |", "a"),
        ("n,v\n1,a\n\ufeffn,v\n", "line 3", "--repeated-header skip", "a"),
        ("n,v\nn,v\n", "line 2", "--repeated-header keep", "v"),
        ('n\tv\n1\t"Low" live\n', "line 2, column 2", "--quotes no", '"Low" live'),
        ('n\tv\n1\t"a\n2\tb"\n', "line 2", "--quotes yes", "a\n2\tb"),
        ('{"v": "01/02/2024"}', "line 1, column v", "--date-order dmy", "2024-02-01"),
        ('# by Ann\n{"v": 1}\n', "line 1", "--first-line 2", 1),
        ('{"v": 1}\n1 row\n', "line 2", "--last-line 1", 1),
        ("Names\nn,v\na,b\n", "line 1", "--header-line 2", "b"),
        ("Names, January\n\nn,v\na,b\n", "line 3", "--header-line 3", "b"),
        ("By,Ann\nRegion,North\n\nn,v\na,1\n", "line 4", "--header-line 4", 1),
        ("By,Ann\nRegion,North\n\nn,v\na,b\n", "line 4", "--header-line 4", "b"),
        ("By,Ann\nYear,2024\n\nn,v\na,1\n", "line 4", "--header-line 4", 1),
        ("By,Ann\n\nRegion,North\n\nn,v\na,b\n", "line 1", "--header-line 5", "b"),
        ("n,v\na,b\n\nc,b\nd,b\n", "line 4", "--header-line 1 --last-line 2", "b"),
        ("By,Ann\n\nv,NA\n5,6\n", "line 3", "--header-line 3", 5),
        ("by,ann\nAt,Oslo\n\nN,v\nA,\nB,3\n", "line 4", "--header-line 4 --first-line 6", 3),
        ("v,n,\n,,\na,b,c\n", "line 3", "--header-line 1", "a"),
        ("n,v\n,kg\na,5\nb,\nc,6\n", "line 2, column 2", "--first-line 5", 6),
        ("n,v\na,5\nTotal,5\n,\nSource: ledger,\n", "line 3", "--last-line 2", 5),
        ("v;section\n1.500;1.2\n", "line 2, column v", "--decimal point", 1.5),
        ('v,tags\n"1,500","1,2"\n', "line 2, column v", "--decimal point", 1500),
        ('n,v\n2,"\n3,"\n', "line 2", "--quotes yes", "\n3,"),
        ('Orders\n{"v": 1}\n', "line 1", "--first-line 2", 1),
    ],
)
def test_doubt_names_the_place_and_the_flag(server, saved, content, where, flags, value):
    message = server.refusal("import", "s", saved(content))
    assert where in message
    assert flags.split()[0] in message
    assert server.rows("spaces") == []
    assert [row["v"] for row in imported(server, saved(content), *flags.split())] == [value]


def test_one_column_settles_the_style_of_another(server, saved):
    content = "a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n"
    assert imported(server, saved(content)) == [
        {"a": 1234, "b": 0.5, "c": "2024-02-01", "d": "2024-01-31"}
    ]


def test_a_code_among_numbers_needs_no_note(server, saved):
    assert "Note" not in server.attempt("import", "s", saved("v\n1\n007\n2\n")).stderr


def test_a_stray_word_among_numbers_is_pointed_out(server, saved):
    path = saved("n,v\n1,5\n2,#DIV/0!\n3,7\n")
    assert 'line 3, column v: "#DIV/0!"' in server.attempt("import", "text", path).stderr
    rows = imported(server, path, "--null", "#DIV/0!", "--null", "7")
    assert {row["n"]: row["v"] for row in rows} == {1: 5, 2: None, 3: None}


@pytest.mark.parametrize(
    ("early", "late", "kind"),
    [("1", "1.5", "DOUBLE"), ("1", "007", "TEXT"), ("NA", "1", "INTEGER"), ("", "true", "BOOLEAN")],
)
def test_a_late_row_counts_towards_the_type(grid, saved, early, late, kind):
    rows = "".join(f"{n},{early}\n" for n in range(1, 20_000))
    grid.run("import", "s", saved(f"n,v\n{rows}0,{late}\n"), "--key", "n")
    (space,) = grid.rows("spaces")
    assert (space["fields"], space["entries"]) == (f"n INTEGER PRIMARY KEY, v {kind}", 20_000)


def test_a_late_row_that_leaves_doubt_is_not_guessed_at(server, saved):
    server.run("create", "s", "v DATE")
    content = "v\n" + "2024-01-01\n" * 20_000 + "01/02/2024\n"
    assert "line 20002" in server.refusal("import", "s", saved(content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("k,v\n1,a\n2,b\n1,c\n", 'line 4 has the same key as line 2: {"k":1}'),
        ("k,v\na,1\nb,2\nb,3\n", "line 4 has the same key as line 3"),
        ("k,v\n0.0,a\n-0.0,b\n", "line 3 has the same key as line 2"),
        ('k,v\n1,"a\r\nb"\n,c\n', "line 4"),
        ("k,v\n1,a\n2\n", "line 3 has 1 cell"),
        ("k,v\n1,a\n2,b,c\n3,d\n", "line 3 has 3 cells"),
        ('k,v\n1,a\n2,"b\n3,c\n', "line 3, column 2: this quote is never closed"),
        ('k,v\n1,"a"b\n', "line 2, column 2"),
        ("k,v,V\n1,a,b\n", "columns 2 and 3 are both named V"),
        ("v\na\n", "field k"),
        ('Note:\n,""\n', "field k"),
        ('{"k": 1}\n{"k": 1}\n', "line 2 has the same key as line 1"),
        ('{"k": 1}\n{"k": 2\n', "line 2: not valid JSON"),
        ('[{"k": 1}]', "JSON array"),
        ('{\n  "k": 1\n}\n', "jq -c ."),
        ("[1,2]\n[3,4]\n", "is not a JSON object"),
        ("{'k': 1}\n{'k': 2}\n", "line 1: not valid JSON"),
        (b"PK\x03\x04\x14", "workbook"),
    ],
)
def test_a_bad_file_names_the_cause_and_changes_nothing(server, saved, content, cause):
    assert cause in server.refusal("import", "s", saved(content), "--key", "k")
    assert server.rows("spaces") == []


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [("x,a", 'line 10002, column k: "x"'), ("-1,", "line 10002"), ("0.5,a", "INTEGER")],
)
def test_a_bad_last_row_keeps_every_row_out(grid, saved, last_row, cause):
    grid.run("create", "s", "k INTEGER PRIMARY KEY, v TEXT NOT NULL")
    content = "k,v\n" + "".join(f"{n},a\n" for n in range(10_000)) + last_row
    assert cause in grid.refusal("import", "s", saved(content))
    assert grid.count("s") == 0


def test_what_cannot_be_read_is_named(server, saved, tmp_path):
    assert "the file is empty" in server.refusal("import", "s", saved(""))
    assert "No such file" in server.refusal("import", "s", str(tmp_path / "missing.csv"))
    assert "Is a directory" in server.refusal("import", "s", str(tmp_path))
    assert "not an encoding" in server.refusal("import", "s", saved(CLEAN), "--encoding", "klingon")
    assert "line 2 is not" in server.refusal("import", "s", saved(CLEAN), "--encoding", "ascii")


def test_an_existing_space_decides_the_names_and_types(server, saved):
    server.run("create", "s", "order_id INTEGER, code TEXT, paid BOOLEAN, note TEXT")
    done = server.attempt("import", "s", saved("PAID ,Order ID,code\nyes,007.0,12\n"))
    assert "no column note" in done.stderr
    assert server.rows("query", "s") == [{"order_id": 7, "code": "12", "paid": True, "note": None}]
    assert "no field extra" in server.refusal("import", "s", saved("code,extra\na,b\n"))
    assert "no field extra" in server.refusal("import", "s", saved('{"extra": 1}'))
    assert "code" in server.refusal("import", "s", saved("code\na\n"), "--key", "code")


@pytest.mark.parametrize(
    ("kind", "content", "value"),
    [
        ("DOUBLE", "n,v\n1,(17.75)\n", -17.75),
        ("INTEGER", "n,v\n1,17-\n", -17),
        ("INTEGER", "n,v\n1,1e+05\n", 100_000),
        ("INTEGER", '{"v": 7.0}', 7),
        ("INTEGER", '{"v": "007"}', 7),
        ("DOUBLE", '{"V ": "1.234,5"}', 1234.5),
        ("DOUBLE", '{"v": "n/a"}', None),
        ("DOUBLE", '{"v": 100000000000000000000}', 1e20),
        ("BOOLEAN", '{"v": "yes"}', True),
        ("DATE", '{"v": "31 Jan 2024"}', "2024-01-31"),
        ("TEXT", '{"v": " NA "}', " NA "),
        ("JSON", '{"v_": "7"}', "7"),
    ],
)
def test_a_declared_type_takes_other_spellings(server, saved, kind, content, value):
    server.run("create", "s", f"n INTEGER, v {kind}")
    assert [row["v"] for row in imported(server, saved(content))] == [value]


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("INTEGER", "n,v\n1,1.23457E+11\n", "lost digits"),
        ("INTEGER", "n,v\n1,2.000\n", "--decimal"),
        ("DOUBLE", "n\tv\n2.000\t1.2\n", "--decimal"),
        ("TEXT", 'n\tv\n1\t"5 inch\n2\tb\n3\t6"\n', "--quotes no"),
        ("TEXT", 'n,v\n1,Oslo\n2,"\n3,"\n', "--quotes no"),
        ("DOUBLE", "n\tv\n1\t1.234\n", "--decimal"),
        ("DOUBLE", "n,v\n1,5\nTotal,5\n", "--last-line"),
        ("TEXT", "n,v\n1,a\nn,v\n", "--repeated-header"),
        ("TEXT", "n,w\n1,a\nv,n\n2,b\n", "no field w"),
        ("INTEGER", '{"v": 7.5}', "line 1, column v"),
        ("INTEGER", '{"v": true}', "line 1, column v"),
        ("DOUBLE", '{"v": 9007199254740993}', "line 1, column v"),
        ("INTEGER", '{"v": 1, "v_": 2}', "given twice"),
    ],
)
def test_a_declared_type_is_no_licence_to_guess(server, saved, kind, content, cause):
    server.run("create", "s", f"n INTEGER, v {kind}")
    assert cause in server.refusal("import", "s", saved(content))
    assert server.count("s") == 0


def test_totals_under_the_exact_fields_are_not_taken_for_data(server, saved):
    server.run("create", "s", "city TEXT, people INTEGER")
    path = saved('city,people\nOslo,700\nBergen,300\nTotal,"1,000"\n')
    assert "line 4 looks like totals" in server.refusal("import", "s", path, "--decimal", "point")


@pytest.mark.parametrize("header", ["name,city", '"name","city"'])
def test_joined_files_of_text_add_no_entry_for_a_header(server, saved, header):
    server.run("create", "s", "name TEXT, city TEXT")
    path = saved(f"{header}\nAnn,Oslo\n{header}\nBob,Rome\n")
    assert "line 3 repeats the header" in server.refusal("import", "s", path)


@pytest.mark.parametrize(
    "content",
    [
        "name,city\nAnn,Oslo\n\nBob,Rome\nCy,Bern\n",
        "name,City\n\nAnn,Oslo\n\nBob,Rome\n\nCy,Bern\n",
        "name,A,B,C\nAnn,x,x,x\n\nBob,x,x,x\nCy,x,x,x\n",
        "name,zip\nAnn,12345\n\nBob,SW1A\nCy,54321\n",
        'name,Street\nAnn,"High\nStreet"\nBob,Low\nCy,Mid\n',
    ],
)
def test_empty_rows_among_text_leave_no_doubt(server, saved, content):
    assert sorted(row["name"] for row in imported(server, saved(content))) == ["Ann", "Bob", "Cy"]


def test_stray_quotes_in_tsv_swallow_no_rows(server, saved):
    path = saved('n\tv\n1\t"\n2\tb\n3\t"\n')
    assert "--quotes no" in server.refusal("import", "s", path)
    rows = imported(server, path, "--quotes", "no")
    assert {row["n"]: row["v"] for row in rows} == {1: '"', 2: "b", 3: '"'}


@pytest.mark.parametrize(
    ("early", "late", "kind", "value"),
    [
        (1, "NA", "INTEGER", None),
        (1, "12", "JSON", "12"),
        (1, "gone", "INTEGER", None),
        ("12", 1, "JSON", 1),
        (0.5, 2**53 + 1, "JSON", 2**53 + 1),
        (None, "1/31/2024", "DATE", "2024-01-31"),
        ("2024-01-31", "soon", "TEXT", "soon"),
        ("2024-01-31", "2024-01-31 9:05", "TIMESTAMP", "2024-01-31T09:05:00Z"),
    ],
)
def test_a_late_json_value_counts_towards_the_type(server, saved, early, late, kind, value):
    lines = [{"n": 0, "v": early}] * 6000 + [{"n": 1, "v": late}]
    server.run("import", "s", saved(to_lines(lines)), "--null", "gone")
    assert server.info("s")["fields"] == f"n INTEGER, v {kind}"
    assert server.rows("query", "s", "n = 1") == [{"n": 1, "v": value}]


def test_flags_define_the_new_space(server, saved):
    flags = ["--all-text", "--key", "A,b", "--index", "unit_price", "--delimiter", "|"]
    for _ in range(2):
        server.run("import", "s", saved("a|b|Unit Price\n1|2|3\n"), *flags)
    (space,) = server.rows("spaces")
    assert space["fields"] == 'a TEXT, b TEXT, "Unit Price" TEXT, PRIMARY KEY (a, b)'
    assert (space["options"], space["entries"]) == ('--index "Unit Price"', 1)


def test_columns_without_headings_are_numbered(server, saved):
    assert imported(server, saved(",a\n0,x\n")) == [{"column_1": 0, "a": "x"}]
    server.run("import", "bare", saved("1,x\n"), "--header-line", "0")
    assert server.rows("query", "bare") == [{"column_1": 1, "column_2": "x"}]


def test_json_lines_get_the_types_that_hold_all_their_values(server, saved):
    lines = [{"a": 1, "b": 1, "c": "2024-01-01"}] * 6000 + [{"a": 0.5, "b": "x", "d": None}]
    server.run("import", "s", saved(to_lines(lines)))
    assert server.rows("spaces")[0]["fields"] == "a DOUBLE, b JSON, c DATE, d TEXT"


def test_standard_input_is_imported_and_leaves_no_copy(server, tmp_path):
    server.env["TMPDIR"] = str(tmp_path)
    server.run("import", "s", "-", stdin=CLEAN)
    assert unordered(server.rows("query", "s")) == unordered(ROWS)
    assert os.listdir(tmp_path) == []


def test_cells_and_characters_survive_the_ends_of_reads(server, saved):
    texts = [f'{"😀" * n}"\r\n,' for n in (*range(600), 200_000)]
    content = "v\r\n" + "".join('"' + text.replace('"', '""') + '"\r\n' for text in texts)
    rows = imported(server, saved(content.encode("utf-16")))
    assert sorted(row["v"] for row in rows) == sorted(texts)


def test_a_file_becomes_a_queue_unless_it_is_past_the_capacity(server):
    args = ["import", "s", "-", "--serial-by", "account-id", "--ttl", "1h", "--capacity"]
    text = "Account ID,n\n1,1\n1,2\n"
    assert "don't fit the capacity" in server.refusal(*args, "1", stdin=text)
    server.run(*args, "2", stdin=text)
    assert server.info("s")["options"] == '--ttl 1h --capacity 2 --serial-by "Account ID"'
