"""Each limit of a pattern, just below and just above."""

from refusal import refused
from tuplegrid.patterns import BlobSpace, Linda, Semaphore, StoredSpace, folder_store


def test_a_linda_tuple_may_have_64_values(grid):
    linda = Linda(grid)
    with refused("invalid_argument", "1 to 64 values"):
        linda.write([1] * 65)
    linda.write([1] * 64)
    assert linda.take([1] * 64, 0) == (1,) * 64


def test_a_semaphore_may_have_65536_permits(grid):
    with refused("invalid_argument", "1 to 65536 permits"):
        Semaphore(grid, "seats", 65_537)
    assert grid.spaces() == []
    assert Semaphore(grid, "seats", 65_536).space.count() == 65_536


def test_a_blob_may_have_1000_properties_with_names_of_100_bytes(grid):
    blobs = BlobSpace(grid, "blobs")
    properties = {f"p{n:099}": n for n in range(1000)}
    with refused("too_large", "at most 1000 properties"):
        blobs.put(b"", properties | {"more": 0})
    with refused("invalid_tuple", "1 to 100 bytes"):
        blobs.put(b"", {"p" * 101: 0})
    blobs.put(b"", properties)
    assert blobs.count() == blobs.count(f"p{999:099} = 999") == 1


def test_a_files_name_may_have_255_bytes(grid, tmp_path):
    space = grid.create("notes", "name TEXT PRIMARY KEY")
    longest = "n" * (255 - len(".json"))
    with StoredSpace(grid, space, folder_store(tmp_path, space.definition())) as stored:
        with refused("too_large", "too long for the name of a file"):
            stored.put({"name": longest + "n"})
        stored.put({"name": longest})
        stored.flush()
    assert [file.name for file in tmp_path.iterdir()] == [f"{longest}.json"]
