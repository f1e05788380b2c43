"""The stubs name what the extension has, and the extension has what the C++ headers name."""

import ast
import re
from pathlib import Path

import pytest
import tuplegrid
from tuplegrid import _native

ROOT = Path(__file__).resolve().parents[2]
HEADERS = [*ROOT.glob("include/tuplegrid/*.h"), *ROOT.glob("patterns/include/*/*/*.h")]
PACKAGE = Path(tuplegrid.__file__).parent


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(body):
    return {
        node.target.id if isinstance(node, ast.AnnAssign) else node.name: node
        for node in body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.AnnAssign)
    }


def members(stubs, name):
    bases = [base.id for base in stubs[name].bases if getattr(base, "id", None) in stubs]
    return set(declared(stubs[name].body)).union(*(members(stubs, base) for base in bases))


NATIVE = declared(ast.parse((PACKAGE / "_native.pyi").read_text()).body)
PATTERNS = declared(ast.parse((PACKAGE / "patterns.pyi").read_text()).body)


@pytest.mark.parametrize(("module", "stubs"), [(_native, NATIVE), (_native.patterns, PATTERNS)])
def test_the_stubs_have_each_name_and_no_other(module, stubs):
    assert public(vars(module)) - {"patterns"} == public(stubs)
    for name in public(stubs):
        if isinstance(stubs[name], ast.ClassDef):
            bound, described = set(dir(getattr(module, name))), members(NATIVE | stubs, name)
            assert public(bound) == public(described)
            assert described <= bound


def in_headers(name):
    """The public part of a C++ class or struct, less its comments."""
    headers = "".join(path.read_text() for path in HEADERS)
    found = re.search(
        rf"^(?:class|struct) (?:\[\[\w+]] )?{name} {{(.*?)^( private:|}};)", headers, re.M | re.S
    )
    return re.sub(r"//.*", "", found[1])


# Browser stands for three classes, and `Match` shows only how it is made.
@pytest.mark.parametrize(
    "name",
    sorted(
        {name for name in public(NATIVE | PATTERNS) if name[0].isupper()}
        - {"Browser", "Turn", "Match", "BuiltInStore"}
    ),
)
def test_each_cpp_method_is_bound(name):
    bound = getattr(_native, name, None) or getattr(_native.patterns, name)
    methods = re.findall(r"^  (?!static )\w[^(\n]* ([a-z_]+)\(", in_headers(name), re.M)
    # Python gives a Server its options as keywords, and has no object for them.
    assert set(methods) - {"size", "options"} <= {*dir(bound), *dir(_native)}


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("PutOptions", lambda space: space.put({}, unknown=1)),
        ("Update", lambda space: space.update(1, unknown=1)),
        ("LockOptions", lambda space: space.lock(1, unknown=1)),
        ("QueryOptions", lambda space: space.query(unknown=1)),
        ("BrowserOptions", lambda space: space.get_browser(unknown=1)),
        ("ListenOptions", lambda space: space.event_browser(unknown=1)),
        ("SpaceOptions", lambda space: tuplegrid.in_memory().create("", "", unknown=1)),
        ("Alteration", lambda space: tuplegrid.in_memory().alter("", unknown=1)),
        ("GridOptions", lambda space: tuplegrid.in_memory().new_session(unknown=1)),
    ],
)
def test_each_cpp_option_is_a_keyword_and_in_the_stubs(name, call):
    with pytest.raises(TypeError) as refusal:
        call(tuplegrid.in_memory().create("any", "n INTEGER"))
    keywords = set(str(refusal.value).partition("there are: ")[2].split(", "))
    assert keywords == members(NATIVE, f"_{name}")
    assert keywords == set(re.findall(r" (\w+)(?:\{}| = [^;]*(?<!default));", in_headers(name)))
