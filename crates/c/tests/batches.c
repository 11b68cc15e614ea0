// Every form of batch does just what single calls do. Each array has its exact size, so that
// AddressSanitizer sees any step outside it.
#include "helpers.h"

// The keys are 0 to count - 1 in some form. The first half goes in, and all are probed.
#define AGREES(form, insert_one, contains_one, ...)                                    \
  do {                                                                                 \
    bloomline_filter *batched = made(options), *filter = made(options);                \
    size_t length = count / 2, hits, selected, listed = 0;                             \
    OK(bloomline_insert_##form(batched, __VA_ARGS__, length));                         \
    for (size_t i = 0; i < length; i++) OK(insert_one);                                \
    CHECK(equal(batched, filter));                                                     \
    CHECK(!strcmp(info_of(batched).kinds, info_of(filter).kinds));                     \
    size_t words = BLOOMLINE_BITMAP_WORDS(count);                                      \
    uint64_t *bitmap = memset(malloc(words * 8), 0xff, words * 8);                     \
    uint32_t *selection = malloc(count * 4);                                           \
    OK(bloomline_contains_##form(batched, __VA_ARGS__, count, bitmap, &hits));         \
    OK(bloomline_select_##form(batched, __VA_ARGS__, count, selection, &selected));    \
    for (size_t i = 0; i < words * 64; i++) {                                          \
      bool found = bitmap[i / 64] >> i % 64 & 1;                                       \
      CHECK(found == (i < count && contains_one) && (found || i >= length));           \
      if (found) CHECK(selection[listed++] == i);                                      \
    }                                                                                  \
    CHECK(hits == listed && selected == listed && (count < 64 || hits < count * 0.7)); \
    free(bitmap), free(selection), bloomline_free(batched), bloomline_free(filter);    \
  } while (0)

#define NUMBERS_AGREE(type, many, one, value)                                                 \
  do {                                                                                        \
    type *keys = malloc(count * sizeof *keys);                                                \
    for (size_t i = 0; i < count; i++) keys[i] = value;                                       \
    AGREES(many##_batch, bloomline_insert_##one(filter, keys[i]),                             \
           bloomline_contains_##one(filter, keys[i]), keys);                                  \
    free(keys);                                                                               \
  } while (0)

static void numbers(bloomline_options options, size_t count) {
  NUMBERS_AGREE(uint64_t, u64, u64, UINT64_MAX - i);
  NUMBERS_AGREE(int64_t, i64, i64, (int64_t)i * -5000000000);
  NUMBERS_AGREE(uint32_t, u32, u64, UINT32_MAX - (uint32_t)i);
  NUMBERS_AGREE(int32_t, i32, i64, 9 - (int32_t)i);
  NUMBERS_AGREE(double, f64, f64, (double)i / 7);
  NUMBERS_AGREE(float, f32, f32, (float)i / 7);
}

#define STRINGS_AGREE(form, one, ...)                                      \
  AGREES(form, bloomline_insert_##one(filter, keys[i].data, keys[i].size), \
         bloomline_contains_##one(filter, keys[i].data, keys[i].size), __VA_ARGS__)

// `format` is given a width and a number. The offsets start past 0, as a sliced column's do.
static void strings(bloomline_options options, size_t count, const char *format, bool bytes_too) {
  int32_t *offsets = malloc((count + 1) * 4);
  int64_t *large = malloc((count + 1) * 8);
  bloomline_slice *keys = malloc(count * sizeof *keys);
  char *data = calloc(count + 1, 64);
  size_t size = 3;
  for (size_t i = 0; i <= count; i++) {
    large[i] = offsets[i] = (int32_t)size;
    if (i < count) size += (size_t)sprintf(data + size, format, (int)(i % 17), i);
  }
  data = realloc(data, size);
  for (size_t i = 0; i < count; i++) {
    keys[i] = (bloomline_slice){data + offsets[i], (size_t)(offsets[i + 1] - offsets[i])};
  }
  STRINGS_AGREE(text_batch, text, data, size, offsets);
  STRINGS_AGREE(large_text_batch, text, data, size, large);
  STRINGS_AGREE(text_slices, text, keys);
  if (bytes_too) {
    STRINGS_AGREE(bytes_batch, bytes, data, size, offsets);
    STRINGS_AGREE(large_bytes_batch, bytes, data, size, large);
    STRINGS_AGREE(bytes_slices, bytes, keys);
  }
  free(offsets), free(large), free(keys), free(data);
}

static void fixed(bloomline_options options, size_t count, size_t width) {
  unsigned char *keys = memset(malloc(count * width), 'K', count * width);
  for (size_t i = 0; i < count; i++) {
    keys[i * width] = (unsigned char)(i | 0x80), keys[(i + 1) * width - 1] = (unsigned char)(i >> 7 | 0x80);
  }
  AGREES(fixed_batch, bloomline_insert_bytes(filter, keys + i * width, width),
         bloomline_contains_bytes(filter, keys + i * width, width), keys, width);
  free(keys);
}

static void empty_keys(void) {
  bloomline_filter *filter = MADE(.capacity = 100);
  bloomline_slice keys[70] = {{NULL, 0}};
  uint64_t bitmap[2];
  size_t hits;
  CHECK(!bloomline_contains_bytes(filter, NULL, 0));
  OK(bloomline_insert_bytes_slices(filter, keys, 70));
  CHECK(bloomline_contains_text(filter, "", 0));
  OK(bloomline_contains_text_batch(filter, NULL, 0, (int32_t[71]){0}, 70, bitmap, &hits));
  CHECK(hits == 70);
  OK(bloomline_contains_text_batch(filter, NULL, 0, NULL, 0, NULL, &hits));
  CHECK(hits == 0);
  OK(bloomline_insert_u64_batch(filter, NULL, 0));
  OK(bloomline_select_u64_batch(filter, NULL, 0, NULL, NULL));
  bloomline_free(filter);
}

void test_batches(void) {
  const size_t counts[] = {0, 2, 63, 64, 130, 1025, 4161}, widths[] = {3, 8, 16, 20, 32};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    size_t count = counts[i];
    const bloomline_options plain = {.capacity = count};
    const bloomline_options ruled = {.capacity = count, .ignore_case = true, .trim = true};
    numbers(plain, count);
    strings(plain, count, "key %*zu", true);
    strings(ruled, count, " Key %*zu", true);
    strings((bloomline_options){.capacity = count, .key_type = "int64"}, count, "%0*zu", false);
    strings((bloomline_options){.capacity = count, .key_type = "domain"}, count, "A%0*zu.org.", true);
    for (size_t j = 0; j < sizeof widths / sizeof *widths; j++) fixed(plain, count, widths[j]);
    fixed(ruled, count, 16);
  }
  const bloomline_options others[] = {
      {.capacity = 100, .grows = true},
      {.capacity = 1500, .window = true},
      {.capacity = 1500, .periods = 1},
      {.capacity = 1500, .counting = true},
      {.capacity = 1500, .layout = "classic"},
      {.capacity = 1500, .layout = "compact", .rate = 1e-6},
  };
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
    numbers(others[i], 2500);
    strings(others[i], 2500, "%*zu", true);
  }
  empty_keys();
}
