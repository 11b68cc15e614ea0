/*
 * bloomline: a SIMD, cache-line-blocked Bloom filter. A key that was inserted is always found.
 *
 * ERRORS
 * A call that can fail returns a bloomline_status, and bloomline_last_error() then has the message.
 * No call unwinds into its caller. A call that fails leaves the filter as it was, except that a
 * growing filter which cannot grow keeps the keys of a batch up to that point.
 *
 * An error never makes a key look absent. A probe that returns bool answers true. A batch probe
 * that is refused for its filter or its key type marks every key as a hit; one whose arrays are
 * wrong writes nothing.
 *
 * POINTERS
 * A null pointer is an error, unless the call says otherwise or it is an array of length 0. An array
 * must be as long as you say, and an output must not overlap an input. Paths and names are
 * terminated strings. Keys are not: they have a size, and may hold any bytes.
 *
 * OWNERSHIP
 * A filter that you get through `out` is yours, to pass to bloomline_free() once. After a failure,
 * `*out` is null. All other memory stays its owner's, and only bloomline_view() keeps a pointer to
 * yours after it returns.
 *
 * THREADS
 * Any number of calls that take a `const bloomline_filter *` may run at once. A call that takes a
 * `bloomline_filter *` must be the only one using that filter. A filter may move between threads.
 * The library starts no thread.
 *
 * KEYS
 * Equal values are one key, here and in Rust, Python, SQL and the command. 5 is the same key as
 * any integer type and as a double, and "a" is the same as text and as bytes. 42 and "42" are two
 * keys, unless the filter has a key type. Then the _text calls read text as that type, and a key of
 * a kind that the type does not take is an error. The command always gives its filters a type.
 *
 *   key type       takes text, and also
 *   text, domain   bytes
 *   int32, int64   any number
 *   hex            the bytes that the digits spell, and Arrow UUIDs
 *   time           Arrow timestamps and dates
 *   ip             nothing else
 */

#ifndef BLOOMLINE_H
#define BLOOMLINE_H

/* Generated from bloomline's crates/c. Do not edit. */
#define BLOOMLINE_MAJOR 0
#define BLOOMLINE_MINOR 2
#define BLOOMLINE_PATCH 0


#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The number of uint64_t words in a bitmap for `count` keys. */
#define BLOOMLINE_BITMAP_WORDS(count) (((count) + 63) / 64)

/* The structs of the Arrow C data interface, which your Arrow library defines. */
struct ArrowArray;
struct ArrowSchema;

// How a call ended. After any but `BLOOMLINE_OK`, `bloomline_last_error` has the details.
typedef enum {
  // It succeeded.
  BLOOMLINE_OK = 0,
  // A pointer is null, or a value is outside its range.
  BLOOMLINE_INVALID_ARGUMENT = 1,
  // Memory could not be allocated.
  BLOOMLINE_OUT_OF_MEMORY = 2,
  // Stored bytes are damaged, cut short, or not a filter.
  BLOOMLINE_MALFORMED = 3,
  // Two filters differ, or the filter is not of a sort that the call takes.
  BLOOMLINE_MISMATCH = 4,
  // Reading or writing a file failed.
  BLOOMLINE_IO = 5,
  // A key is of a kind that the filter's key type does not take.
  BLOOMLINE_KEY_TYPE = 6,
  // A text key does not spell a value of the filter's key type.
  BLOOMLINE_UNREADABLE_KEY = 7,
  // A growing filter has as many stages as it can.
  BLOOMLINE_FULL = 8,
  // The library was built without this call's feature.
  BLOOMLINE_UNSUPPORTED = 9,
  // A bug in bloomline, which is also printed to standard error. Free a filter that the call was
  // changing.
  BLOOMLINE_INTERNAL = 10,
} bloomline_status;

// A filter of any of bloomline's own kinds.
typedef struct bloomline_filter bloomline_filter;

