// Bad arguments and refused keys.
#include <math.h>
#include <pthread.h>

#include "helpers.h"

static void bad_parameters(void) {
  const double rates[] = {0, 1, -1, NAN};
  bloomline_filter *filter;
  for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
    filter = (bloomline_filter *)&i;
    INVALID(bloomline_new(100, rates[i], &filter), "rate is");
    CHECK(!filter);
  }
  INVALID(bloomline_new(SIZE_MAX, 0.01, &filter), "cannot hold");
  INVALID(bloomline_new_with(&(bloomline_options){.key_type = "int"}, &filter), "int64");
  INVALID(bloomline_new_with(&(bloomline_options){.layout = "\xff"}, &filter), "compact");
  INVALID(bloomline_new_with(&(bloomline_options){.k = 5}, &filter), "k is 5");
  FAILS(bloomline_load("missing.bloom", &filter), IO, "missing.bloom");
  FAILS(bloomline_from_bytes(NULL, 0, &filter), MALFORMED, "");
}

static void null_pointers(bloomline_filter *filter) {
  bloomline_filter *out;
  uint64_t key = 1, bitmap;
  size_t size;
  bool answer;
  const void *data;
  INVALID(bloomline_new(1, 0.01, NULL), "out is null");
  INVALID(bloomline_new_with(NULL, &out), "options is null");
  INVALID(bloomline_clone(NULL, &out), "filter is null");
  INVALID(bloomline_empty_like(filter, NULL), "out is null");
  INVALID(bloomline_clear(NULL), "filter is null");
  INVALID(bloomline_union(filter, NULL), "other is null");
  INVALID(bloomline_intersect(NULL, filter), "filter is null");
  INVALID(bloomline_fold_to_rate(NULL, 0.1, NULL), "filter is null");
  INVALID(bloomline_save(filter, NULL), "path is null");
  INVALID(bloomline_load(NULL, &out), "path is null");
  INVALID(bloomline_map(NULL, &out), "path is null");
  INVALID(bloomline_view(NULL, 200, &out), "stored is null");
  INVALID(bloomline_stored_size(filter, NULL), "size is null");
  INVALID(bloomline_to_bytes(filter, NULL, SIZE_MAX), "buffer is null");
  INVALID(bloomline_get_info(filter, NULL), "info is null");
  INVALID(bloomline_get_usage(filter, NULL), "usage is null");
  INVALID(bloomline_equals(filter, NULL, &answer), "other is null");
  INVALID(bloomline_get_metadata(filter, &data, NULL), "size is null");
  INVALID(bloomline_set_metadata(filter, NULL, 1), "data is null");
  INVALID(bloomline_insert_u64(NULL, 1), "filter is null");
  INVALID(bloomline_insert_text(filter, NULL, 1), "key is null");
  INVALID(bloomline_try_contains_u64(filter, 1, NULL), "found is null");
  INVALID(bloomline_insert_u64_batch(NULL, &key, 1), "filter is null");
  INVALID(bloomline_insert_u64_batch(filter, NULL, 1), "keys is null");
  INVALID(bloomline_contains_u64_batch(filter, &key, 1, NULL, &size), "bitmap is null");
  INVALID(bloomline_select_u64_batch(filter, &key, 1, NULL, &size), "selection is null");
  INVALID(bloomline_insert_bytes_batch(filter, "a", 1, NULL, 1), "offsets is null");
  INVALID(bloomline_insert_text_slices(filter, (bloomline_slice[]){{"a", 1}, {NULL, 1}}, 2), "data is null");
  bloomline_free(NULL);

  CHECK(bloomline_contains_u64(NULL, 1)), SAID("filter is null");
  CHECK(bloomline_contains_bytes(filter, NULL, 1)), SAID("key is null");
  CHECK(bloomline_stored_contains_u64_unverified(NULL, 200, 1)), SAID("stored is null");
  INVALID(bloomline_contains_u64_batch(NULL, &key, 1, &bitmap, &size), "filter is null");
  CHECK(bitmap == 1 && size == 1);
}

