// bloomline for C++17: one movable class over bloomline.h, whose rules for keys and threads hold here.
//
// A key is a number; text, which is whatever converts to std::string_view; or bytes, which are
// bloomline::bytes or a contiguous range of unsigned char or std::byte. Failures throw
// bloomline::error.
#ifndef BLOOMLINE_HPP
#define BLOOMLINE_HPP

#include <bloomline.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace bloomline {

using options = bloomline_options;

/// Bytes that are borrowed: `bytes{data, size}`.
using bytes = bloomline_slice;

class error : public std::runtime_error {
 public:
  error(bloomline_status status, const char* message) : std::runtime_error(message), status_(status) {}
  bloomline_status status() const noexcept { return status_; }

 private:
  bloomline_status status_;
};

namespace detail {

inline void check(bloomline_status status) {
  if (status != BLOOMLINE_OK) throw error(status, bloomline_last_error());
}

/// The C calls for keys of type T.
template <class T> struct calls;
#define BLOOMLINE_CALLS(type, one, many)                            \
  template <> struct calls<type> {                                  \
    static constexpr auto insert = bloomline_insert_new_##one;      \
    static constexpr auto contains = bloomline_try_contains_##one;  \
    static constexpr auto remove = bloomline_remove_##one;          \
    static constexpr auto insert_all = bloomline_insert_##many;     \
    static constexpr auto contains_all = bloomline_contains_##many; \
  }
BLOOMLINE_CALLS(std::uint64_t, u64, u64_batch);
BLOOMLINE_CALLS(std::int64_t, i64, i64_batch);
BLOOMLINE_CALLS(std::uint32_t, u64, u32_batch);
BLOOMLINE_CALLS(std::int32_t, i64, i32_batch);
BLOOMLINE_CALLS(double, f64, f64_batch);
BLOOMLINE_CALLS(float, f32, f32_batch);
BLOOMLINE_CALLS(std::string_view, text, text_slices);
BLOOMLINE_CALLS(bytes, bytes, bytes_slices);
#undef BLOOMLINE_CALLS

template <class T, class... Others>
constexpr bool is_any = (std::is_same_v<T, Others> || ...);

/// What a contiguous range holds, or void.
template <class Range, class = void> struct contiguous { using item = void; };
template <class Range>
struct contiguous<Range, std::void_t<decltype(std::data(std::declval<const Range&>()) +
                                              std::size(std::declval<const Range&>()))>> {
  using item = std::remove_cv_t<std::remove_reference_t<decltype(*std::data(std::declval<const Range&>()))>>;
};

/// A key as one of the types that have `calls`.
template <class Key>
auto canonical(const Key& key) {
  static_assert(!is_any<Key, char, wchar_t, char16_t, char32_t>,
                "a character could be text or a number: pass a string, or cast it");
  if constexpr (std::is_integral_v<Key> && sizeof(Key) == 8) {
    return std::conditional_t<std::is_signed_v<Key>, std::int64_t, std::uint64_t>(key);
  } else if constexpr (std::is_integral_v<Key> && sizeof(Key) < 8) {
    return std::conditional_t<std::is_signed_v<Key>, std::int32_t, std::uint32_t>(key);
  } else if constexpr (is_any<Key, float, double, bytes>) {
    return key;
  } else if constexpr (is_any<typename contiguous<Key>::item, unsigned char, std::byte>) {
    return bytes{std::data(key), std::size(key)};
  } else {
    static_assert(std::is_convertible_v<const Key&, std::string_view>,
                  "a key is a number of up to 64 bits, text or bytes");
    if constexpr (std::is_pointer_v<Key>) {
      if (!key) throw error(BLOOMLINE_INVALID_ARGUMENT, "key is null");
    }
    return std::string_view(key);
  }
}

inline bytes slice(bytes key) { return key; }
inline bytes slice(std::string_view key) { return {key.data(), key.size()}; }

/// Calls a single-key function that has a bool to give.
template <class Call, class Filter, class Key>
bool ask(Call call, Filter* filter, Key key) {
  bool answer;
  if constexpr (std::is_arithmetic_v<Key>) {
    check(call(filter, key, &answer));
  } else {
    check(call(filter, static_cast<const char*>(slice(key).data), slice(key).size, &answer));
  }
  return answer;
}

/// Says whether an iterator's items stay where they are when it moves on.
template <class Iterator, class = void> constexpr bool is_stable = false;
template <class Iterator>
constexpr bool is_stable<Iterator, std::enable_if_t<std::is_base_of_v<std::forward_iterator_tag,
    typename std::iterator_traits<Iterator>::iterator_category>>> =
    std::is_lvalue_reference_v<decltype(*std::declval<Iterator&>())>;

/// Hands `each` the calls for a range's keys, and the keys as arrays. All but the last have a
/// multiple of 64.
template <class Range, class Each>
void for_each_run(Range& keys, Each each) {
  using std::begin, std::end;
  using Iterator = decltype(begin(keys));
  using Key = decltype(canonical(*begin(keys)));
  using Item = typename contiguous<Range>::item;
  constexpr std::size_t run_length = 1024;
  if constexpr (std::is_same_v<Item, Key> && !std::is_same_v<Key, std::string_view>) {
    each(calls<Key>{}, std::data(keys), std::size(keys));
  } else {
    constexpr bool is_number = std::is_arithmetic_v<Key>;
    std::array<std::conditional_t<is_number, Key, bytes>, run_length> run;
    std::vector<std::string> copies(is_number || is_stable<Iterator> ? 0 : run_length);
    std::size_t count = 0;
    for (auto&& key : keys) {
      if constexpr (is_number) {
        run[count] = canonical(key);
      } else {
        run[count] = slice(canonical(key));
        if constexpr (!is_stable<Iterator>) {
          auto start = static_cast<const char*>(run[count].data);
          run[count] = slice(copies[count].assign(start, start + run[count].size));
        }
      }
      if (++count == run_length) each(calls<Key>{}, run.data(), std::exchange(count, 0));
    }
    if (count > 0) each(calls<Key>{}, run.data(), count);
  }
}

}  // namespace detail