// The choices for a new filter. Start from all zeros: 0 or null leaves a choice at its default.
//
// Give `capacity` with one of `rate`, `bits_per_key` and `max_bytes`, or `rate` with `max_bytes`.
typedef struct {
  // The number of distinct keys to size for. A growing filter starts there.
  size_t capacity;
  // The false-positive rate at capacity. The default is 0.01.
  double rate;
  // The size for each key, in place of a rate.
  double bits_per_key;
  // A budget for the filter's bits.
  uint64_t max_bytes;
  // Mixed into every hash. Only filters with one seed merge.
  uint64_t seed;
  // "text", "int32", "int64", "hex", "time", "ip" or "domain". The default is none.
  const char *key_type;
  // "blocked", the default and the fastest; or "compact" or "classic", which are smaller.
  const char *layout;
  // The bits that each key sets. The default suits the rate.
  uint32_t k;
  // It is a window by time: it holds `capacity` keys over this many periods, from 1 to 1023,
  // and `bloomline_advance` ends each.
  uint32_t periods;
  // It adds stages as keys come, and so holds its rate past its capacity.
  bool grows;
  // It finds the keys of its last `capacity` inserts, and forgets older ones.
  bool window;
  // It counts its keys, so that they can be removed.
  bool counting;
  // In text and bytes, A to Z count as a to z.
  bool ignore_case;
  // White space is dropped from both ends of text and bytes.
  bool trim;
} bloomline_options;

// A filter's parameters. Each name is a terminated string.
typedef struct {
  // The distinct keys that it is sized for. A growing filter counts its stages so far.
  size_t capacity;
  // The false-positive rate that it is sized for.
  double rate;
  // The bytes that hold its bits.
  size_t size_in_bytes;
  // The seed that is mixed into every hash.
  uint64_t seed;
  // The bits that each key sets in the first stage.
  uint32_t k;
  // As in `bloomline_options`.
  uint32_t periods;
  // As in `bloomline_options`.
  bool grows;
  // It is a window, by count or by time.
  bool window;
  // As in `bloomline_options`.
  bool counting;
  // As in `bloomline_options`.
  bool ignore_case;
  // As in `bloomline_options`.
  bool trim;
  // As in `bloomline_options`, or "" for none.
  char key_type[16];
  // As in `bloomline_options`.
  char layout[16];
  // The instruction set that its calls run on, such as "avx2".
  char backend[16];
  // The kinds of key that it has been given, with commas between them: "text,integer".
  char kinds[160];
} bloomline_info;

// What a filter's bits show.
typedef struct {
  // The false-positive rate that they give now.
  double current_rate;
  // The number of distinct keys that they suggest. It is infinite once all are set.
  double estimated_keys;
  // The share of them that are set.
  double fill;
  // It holds no key.
  bool is_empty;
  // It holds too many keys for its rate.
  bool is_overfull;
} bloomline_usage;

// Where one key of text or bytes lies. `data` may be null if `size` is 0.
typedef struct {
  // Its first byte.
  const void *data;
  // Its length in bytes.
  size_t size;
} bloomline_slice;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last failure, or "" if it has had none. A success leaves it as it
// is. The library owns it, until the thread fails again or ends.
const char *bloomline_last_error(void);

// The library's version, such as "0.2.0". The string lives for ever.
const char *bloomline_version(void);

// Makes an empty filter whose false-positive rate stays at or under `rate` up to `capacity`
// distinct keys.
bloomline_status bloomline_new(size_t capacity, double rate, bloomline_filter **out);

// `bloomline_new` with more choices.
bloomline_status bloomline_new_with(const bloomline_options *options, bloomline_filter **out);

// Makes an empty filter with the same parameters, for a shard or a thread.
bloomline_status bloomline_empty_like(const bloomline_filter *filter, bloomline_filter **out);

// Makes a copy. It has its own memory, even if `filter` is a view or is mapped.
bloomline_status bloomline_clone(const bloomline_filter *filter, bloomline_filter **out);

// Frees a filter. Null is allowed, and does nothing.
void bloomline_free(bloomline_filter *filter);

// Removes every key.
bloomline_status bloomline_clear(bloomline_filter *filter);

// Adds every key of `other`. Filters that differ in their parameters, or whose union would shrink
// `filter` or move its target rate, are a `BLOOMLINE_MISMATCH`. Parts that start from
// `bloomline_empty_like` of one fixed filter always merge.
bloomline_status bloomline_union(bloomline_filter *filter, const bloomline_filter *other);

