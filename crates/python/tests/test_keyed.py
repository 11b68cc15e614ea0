"""The manual's recipe for keys that a stranger chooses."""

import manual
import pytest

from bloomline import BloomFilter

keyed, fingerprint, load_keyed = (
    manual.recipes()[name] for name in ["keyed", "fingerprint", "load_keyed"]
)
SECRET, GUESS = bytes(range(32)), bytes(32)
NAMES = ["", "é", "\ud800", *(f"user {number}" for number in range(1000))]


def filled(prepare):
    names = BloomFilter(len(NAMES), 0.01)
    names.update(map(prepare, NAMES))
    return names


@pytest.mark.parametrize(
    ("ours", "theirs", "share"),
    [
        (str, str, pytest.approx(1)),
        (lambda key: keyed(key, SECRET), lambda key: keyed(key, GUESS), pytest.approx(0, abs=0.03)),
    ],
    ids=["as they are", "keyed"],
)
def test_false_positives_that_are_worked_out_on_a_copy(ours, theirs, share):
    real, copy = filled(ours), filled(theirs)
    chosen = [key for key in map("other {}".format, range(100_000)) if theirs(key) in copy]
    assert len(chosen) > 500
    assert sum(real.contains_many(map(ours, chosen))) / len(chosen) == share


def test_a_saved_filter_opens_only_with_its_secret(tmp_path):
    names, path = filled(lambda key: keyed(key, SECRET)), tmp_path / "names.bloom"
    names.metadata = fingerprint(SECRET)
    names.save(path)
    assert all(load_keyed(path, SECRET).contains_many(keyed(name, SECRET) for name in NAMES))
    assert SECRET not in path.read_bytes()
    assert fingerprint(SECRET) != keyed("", SECRET)
    with pytest.raises(ValueError, match="another secret"):
        load_keyed(path, GUESS)