static void bad_arrays(bloomline_filter *filter) {
  uint64_t keys[2] = {0};
  INVALID(bloomline_insert_u64_batch(filter, keys, SIZE_MAX), "more than memory can hold");
  INVALID(bloomline_insert_u64_batch(filter, (void *)((char *)keys + 1), 1), "not aligned");
  INVALID(bloomline_insert_bytes(filter, keys, SIZE_MAX), "more than memory can hold");
  INVALID(bloomline_insert_bytes_slices(filter, &(bloomline_slice){keys, SIZE_MAX}, 1), "more than memory");
  INVALID(bloomline_insert_fixed_batch(filter, keys, 0, 1), "width is 0");
  INVALID(bloomline_insert_fixed_batch(filter, keys, 16, SIZE_MAX / 16 + 2), "more than memory");
  INVALID(bloomline_insert_text_batch(filter, "abc", 3, (int32_t[]){0}, SIZE_MAX), "more than memory");
  INVALID(bloomline_insert_text_batch(filter, "abc", 3, (int32_t[]){-1, 2}, 1), "offsets[0] is -1");
  INVALID(bloomline_insert_text_batch(filter, "abc", 3, (int32_t[]){0, 2, 1}, 2), "offsets[2] is 1");
  INVALID(bloomline_insert_text_batch(filter, "abc", 3, (int32_t[]){0, 2, 4}, 2), "offsets[2] is 4");
  INVALID(bloomline_insert_large_text_batch(filter, "abc", 3, (int64_t[]){1, INT64_MIN, -1, 3}, 3), "offsets[1]");
  static const char long_note[65536];
  INVALID(bloomline_set_metadata(filter, long_note, sizeof long_note), "65535");
}

static void key_types(void) {
  bloomline_filter *ids = MADE(.capacity = 100, .key_type = "int64");
  bloomline_filter *digests = MADE(.capacity = 100, .key_type = "hex");
  uint64_t bitmap = 0;
  uint32_t selection[2];
  size_t hits;
  bool found = false;

  // The bad key comes after more than one run of good ones.
  enum { COUNT = 3000 };
  static char digits[COUNT];
  static int32_t offsets[COUNT + 1];
  static bloomline_slice slices[COUNT];
  memset(digits, '7', COUNT - 1);
  for (int i = 0; i < COUNT; i++) offsets[i + 1] = i + 1, slices[i] = (bloomline_slice){digits + i, 1};
  FAILS(bloomline_insert_text_batch(ids, digits, COUNT, offsets, COUNT), UNREADABLE_KEY, "int64");
  FAILS(bloomline_insert_text_slices(ids, slices, COUNT), UNREADABLE_KEY, "int64");
  FAILS(bloomline_insert_fixed_batch(ids, digits, 1, COUNT), KEY_TYPE, "int64");
  FAILS(bloomline_insert_bytes(ids, "42", 2), KEY_TYPE, "int64");
  CHECK(usage_of(ids).is_empty);

  OK(bloomline_insert_text(ids, "42", 2));
  CHECK(bloomline_contains_u64(ids, 42) && !bloomline_contains_text(ids, "43", 2));
  CHECK(bloomline_contains_text(ids, "bob", 3)), SAID("bob");
  FAILS(bloomline_contains_text_batch(ids, "43x", 3, (int32_t[]){0, 2, 3}, 2, &bitmap, &hits), UNREADABLE_KEY, "x");
  CHECK(bitmap == 3 && hits == 2);

  OK(bloomline_insert_text(digests, "BEEF", 4));
  CHECK(bloomline_contains_bytes(digests, "\xbe\xef", 2) && bloomline_contains_u64(digests, 1));
  FAILS(bloomline_try_contains_u64(digests, 1, &found), KEY_TYPE, "hex");
  FAILS(bloomline_select_i32_batch(digests, (int32_t[]){1, 2}, 2, selection, &hits), KEY_TYPE, "hex");
  CHECK(found && hits == 2 && selection[0] == 0 && selection[1] == 1);
  bloomline_free(ids), bloomline_free(digests);
}

static void *fail_alone(void *filter) {
  CHECK(!*bloomline_last_error() && !bloomline_contains_u64(filter, 1));
  INVALID(bloomline_save(filter, NULL), "path is null");
  return NULL;
}

static void each_thread_has_its_message(bloomline_filter *filter) {
  pthread_t threads[4];
  INVALID(bloomline_clear(NULL), "filter is null");
  for (int i = 0; i < 4; i++) CHECK(!pthread_create(threads + i, NULL, fail_alone, filter));
  for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL));
  SAID("filter is null");
}

void test_errors(void) {
  bloomline_filter *filter = MADE(.capacity = 100);
  bad_parameters();
  null_pointers(filter);
  bad_arrays(filter);
  CHECK(usage_of(filter).is_empty);
  key_types();
  each_thread_has_its_message(filter);
  bloomline_free(filter);
}