// Keeps the bits that `other` has too, and so every key that both hold. They must be of one fixed
// size.
bloomline_status bloomline_intersect(bloomline_filter *filter, const bloomline_filter *other);

// Shrinks a fixed filter as far as leaves its current rate at or under `rate`, and loses no key.
// `shrank` may be null.
bloomline_status bloomline_fold_to_rate(bloomline_filter *filter, double rate, bool *shrank);

// Writes the filter to a file, atomically and durably: after a crash or a full disk, the path holds
// the whole old file or the whole new one.
bloomline_status bloomline_save(const bloomline_filter *filter, const char *path);

// `bloomline_save` that fails if the file exists.
bloomline_status bloomline_save_new(const bloomline_filter *filter, const char *path);

// Reads a file that any of bloomline's interfaces saved, and verifies every byte.
bloomline_status bloomline_load(const char *path, bloomline_filter **out);

// Maps a file, so that processes share its pages, and verifies every byte. The first change to the
// filter makes a private copy.
//
// Nothing may write to the file or truncate it until the filter is freed. `bloomline_save` does
// neither: it puts a new file at the path.
bloomline_status bloomline_map(const char *path, bloomline_filter **out);

// `bloomline_map` that verifies only the header and the length, and so opens at once. Damaged bits
// lose keys.
bloomline_status bloomline_map_unverified(const char *path, bloomline_filter **out);

// The number of bytes that `bloomline_to_bytes` or `bloomline_save` would write.
bloomline_status bloomline_stored_size(const bloomline_filter *filter, size_t *size);

// Writes the stored form, as a file has it, to the start of `buffer`. `size` must be at least
// `bloomline_stored_size`.
bloomline_status bloomline_to_bytes(const bloomline_filter *filter, void *buffer, size_t size);

// Copies a stored form, and verifies every byte.
bloomline_status bloomline_from_bytes(const void *stored, size_t size, bloomline_filter **out);

// Verifies every byte of a stored form, and then probes it in place, at any alignment. The first
// change to the filter makes a private copy.
//
// The bytes stay yours. Keep them, unchanged, until the filter is freed.
bloomline_status bloomline_view(const void *stored, size_t size, bloomline_filter **out);

// `bloomline_contains_bytes` on a stored form, with no filter to make or free: for a store that
// keeps many small filters in its own blocks.
//
// It verifies only the header and the length, and answers true if they are wrong. Damaged bits lose
// keys, so use it on bytes that `bloomline_view` or a checksum of your own has verified.
bool bloomline_stored_contains_bytes_unverified(const void *stored,
                                                size_t stored_size,
                                                const void *key,
                                                size_t size);

// `bloomline_stored_contains_bytes_unverified` for text.
bool bloomline_stored_contains_text_unverified(const void *stored,
                                               size_t stored_size,
                                               const char *key,
                                               size_t size);

// `bloomline_stored_contains_bytes_unverified` for an integer.
bool bloomline_stored_contains_u64_unverified(const void *stored, size_t stored_size, uint64_t key);

// Gives the filter's parameters, without reading its bits.
bloomline_status bloomline_get_info(const bloomline_filter *filter, bloomline_info *info);

// Measures how full the filter is. This reads all of its bits.
bloomline_status bloomline_get_usage(const bloomline_filter *filter, bloomline_usage *usage);

// Says whether two filters have the same parameters, bits and metadata.
bloomline_status bloomline_equals(const bloomline_filter *filter,
                                  const bloomline_filter *other,
                                  bool *equal);

// Points at your own bytes that are stored with the filter. The filter owns them, until it is next
// changed or is freed.
bloomline_status bloomline_get_metadata(const bloomline_filter *filter,
                                        const void **data,
                                        size_t *size);

// Replaces the metadata with a copy of up to 65,535 bytes.
bloomline_status bloomline_set_metadata(bloomline_filter *filter, const void *data, size_t size);

// Adds a key. Batches are several times faster.
bloomline_status bloomline_insert_u64(bloomline_filter *filter, uint64_t key);

// `bloomline_insert_u64` for a signed integer.
bloomline_status bloomline_insert_i64(bloomline_filter *filter, int64_t key);

