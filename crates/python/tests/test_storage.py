"""Bytes, pickles, paths and file objects."""

import errno
import gzip
import io
import pickle

import pytest

from bloomline import BloomFilter, GuavaFilter

KINDS = [
    {"capacity": 1000},
    {"capacity": 1000, "rate": 1e-5, "layout": "compact", "seed": 2**64 - 1},
    {"capacity": 1000, "layout": "classic", "trim": True},
    {"capacity": 10, "growing": True},
    {"key_type": "int64"},
    {},
]


def holding(keys, **options):
    filled = BloomFilter(**options)
    filled.update(keys)
    return filled


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_every_way_of_storing_gives_the_same_filter(options, tmp_path):
    keys, path = holding(range(1000), **options), tmp_path / "keys.bloom"
    keys.metadata = b"note"
    keys.save(path)
    assert path.read_bytes() == keys.to_bytes()
    for loaded in [
        BloomFilter.load(path),
        BloomFilter.load(str(path), mmap=True),
        *(BloomFilter.from_bytes(kind(keys.to_bytes())) for kind in (bytes, bytearray, memoryview)),
        *(pickle.loads(pickle.dumps(keys, protocol)) for protocol in range(6)),
    ]:
        assert loaded == keys
        assert (loaded.metadata, loaded.layout) == (b"note", options.get("layout", "blocked"))
        assert all(loaded.contains_many(range(1000)))


def test_writing_to_a_mapped_filter_leaves_its_file_alone(tmp_path):
    path = tmp_path / "keys.bloom"
    holding(["a"], capacity=100).save(path)
    mapped, reader = (BloomFilter.load(path, mmap=True) for _ in range(2))
    assert mapped.add("b")
    assert "b" not in BloomFilter.load(path)
    mapped.save(path)
    assert BloomFilter.load(path).contains_many(["a", "b"]) == [True, True]
    assert reader.contains_many(["a", "b"]) == [True, False]


def test_damage_is_an_error(tmp_path):
    whole, path = holding(["a"], capacity=10).to_bytes(), tmp_path / "keys.bloom"
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"keys\.bloom"):
                BloomFilter.load(path, mmap=at % 2 == 1)
            with pytest.raises(ValueError, match=r"\w"):
                BloomFilter.from_bytes(damaged)


def test_an_error_from_the_system_has_its_errno_and_file_name(tmp_path):
    (tmp_path / "file").touch()
    for path, code in [
        (tmp_path / "absent" / "keys.bloom", errno.ENOENT),
        (tmp_path / "file" / "keys.bloom", errno.ENOTDIR),
    ]:
        for call in BloomFilter(10).save, BloomFilter.load, GuavaFilter(1, key_type="text").save:
            with pytest.raises(OSError, match=r"keys\.bloom") as caught:
                call(path)
            assert (caught.value.errno, caught.value.filename) == (code, str(path))
            assert isinstance(caught.value, type(OSError(code, "")))


def test_a_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "keys.bloom"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError) as caught:
        BloomFilter(10).save(path)
    assert (caught.value.errno, path.read_bytes()) == (errno.EACCES, b"old")


def test_a_dangling_link_is_followed(tmp_path):
    (tmp_path / "link").symlink_to("target")
    BloomFilter(10).save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert BloomFilter.load(tmp_path / "target") == BloomFilter(10)


def test_file_objects_hold_filters_one_after_another(tmp_path):
    large, small = holding(range(1000), capacity=2_000_000), holding(["a"])
    theirs = GuavaFilter(10, key_type="text")
    with gzip.open(tmp_path / "keys.gz", "wb", 1) as file:
        for keys in large, theirs, small:
            keys.save(file)
        file.write(b"rest")
    with gzip.open(tmp_path / "keys.gz", "rb") as file:
        assert BloomFilter.load(file) == large
        assert GuavaFilter.load(file, "text") == theirs
        assert BloomFilter.load(file) == small
        assert file.read() == b"rest"


class Trickle(io.RawIOBase):
    """An unbuffered file that moves a few bytes at each call, as a socket may."""

    def __init__(self):
        self.content = io.BytesIO()

    def write(self, data):
        return self.content.write(data[:7])

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[:7])


def test_short_reads_and_writes_are_continued():
    keys, file = holding(range(100), capacity=100), Trickle()
    keys.save(file)
    assert file.content.getvalue() == keys.to_bytes()
    file.content.seek(0)
    assert BloomFilter.load(file) == keys


def test_a_file_object_that_cannot_serve_is_an_error():
    keys, closed = BloomFilter(10), io.BytesIO()
    closed.close()
    for call in keys.save, BloomFilter.load:
        for place in io.StringIO(), 7:
            with pytest.raises(TypeError, match="binary mode"):
                call(place)
        with pytest.raises(ValueError, match="closed file"):
            call(closed)
    with pytest.raises(ValueError, match="needs a path"):
        BloomFilter.load(io.BytesIO(keys.to_bytes()), mmap=True)
    with pytest.raises(ValueError, match=r"short|ends"):
        BloomFilter.load(io.BytesIO(keys.to_bytes()[:-1]))
