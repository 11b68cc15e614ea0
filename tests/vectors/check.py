"""Check the vectors in this folder with a reader written from docs/format.md alone.

Needs the xxhash package. Run it as: python tests/vectors/check.py
"""

import ipaddress
import json
import math
import struct
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from pathlib import Path

import xxhash

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15
FACTOR = 0xF1357AEB
SECRET = (0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3, 0x589965CC75374CC3)
BYTES, POSITIVE, NEGATIVE, NOT_FINITE, INSTANT, SPAN, TUPLE, NESTED, MISSING, SEQUENCE = (
    n * GOLDEN & MASK for n in range(10)
)
HEX = 4
CHUNK = 65536
FIXED, GROWING, BY_COUNT, BY_TIME, COUNTING = range(5)
# A window by time was advanced after each run of this many keys.
KEYS_A_PERIOD = 13


def wyhash(data: bytes, seed: int) -> int:
    def mum(a: int, b: int) -> int:
        return (a * b >> 64) ^ (a * b & MASK)

    def read(at: int, size: int = 8) -> int:
        return int.from_bytes(data[at : at + size], "little")

    size, at, state = len(data), 0, seed ^ SECRET[0]
    if size > 16:
        lanes = [state] * 3
        while size - at > 48:
            lanes = [
                mum(read(at + 16 * i) ^ SECRET[i + 1], read(at + 16 * i + 8) ^ lanes[i])
                for i in range(3)
            ]
            at += 48
        state = lanes[0] ^ lanes[1] ^ lanes[2]
        while size - at > 16:
            state, at = mum(read(at) ^ SECRET[1], read(at + 8) ^ state), at + 16
        a, b = read(size - 16), read(size - 8)
    elif size >= 4:
        step = size // 8 * 4
        a, b = read(0, 4) << 32 | read(step, 4), read(size - 4, 4) << 32 | read(size - 4 - step, 4)
    else:
        a, b = (data[0] << 16 | data[size // 2] << 8 | data[-1] if data else 0), 0
    return mum(SECRET[1] ^ size, mum(a ^ SECRET[1], b ^ state))


def xorshift(word: int) -> int:
    return word ^ word >> 32


def step(word: int) -> int:
    return xorshift(word) * FACTOR & MASK


def mix(word: int, salt: int) -> int:
    return step(step((word ^ salt) * FACTOR & MASK))


def number_hash(number: Fraction) -> int:
    if number.denominator == 1 and -(2**63) <= number < 2**64:
        return int(number) & MASK
    rest, exponents = abs(number), []
    for prime in (2, 5):
        exponent = 0
        while rest.denominator % prime == 0:
            rest, exponent = rest * prime, exponent - 1
        while rest.numerator % prime == 0:
            rest, exponent = rest / prime, exponent + 1
        exponents.append(exponent)
    magnitude, (twos, fives) = int(rest), exponents
    domain = NEGATIVE if number < 0 else POSITIVE
    if magnitude >= 2**128:
        data = magnitude.to_bytes((magnitude.bit_length() + 7) // 8, "little")
        return wyhash(data + struct.pack("<qq", twos, fives), domain)
    odd = magnitude * pow(5, fives, 2**128) % 2**128
    if twos >= 0 and -(2**63) <= (whole := (-odd if number < 0 else odd) << twos) < 2**64:
        return whole & MASK
    return wyhash(odd.to_bytes(16, "little") + struct.pack("<q", twos), domain)


def then(hashed: int, part: int) -> int:
    return (xorshift(step(mix(hashed, TUPLE))) + part) & MASK


def structure_hash(value: object, rule: int, version: int) -> int:
    """Hash a key in JSON: an array is a tuple, and an object is a sequence or a key of its kind."""

    def part_hash(part: object, version: int) -> int:
        hashed = structure_hash(part, rule, version)
        while isinstance(part, list) and len(part) == 1:
            part = part[0]
        return xorshift(step(mix(hashed, NESTED))) if isinstance(part, list) and version else hashed

    match value:
        case None:
            return MISSING
        case int():
            return value & MASK
        case str():
            return key_hash("text", value, rule)
        case []:
            return TUPLE
        case [only]:
            return structure_hash(only, rule, version)
        case list():
            return reduce(then, (part_hash(part, version) for part in value))
        case {"sequence": items} if all(item in range(256) for item in items):
            return key_hash("bytes", bytes(items).hex(), rule)
        case {"sequence": items}:
            return reduce(then, [*(part_hash(item, 1) for item in items), len(items)], SEQUENCE)
    assert isinstance(value, dict)
    [(kind, text)] = value.items()
    return key_hash(kind, text, rule, version)


def key_hash(kind: str, value: str, rule: int = 0, version: int = 0) -> int:
    if version and kind in {"ip", "uuid"}:
        rule = 0

    def bytes_hash(data: bytes) -> int:
        data = data.strip(b" \t\n\x0c\r") if rule & 2 else data
        return wyhash(data.lower() if rule & 1 else data, BYTES)

    match kind:
        case "text":
            return bytes_hash(value.encode())
        case "json":
            return structure_hash(json.loads(value), rule, version)
        case "bytes" | "uuid":
            return bytes_hash(bytes.fromhex(value))
        case "ip":
            return bytes_hash(
                ipaddress.IPv6Address(value if ":" in value else f"::ffff:{value}").packed
            )
        case "float" if not math.isfinite(float(value)):
            return wyhash(value.encode(), NOT_FINITE)
        case "float":
            return number_hash(Fraction(float(value)))
        case "big":
            return number_hash(Fraction(int.from_bytes(bytes.fromhex(value), "little")))
        case "instant" | "span":
            nanos, tag = int(value), INSTANT if kind == "instant" else SPAN
            if -(2**63) <= nanos < 2**63:
                return (nanos & MASK) ^ tag
            return wyhash(nanos.to_bytes(16, "little", signed=True), tag)
        case "tuple" if not value:
            return TUPLE
        case "tuple":
            parts = (bytes_hash(part.encode()) for part in value.split(","))
            return reduce(then, parts)
    return number_hash(Fraction(value))


def positions(plan: bytes, hashed: int) -> Iterator[int]:
    layout, k, segments, blocks, seed = struct.unpack_from("<BBBxIQ", plan)
    for segment in range(segments):
        word = mix(hashed, xorshift(step(mix(seed, GOLDEN * (segment + 1) & MASK))))
        if layout == 2:
            for _ in range(k):
                yield 512 * (word * blocks >> 64) + xorshift(word) % 512
                word = step(word)
            return
        first, width = step(word), min(k, 8)
        start = 512 * (segment * blocks + (word * blocks >> 64)) + (
            256 * (first >> 63) if k == 4 else 0
        )
        for pattern in (first, xorshift(step(first)))[: 2 if k == 16 else 1]:
            for index, byte in enumerate(pattern.to_bytes(8, "little")[:width]):
                yield start + 32 * (index + width * (byte // 128)) + 31 - byte % 32


def check_window(plan: bytes, kind: int, state: bytes, blocks: bytes, hashes: list[int]) -> None:
    """Insert the keys in order, and arrive at the same bits and state."""
    count, all_blocks = int.from_bytes(state[:4], "little"), int.from_bytes(plan[4:8], "little")
    assert all_blocks % count == 0
    one = plan[:4] + struct.pack("<I", all_blocks // count) + plan[8:]
    period = max(1, -(-int.from_bytes(plan[16:24], "little") // (count - 1)))
    generations: list[set[int]] = [set() for _ in range(count)]
    current, room = 0, period
    for index, hashed in enumerate(hashes):
        if room == 0 if kind == BY_COUNT else index > 0 and index % KEYS_A_PERIOD == 0:
            current, room = (current + 1) % count, period
            generations[current].clear()
        generations[current].update(positions(one, hashed))
        room -= 1
    assert state == struct.pack("<IIQ", count, current, room if kind == BY_COUNT else 0)
    assert int.from_bytes(blocks, "little") == sum(
        1 << 512 * (bit // 512 * count + index) + bit % 512
        for index, generation in enumerate(generations)
        for bit in generation
    )


def check_counts(plan: bytes, sections: list[bytes], hashes: list[int]) -> None:
    """Key `i` was left in `i % 7` times."""
    blocks, planes = (int.from_bytes(section, "little") for section in sections[:2])
    counts: Counter[int] = Counter()
    for index, hashed in enumerate(hashes):
        counts.update(dict.fromkeys(positions(plan, hashed), index % 7))
    for bit in range(8 * len(sections[0])):
        low, high = (
            planes >> 1024 * (bit // 512) + 512 * plane + bit % 512 & 1 for plane in (0, 1)
        )
        assert blocks >> bit & 1 == (counts[bit] > 0)
        assert low + 2 * high == min(max(counts[bit] - 1, 0), 3)
    large = [bit << 21 | count - 4 for bit, count in sorted(counts.items()) if count > 4]
    assert large
    assert sections[2] == struct.pack(f"<{len(large)}Q", *large)


def check_filter(stored: bytes, keys: list[list[str]]) -> None:
    magic, version, rule, filter_kind, stages, metadata_size, check, kinds = struct.unpack_from(
        "<8sHBBHHII", stored
    )
    assert magic == b"\x89BLOOM\r\n"
    expected = reduce(int.__xor__, (wyhash(bytes(range(n)), 0) for n in (3, 11, 35, 70)))
    assert check == expected % 2**32
    assert kinds == expected >> 32 if version == 1 else version == 2 and 0 < kinds < 2**31
    header = stored[: -(-(32 + 32 * stages + 16 * (filter_kind != FIXED)) // 64) * 64]
    seed = xxhash.xxh3_64_intdigest(header[:-8])
    assert header[-8:] == struct.pack("<Q", seed)

    plans = [header[24 + 32 * stage :][:32] for stage in range(stages)]
    sizes = [64 * plan[2] * int.from_bytes(plan[4:8], "little") for plan in plans]
    state = header[24 + 32 * stages :][:16]
    if filter_kind == COUNTING:
        sizes += [2 * sizes[0], 8 * int.from_bytes(state[:8], "little")]
    sections, rest = [], stored[len(header) :]
    for size in [*sizes, metadata_size]:
        sections.append(rest[:size])
        rest = rest[size:]
    chunks = [part[at : at + CHUNK] for part in sections for at in range(0, len(part), CHUNK)]
    checksums = b"".join(
        struct.pack("<Q", xxhash.xxh3_64_intdigest(chunk, (seed + index) & MASK))
        for index, chunk in enumerate(chunks)
    )
    assert rest == checksums + xxhash.xxh3_128_intdigest(header + checksums).to_bytes(16, "little")

    key_type, hash_version = divmod(plans[0][3], 16)
    if key_type == HEX:
        keys = [key for key in keys if key[0] == "bytes"]
        assert kinds == 1 << 1
    hashes = [key_hash(kind, value, rule, hash_version) for kind, value, _ in keys]
    if filter_kind in {BY_COUNT, BY_TIME}:
        check_window(plans[0], filter_kind, state, sections[0], hashes)
    elif filter_kind == COUNTING:
        check_counts(plans[0], sections, hashes)
    else:
        check_stages(plans, sections[:-1], hashes)


def check_stages(plans: list[bytes], sections: list[bytes], hashes: list[int]) -> None:
    """Every key is found, and no other bit is set."""
    actual = [int.from_bytes(section, "little") for section in sections]
    stages, explained = len(plans), [0] * len(plans)
    for hashed in hashes:
        masks = [sum({1 << bit for bit in positions(plan, hashed)}) for plan in plans]
        holders = [stage for stage in range(stages) if masks[stage] & ~actual[stage] == 0]
        assert holders, hashed
        explained[holders[0]] |= masks[holders[0]]
    assert explained == actual


def main() -> None:
    folder = Path(__file__).parent
    keys: list[list[str]] = []
    for version, name in [(1, "keys.tsv"), (2, "keys-v2.tsv")]:
        keys += [line.split("\t") for line in (folder / name).read_text("utf-8").splitlines()]
        for kind, value, expected in keys:
            assert f"{key_hash(kind, value, 0, version - 1):016x}" == expected, (kind, value)
        filters = sorted(folder.glob(f"v{version}-*.bloom"))
        assert filters
        for path in filters:
            check_filter(path.read_bytes(), keys)
        print(f"version {version}: {len(keys)} keys and {len(filters)} filters follow the page")


if __name__ == "__main__":
    main()