// `bloomline_insert_u64` for a double.
bloomline_status bloomline_insert_f64(bloomline_filter *filter, double key);

// `bloomline_insert_u64` for a float.
bloomline_status bloomline_insert_f32(bloomline_filter *filter, float key);

// `bloomline_insert_u64` for bytes.
bloomline_status bloomline_insert_bytes(bloomline_filter *filter, const void *key, size_t size);

// `bloomline_insert_u64` for text.
bloomline_status bloomline_insert_text(bloomline_filter *filter, const char *key, size_t size);

// Adds a key, and says whether it was new: true is certain, and false is wrong as often as a probe is.
// `is_new` may be null.
bloomline_status bloomline_insert_new_u64(bloomline_filter *filter,
                                          uint64_t key,
                                          bool *is_new);

// `bloomline_insert_new_u64` for a signed integer.
bloomline_status bloomline_insert_new_i64(bloomline_filter *filter, int64_t key, bool *is_new);

// `bloomline_insert_new_u64` for a double.
bloomline_status bloomline_insert_new_f64(bloomline_filter *filter, double key, bool *is_new);

// `bloomline_insert_new_u64` for a float.
bloomline_status bloomline_insert_new_f32(bloomline_filter *filter, float key, bool *is_new);

// `bloomline_insert_new_u64` for bytes.
bloomline_status bloomline_insert_new_bytes(bloomline_filter *filter,
                                            const void *key,
                                            size_t size,
                                            bool *is_new);

// `bloomline_insert_new_u64` for text.
bloomline_status bloomline_insert_new_text(bloomline_filter *filter,
                                           const char *key,
                                           size_t size,
                                           bool *is_new);

// Says whether the key may have been inserted. False is certain. Any error, such as a null filter or
// a key that its type does not take, gives true.
bool bloomline_contains_u64(const bloomline_filter *filter,
                            uint64_t key);

// `bloomline_contains_u64` for a signed integer.
bool bloomline_contains_i64(const bloomline_filter *filter, int64_t key);

// `bloomline_contains_u64` for a double.
bool bloomline_contains_f64(const bloomline_filter *filter, double key);

// `bloomline_contains_u64` for a float.
bool bloomline_contains_f32(const bloomline_filter *filter, float key);

// `bloomline_contains_u64` for bytes.
bool bloomline_contains_bytes(const bloomline_filter *filter, const void *key, size_t size);

// `bloomline_contains_u64` for text.
bool bloomline_contains_text(const bloomline_filter *filter, const char *key, size_t size);

// `bloomline_contains_u64` that reports errors. `found` is true after one.
bloomline_status bloomline_try_contains_u64(const bloomline_filter *filter,
                                            uint64_t key,
                                            bool *found);

// `bloomline_try_contains_u64` for a signed integer.
bloomline_status bloomline_try_contains_i64(const bloomline_filter *filter,
                                            int64_t key,
                                            bool *found);

// `bloomline_try_contains_u64` for a double.
bloomline_status bloomline_try_contains_f64(const bloomline_filter *filter,
                                            double key,
                                            bool *found);

// `bloomline_try_contains_u64` for a float.
bloomline_status bloomline_try_contains_f32(const bloomline_filter *filter, float key, bool *found);

// `bloomline_try_contains_u64` for bytes.
bloomline_status bloomline_try_contains_bytes(const bloomline_filter *filter,
                                              const void *key,
                                              size_t size,
                                              bool *found);

// `bloomline_try_contains_u64` for text.
bloomline_status bloomline_try_contains_text(const bloomline_filter *filter,
                                             const char *key,
                                             size_t size,
                                             bool *found);

// Adds `count` keys.
bloomline_status bloomline_insert_u64_batch(bloomline_filter *filter,
                                            const uint64_t *keys,
                                            size_t count);

