"""Makes the files in this folder. Run it with release 0.1.0's package and command installed."""

import hashlib
import subprocess
import uuid
from pathlib import Path

from bloomline import BloomFilter

FOLDER = Path(__file__).parent
NUMBERS = range(200)
WORDS = [f"Word {number}" for number in NUMBERS]
DIGESTS = [hashlib.sha1(word.encode()).digest() for word in WORDS]
UUIDS = [uuid.UUID(bytes=digest[:16]) for digest in DIGESTS]
NESTED = [(number, (word, 443)) for number, word in zip(NUMBERS, WORDS, strict=True)]


def by_command(name, key_type, lines):
    arguments = ["-o", FOLDER / name, "--force", "-n", "500", "--type", key_type]
    text = "".join(f"{line}\n" for line in lines)
    subprocess.run(["bloomline", "build", *arguments], input=text, text=True, check=True)
    return BloomFilter.load(FOLDER / name)


def by_python(name, keys, start):
    start.update(keys)
    start.save(FOLDER / name)


if __name__ == "__main__":
    by_command("hex.bloom", "hex", [digest.hex() for digest in DIGESTS])
    # That release let Python add any key to the command's filters.
    by_python("text.bloom", NUMBERS, by_command("text.bloom", "text", WORDS))
    by_python("int64.bloom", WORDS, by_command("int64.bloom", "int64", NUMBERS))
    by_python("growing.bloom", [*NUMBERS, *WORDS], BloomFilter(50, growing=True))
    by_python("rule.bloom", [*UUIDS, *WORDS], BloomFilter(500, ignore_case=True, trim=True))
    by_python("nested.bloom", NESTED, BloomFilter(500))