/// A Bloom filter. One that has been moved from throws from every call that uses it.
class filter {
 public:
  /// An empty filter whose false-positive rate stays at or under `rate` up to `capacity` keys.
  explicit filter(std::size_t capacity, double rate = 0.01) : filter(make(bloomline_new, capacity, rate)) {}
  explicit filter(const options& choices) : filter(make(bloomline_new_with, &choices)) {}

  static filter load(const std::filesystem::path& path) { return make(bloomline_load, name(path).c_str()); }
  /// Nothing may write to the file or truncate it while the filter lives.
  static filter map(const std::filesystem::path& path) { return make(bloomline_map, name(path).c_str()); }
  static filter from_bytes(const void* stored, std::size_t size) { return make(bloomline_from_bytes, stored, size); }
  /// Probes the bytes in place. Keep them, unchanged, while the filter lives.
  static filter view(const void* stored, std::size_t size) { return make(bloomline_view, stored, size); }

  filter clone() const { return make(bloomline_clone, get()); }
  filter empty_like() const { return make(bloomline_empty_like, get()); }

  /// Adds a key, and says whether it was new.
  template <class Key>
  bool insert(const Key& key) {
    auto plain = detail::canonical(key);
    return detail::ask(detail::calls<decltype(plain)>::insert, get(), plain);
  }

  /// Says whether the key may have been inserted. False is certain.
  template <class Key>
  bool contains(const Key& key) const {
    auto plain = detail::canonical(key);
    return detail::ask(detail::calls<decltype(plain)>::contains, get(), plain);
  }

  /// Adds every key of a range, at batch speed. If one is refused, earlier ones may have gone in.
  template <class Range>
  void insert_all(Range&& keys) {
    detail::for_each_run(keys, [&](auto calls, auto* run, std::size_t count) {
      detail::check(calls.insert_all(get(), run, count));
    });
  }