// Probes `count` keys into `bitmap`, which has `BLOOMLINE_BITMAP_WORDS(count)` words. Key i is bit
// i % 64 of word i / 64, and the last word's unused bits are cleared. `hits`, which may be null, gets
// the number of bits that are set. This is the fastest probe.
bloomline_status bloomline_contains_u64_batch(const bloomline_filter *filter,
                                              const uint64_t *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// Probes `count` keys, fewer than 2^32, and writes the indices of the hits, in order, to the start of
// `selection`. That has room for `count`. `hits` gets how many there are.
bloomline_status bloomline_select_u64_batch(const bloomline_filter *filter,
                                            const uint64_t *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// `bloomline_insert_u64_batch` for signed integers.
bloomline_status bloomline_insert_i64_batch(bloomline_filter *filter,
                                            const int64_t *keys,
                                            size_t count);

// `bloomline_contains_u64_batch` for signed integers.
bloomline_status bloomline_contains_i64_batch(const bloomline_filter *filter,
                                              const int64_t *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// `bloomline_select_u64_batch` for signed integers.
bloomline_status bloomline_select_i64_batch(const bloomline_filter *filter,
                                            const int64_t *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// `bloomline_insert_u64_batch` for 32-bit integers.
bloomline_status bloomline_insert_u32_batch(bloomline_filter *filter,
                                            const uint32_t *keys,
                                            size_t count);

// `bloomline_contains_u64_batch` for 32-bit integers.
bloomline_status bloomline_contains_u32_batch(const bloomline_filter *filter,
                                              const uint32_t *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// `bloomline_select_u64_batch` for 32-bit integers.
bloomline_status bloomline_select_u32_batch(const bloomline_filter *filter,
                                            const uint32_t *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// `bloomline_insert_u64_batch` for signed 32-bit integers.
bloomline_status bloomline_insert_i32_batch(bloomline_filter *filter,
                                            const int32_t *keys,
                                            size_t count);

// `bloomline_contains_u64_batch` for signed 32-bit integers.
bloomline_status bloomline_contains_i32_batch(const bloomline_filter *filter,
                                              const int32_t *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// `bloomline_select_u64_batch` for signed 32-bit integers.
bloomline_status bloomline_select_i32_batch(const bloomline_filter *filter,
                                            const int32_t *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// `bloomline_insert_u64_batch` for doubles.
bloomline_status bloomline_insert_f64_batch(bloomline_filter *filter,
                                            const double *keys,
                                            size_t count);

// `bloomline_contains_u64_batch` for doubles.
bloomline_status bloomline_contains_f64_batch(const bloomline_filter *filter,
                                              const double *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// `bloomline_select_u64_batch` for doubles.
bloomline_status bloomline_select_f64_batch(const bloomline_filter *filter,
                                            const double *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// `bloomline_insert_u64_batch` for floats.
bloomline_status bloomline_insert_f32_batch(bloomline_filter *filter,
                                            const float *keys,
                                            size_t count);

// `bloomline_contains_u64_batch` for floats.
bloomline_status bloomline_contains_f32_batch(const bloomline_filter *filter,
                                              const float *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *hits);

// `bloomline_select_u64_batch` for floats.
bloomline_status bloomline_select_f32_batch(const bloomline_filter *filter,
                                            const float *keys,
                                            size_t count,
                                            uint32_t *selection,
                                            size_t *hits);

// Adds `count` keys of `width` bytes each, which lie end to end: digests, for example.
bloomline_status bloomline_insert_fixed_batch(bloomline_filter *filter,
                                              const void *keys,
                                              size_t width,
                                              size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_fixed_batch` takes them.
bloomline_status bloomline_contains_fixed_batch(const bloomline_filter *filter,
                                                const void *keys,
                                                size_t width,
                                                size_t count,
                                                uint64_t *bitmap,
                                                size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_fixed_batch` takes them.
bloomline_status bloomline_select_fixed_batch(const bloomline_filter *filter,
                                              const void *keys,
                                              size_t width,
                                              size_t count,
                                              uint32_t *selection,
                                              size_t *hits);

// Adds `count` keys of bytes that lie end to end in the `size` bytes of `data`. There are `count + 1`
// offsets, and key i runs from `offsets[i]` up to `offsets[i + 1]`.
bloomline_status bloomline_insert_bytes_batch(bloomline_filter *filter,
                                              const void *data,
                                              size_t size,
                                              const int32_t *offsets,
                                              size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_bytes_batch` takes them.
bloomline_status bloomline_contains_bytes_batch(const bloomline_filter *filter,
                                                const void *data,
                                                size_t size,
                                                const int32_t *offsets,
                                                size_t count,
                                                uint64_t *bitmap,
                                                size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_bytes_batch` takes them.
bloomline_status bloomline_select_bytes_batch(const bloomline_filter *filter,
                                              const void *data,
                                              size_t size,
                                              const int32_t *offsets,
                                              size_t count,
                                              uint32_t *selection,
                                              size_t *hits);

// `bloomline_insert_bytes_batch` for text.
bloomline_status bloomline_insert_text_batch(bloomline_filter *filter,
                                             const char *data,
                                             size_t size,
                                             const int32_t *offsets,
                                             size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_text_batch` takes them.
bloomline_status bloomline_contains_text_batch(const bloomline_filter *filter,
                                               const char *data,
                                               size_t size,
                                               const int32_t *offsets,
                                               size_t count,
                                               uint64_t *bitmap,
                                               size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_text_batch` takes them.
bloomline_status bloomline_select_text_batch(const bloomline_filter *filter,
                                             const char *data,
                                             size_t size,
                                             const int32_t *offsets,
                                             size_t count,
                                             uint32_t *selection,
                                             size_t *hits);

// `bloomline_insert_bytes_batch` with 64-bit offsets.
bloomline_status bloomline_insert_large_bytes_batch(bloomline_filter *filter,
                                                    const void *data,
                                                    size_t size,
                                                    const int64_t *offsets,
                                                    size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_large_bytes_batch` takes them.
bloomline_status bloomline_contains_large_bytes_batch(const bloomline_filter *filter,
                                                      const void *data,
                                                      size_t size,
                                                      const int64_t *offsets,
                                                      size_t count,
                                                      uint64_t *bitmap,
                                                      size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_large_bytes_batch` takes them.
bloomline_status bloomline_select_large_bytes_batch(const bloomline_filter *filter,
                                                    const void *data,
                                                    size_t size,
                                                    const int64_t *offsets,
                                                    size_t count,
                                                    uint32_t *selection,
                                                    size_t *hits);

// `bloomline_insert_text_batch` with 64-bit offsets.
bloomline_status bloomline_insert_large_text_batch(bloomline_filter *filter,
                                                   const char *data,
                                                   size_t size,
                                                   const int64_t *offsets,
                                                   size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_large_text_batch` takes them.
bloomline_status bloomline_contains_large_text_batch(const bloomline_filter *filter,
                                                     const char *data,
                                                     size_t size,
                                                     const int64_t *offsets,
                                                     size_t count,
                                                     uint64_t *bitmap,
                                                     size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_large_text_batch` takes them.
bloomline_status bloomline_select_large_text_batch(const bloomline_filter *filter,
                                                   const char *data,
                                                   size_t size,
                                                   const int64_t *offsets,
                                                   size_t count,
                                                   uint32_t *selection,
                                                   size_t *hits);

// Adds `count` keys of bytes, which may lie anywhere.
bloomline_status bloomline_insert_bytes_slices(bloomline_filter *filter,
                                               const bloomline_slice *keys,
                                               size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_bytes_slices` takes them.
bloomline_status bloomline_contains_bytes_slices(const bloomline_filter *filter,
                                                 const bloomline_slice *keys,
                                                 size_t count,
                                                 uint64_t *bitmap,
                                                 size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_bytes_slices` takes them.
bloomline_status bloomline_select_bytes_slices(const bloomline_filter *filter,
                                               const bloomline_slice *keys,
                                               size_t count,
                                               uint32_t *selection,
                                               size_t *hits);

// Adds `count` keys of text, which may lie anywhere.
bloomline_status bloomline_insert_text_slices(bloomline_filter *filter,
                                              const bloomline_slice *keys,
                                              size_t count);

// `bloomline_contains_u64_batch` for keys as `bloomline_insert_text_slices` takes them.
bloomline_status bloomline_contains_text_slices(const bloomline_filter *filter,
                                                const bloomline_slice *keys,
                                                size_t count,
                                                uint64_t *bitmap,
                                                size_t *hits);

// `bloomline_select_u64_batch` for keys as `bloomline_insert_text_slices` takes them.
bloomline_status bloomline_select_text_slices(const bloomline_filter *filter,
                                              const bloomline_slice *keys,
                                              size_t count,
                                              uint32_t *selection,
                                              size_t *hits);

// Adds the rows of a column that comes through the Arrow C data interface. It may hold numbers,
// decimals, text, bytes, UUIDs, times, a dictionary, or a struct, which is one key of several
// parts. The column is only borrowed: you release it.
//
// A null row is skipped, and is never a hit, as in a SQL join. With `nulls_are_keys` it is a key
// like any other, the same as Python's `None`.
//
// The Arrow calls give `BLOOMLINE_UNSUPPORTED` unless the library was installed with
// `--features arrow`.
bloomline_status bloomline_insert_arrow(bloomline_filter *filter,
                                        const struct ArrowArray *array,
                                        const struct ArrowSchema *schema,
                                        bool nulls_are_keys);

// `bloomline_contains_u64_batch` for the rows of a column, as `bloomline_insert_arrow` takes it.
bloomline_status bloomline_contains_arrow(const bloomline_filter *filter,
                                          const struct ArrowArray *array,
                                          const struct ArrowSchema *schema,
                                          bool nulls_are_keys,
                                          uint64_t *bitmap,
                                          size_t *hits);

// `bloomline_select_u64_batch` for the rows of a column, as `bloomline_insert_arrow` takes it.
bloomline_status bloomline_select_arrow(const bloomline_filter *filter,
                                        const struct ArrowArray *array,
                                        const struct ArrowSchema *schema,
                                        bool nulls_are_keys,
                                        uint32_t *selection,
                                        size_t *hits);

// Ends a period of a window by time. A key is kept through `periods` of these calls, and is gone at
// the next. Any other filter is a `BLOOMLINE_MISMATCH`.
bloomline_status bloomline_advance(bloomline_filter *filter);

// Makes an ordinary filter of a counting filter's keys, which is smaller to store and to send.
bloomline_status bloomline_live_filter(const bloomline_filter *filter, bloomline_filter **out);

// Takes one insert of a key out of a counting filter. `removed`, which may be null, is false if the
// key was certainly absent. Any other filter is a `BLOOMLINE_MISMATCH`.
//
// Remove only keys that were inserted: removing a false positive can lose other keys.
bloomline_status bloomline_remove_u64(bloomline_filter *filter, uint64_t key, bool *removed);

// `bloomline_remove_u64` for a signed integer.
bloomline_status bloomline_remove_i64(bloomline_filter *filter, int64_t key, bool *removed);

// `bloomline_remove_u64` for a double.
bloomline_status bloomline_remove_f64(bloomline_filter *filter, double key, bool *removed);

// `bloomline_remove_u64` for a float.
bloomline_status bloomline_remove_f32(bloomline_filter *filter, float key, bool *removed);

// `bloomline_remove_u64` for bytes.
bloomline_status bloomline_remove_bytes(bloomline_filter *filter,
                                        const void *key,
                                        size_t size,
                                        bool *removed);

// `bloomline_remove_u64` for text.
bloomline_status bloomline_remove_text(bloomline_filter *filter,
                                       const char *key,
                                       size_t size,
                                       bool *removed);

// Removes `count` keys in order, and marks those that it removed in `bitmap`, as a probe marks its
// hits. `removed`, which may be null, gets their number.
bloomline_status bloomline_remove_u64_batch(bloomline_filter *filter,
                                            const uint64_t *keys,
                                            size_t count,
                                            uint64_t *bitmap,
                                            size_t *removed);

// `bloomline_remove_u64_batch` for bytes.
bloomline_status bloomline_remove_bytes_slices(bloomline_filter *filter,
                                               const bloomline_slice *keys,
                                               size_t count,
                                               uint64_t *bitmap,
                                               size_t *removed);

// `bloomline_remove_u64_batch` for text.
bloomline_status bloomline_remove_text_slices(bloomline_filter *filter,
                                              const bloomline_slice *keys,
                                              size_t count,
                                              uint64_t *bitmap,
                                              size_t *removed);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BLOOMLINE_H */
