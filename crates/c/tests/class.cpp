// The C++ class. It writes files in the working folder.
#include <bloomline.hpp>
#include <list>
#include <numeric>
#include <sstream>

#include "check.h"

using bloomline::filter;
using Positions = std::vector<std::size_t>;

static_assert(std::is_nothrow_move_constructible_v<filter> && std::is_nothrow_move_assignable_v<filter>);
static_assert(!std::is_copy_constructible_v<filter>);

#define THROWS(call, code, words)                                                   \
  try {                                                                             \
    call;                                                                           \
    CHECK(!"thrown");                                                               \
  } catch (const bloomline::error& error) {                                         \
    CHECK(error.status() == BLOOMLINE_##code && strstr(error.what(), words));       \
  }

// Its iterator reads each word into the same string.
struct Words {
  std::istringstream text;
  auto begin() { return std::istream_iterator<std::string>(text); }
  auto end() { return std::istream_iterator<std::string>(); }
};

static void single_keys() {
  filter keys(100, 1e-6);
  CHECK(keys.insert(short(-5)) && !keys.insert(-5LL) && keys.contains(-5.0) && keys.contains(-5.0f));
  CHECK(keys.insert(4000000000u) && keys.contains(4e9) && !keys.contains(true));
  CHECK(keys.insert("ab") && keys.contains(std::string("ab")) && !keys.contains("a"));
  CHECK(keys.contains(std::vector<unsigned char>{'a', 'b'}) && keys.contains(bloomline::bytes{"abc", 2}));
  THROWS(keys.insert(static_cast<const char*>(nullptr)), INVALID_ARGUMENT, "null");
}

static void ranges() {
  std::vector<std::uint64_t> ids(2500), bitmap(100, ~0ULL);
  std::iota(ids.begin(), ids.end(), 0);
  filter keys(10000, 1e-6), listed = keys.empty_like();
  keys.insert_all(ids);
  listed.insert_all(std::list<short>(ids.begin(), ids.end()));
  CHECK(keys == listed);
  CHECK(keys.contains_all(std::vector<long long>(ids.begin(), ids.end()), bitmap) == 2500);
  CHECK(bitmap.size() == 40 && bitmap.back() == 15);
  const double numbers[] = {0.5, 7, 2500, 2499};
  CHECK(keys.select(numbers) == (Positions{1, 3}));
  CHECK(keys.select(std::array{true}) == Positions{0} && keys.select(std::list<int>()).empty());

  std::string text;
  std::vector<std::string> words;
  for (auto id : ids) text += words.emplace_back("w" + std::to_string(id)) + ' ';
  keys.insert_all(Words{std::istringstream(text)});
  CHECK(keys.contains_all(words, bitmap) == 2500);
  CHECK(keys.select(std::array{"x", "w7"}) == Positions{1});
  CHECK(keys.select(std::vector<std::array<unsigned char, 2>>{{'w', '7'}, {'w', 'x'}}) == Positions{0});
}

static void key_types() {
  bloomline::options options{};
  options.capacity = 100, options.key_type = "ip";
  filter addresses(options);
  addresses.insert("::ffff:10.0.0.1");
  CHECK(addresses.contains("10.0.0.1") && addresses.info().kinds == std::string("ip"));
  THROWS(addresses.contains(1), KEY_TYPE, "ip");
  THROWS(addresses.select(std::array{"::1", "alice"}), UNREADABLE_KEY, "alice");
}

static void storing_and_moving() {
  filter keys(100000), other = keys.empty_like();
  keys.insert(1), other.insert(2);
  CHECK((keys |= other).contains(2) && (keys.clone() &= other) == other && keys != other);
  CHECK(keys.fold_to_rate(0.01) && !keys.usage().is_empty);
  keys.set_metadata("note");
  keys.save("class.bloom");
  std::string stored = keys.to_bytes();
  CHECK(filter::load("class.bloom") == keys && filter::map("class.bloom").metadata() == "note");
  CHECK(filter::view(stored.data(), stored.size()) == filter::from_bytes(stored.data(), stored.size()));
  THROWS(filter::load("missing.bloom"), IO, "missing.bloom");
  THROWS(keys.save(std::string("class.bloom\0.old", 16)), INVALID_ARGUMENT, "zero byte");
  THROWS(filter(10, 2), INVALID_ARGUMENT, "rate is 2");

  other = std::move(keys);
  CHECK(other.contains(1));
  THROWS(keys.contains(1), INVALID_ARGUMENT, "null");
  other.clear();
  CHECK(other.usage().is_empty);
}

static void forgetting() {
  bloomline::options options{};
  options.capacity = 100, options.counting = true;
  filter live(options);
  live.insert_all(std::array{"a", "a", "b"});
  CHECK(live.remove("a") && live.remove("b") && !live.remove(7));
  CHECK(live.live_filter().select(std::array{"a", "b"}) == Positions{0});
  THROWS(live.advance(), MISMATCH, "");
}

int main() {
  forgetting();
  single_keys();
  ranges();
  key_types();
  storing_and_moving();
}