  /// Probes a range into a bitmap, which is resized to fit: key i is bit i % 64 of word i / 64.
  /// Returns the number of hits. With a bitmap that is used again, this is the fastest probe.
  template <class Range>
  std::size_t contains_all(Range&& keys, std::vector<std::uint64_t>& bitmap) const {
    std::size_t words = 0, total = 0;
    detail::for_each_run(keys, [&](auto calls, auto* run, std::size_t count) {
      std::size_t start = std::exchange(words, words + BLOOMLINE_BITMAP_WORDS(count)), hits;
      if (bitmap.size() < words) bitmap.resize(words);
      detail::check(calls.contains_all(get(), run, count, bitmap.data() + start, &hits));
      total += hits;
    });
    bitmap.resize(words);
    return total;
  }

  /// The positions in a range of the keys that may have been inserted, in order.
  template <class Range>
  std::vector<std::size_t> select(Range&& keys) const {
    std::vector<std::uint64_t> bitmap;
    std::vector<std::size_t> positions(contains_all(keys, bitmap));
    // Every position is written, and only a hit's is kept, so nothing branches on an answer.
    for (std::size_t at = 0, hits = 0; hits < positions.size(); ++at) {
      positions[hits] = at;
      hits += bitmap[at / 64] >> at % 64 & 1;
    }
    return positions;
  }

  /// Takes one insert of a key out of a counting filter, and says whether it was found. Remove only
  /// keys that were inserted, or others may be lost.
  template <class Key>
  bool remove(const Key& key) {
    auto plain = detail::canonical(key);
    return detail::ask(detail::calls<decltype(plain)>::remove, get(), plain);
  }
  /// An ordinary filter of a counting filter's keys.
  filter live_filter() const { return make(bloomline_live_filter, get()); }
  /// Ends a period of a window by time.
  void advance() { detail::check(bloomline_advance(get())); }

  void clear() { detail::check(bloomline_clear(get())); }
  filter& operator|=(const filter& other) { return detail::check(bloomline_union(get(), other.get())), *this; }
  filter& operator&=(const filter& other) { return detail::check(bloomline_intersect(get(), other.get())), *this; }
  /// Says whether it shrank.
  bool fold_to_rate(double rate) { return detail::ask(bloomline_fold_to_rate, get(), rate); }

  void save(const std::filesystem::path& path) const { detail::check(bloomline_save(get(), name(path).c_str())); }
  std::string to_bytes() const {
    std::string stored(read<std::size_t>(bloomline_stored_size), '\0');
    detail::check(bloomline_to_bytes(get(), stored.data(), stored.size()));
    return stored;
  }

  bloomline_info info() const { return read<bloomline_info>(bloomline_get_info); }
  bloomline_usage usage() const { return read<bloomline_usage>(bloomline_get_usage); }
  std::string metadata() const {
    bytes stored;
    detail::check(bloomline_get_metadata(get(), &stored.data, &stored.size));
    return {static_cast<const char*>(stored.data), stored.size};
  }
  void set_metadata(std::string_view data) { detail::check(bloomline_set_metadata(get(), data.data(), data.size())); }

  bool operator==(const filter& other) const {
    bool equal;
    detail::check(bloomline_equals(get(), other.get(), &equal));
    return equal;
  }
  bool operator!=(const filter& other) const { return !(*this == other); }

  /// The filter for the C calls. It stays this object's.
  bloomline_filter* get() noexcept { return handle_.get(); }
  const bloomline_filter* get() const noexcept { return handle_.get(); }

 private:
  struct deleter {
    void operator()(bloomline_filter* handle) const noexcept { bloomline_free(handle); }
  };
  using owner = std::unique_ptr<bloomline_filter, deleter>;

  explicit filter(owner handle) : handle_(std::move(handle)) {}

  template <class Call, class... Arguments>
  static filter make(Call call, Arguments... arguments) {
    bloomline_filter* made;
    detail::check(call(arguments..., &made));
    return filter(owner(made));
  }

  template <class Value, class Call>
  Value read(Call call) const {
    Value value;
    detail::check(call(get(), &value));
    return value;
  }

  /// A zero byte would cut the name short, and so name another file.
  static std::string name(const std::filesystem::path& path) {
    auto letters = path.u8string();
    if (letters.find('\0') != letters.npos) throw error(BLOOMLINE_INVALID_ARGUMENT, "path has a zero byte");
    return {letters.begin(), letters.end()};
  }

  owner handle_;
};

}  // namespace bloomline

#endif
