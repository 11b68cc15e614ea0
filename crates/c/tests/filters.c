// Making, storing, merging and inspecting.
#include "helpers.h"

static void add_range(bloomline_filter *filter, uint64_t from, uint64_t to) {
  while (from < to) OK(bloomline_insert_u64(filter, from++));
}

static bool has_range(const bloomline_filter *filter, uint64_t from, uint64_t to) {
  while (from < to && bloomline_contains_u64(filter, from)) from++;
  return from == to;
}

static void equal_values_are_one_key(void) {
  bloomline_filter *filter;
  bool is_new, found;
  OK(bloomline_new(100, 1e-6, &filter));
  OK(bloomline_insert_new_i64(filter, -5, &is_new));
  CHECK(is_new && bloomline_contains_f32(filter, -5) && !bloomline_contains_text(filter, "-5", 2));
  OK(bloomline_insert_new_f64(filter, -5, &is_new));
  CHECK(!is_new);
  OK(bloomline_insert_new_bytes(filter, "a\0b", 3, NULL));
  OK(bloomline_try_contains_text(filter, "a\0b", 3, &found));
  CHECK(found);
  OK(bloomline_try_contains_bytes(filter, "a", 1, &found));
  CHECK(!found && !strcmp(info_of(filter).kinds, "bytes,integer,float64"));
  bloomline_free(filter);
}

static void options_show_in_the_info(void) {
  bloomline_filter *filter = MADE(.capacity = 5000, .rate = 1e-4, .seed = 7, .k = 16, .layout = "compact",
                                  .key_type = "text", .trim = true);
  bloomline_info info = info_of(filter);
  CHECK(info.capacity == 5000 && info.rate == 1e-4 && info.seed == 7 && info.k == 16);
  CHECK(info.trim && !info.ignore_case && !info.grows && *info.backend && !*info.kinds);
  CHECK(!strcmp(info.layout, "compact") && !strcmp(info.key_type, "text"));
  bloomline_free(filter);

  CHECK(info_of(filter = MADE(.max_bytes = 4096)).size_in_bytes == 4096);
  bloomline_free(filter);
  CHECK(info_of(filter = MADE(.capacity = 1024, .bits_per_key = 16)).size_in_bytes == 2048);
  CHECK(usage_of(filter).is_empty);
  add_range(filter, 0, 1000);
  bloomline_usage usage = usage_of(filter);
  CHECK(usage.estimated_keys > 900 && usage.estimated_keys < 1100 && usage.fill > 0.2 && usage.fill < 0.6);
  CHECK(!usage.is_empty && !usage.is_overfull && usage.current_rate < 0.002);
  add_range(filter, 1000, 5000);
  CHECK(usage_of(filter).is_overfull);
  bloomline_free(filter);
}

// Takes ownership of `opened`.
static void is_a_private_copy(bloomline_filter *opened, const bloomline_filter *original) {
  CHECK(equal(opened, original) && has_range(opened, 0, 1000));
  add_range(opened, 1000, 1100);
  CHECK(has_range(opened, 0, 1100) && !equal(opened, original));
  bloomline_free(opened);
}

static void every_way_out_and_in(bloomline_options options) {
  bloomline_filter *filter = made(options), *opened, *copy;
  const void *metadata;
  size_t size;
  add_range(filter, 0, 1000);
  OK(bloomline_insert_text(filter, "alice", 5));
  OK(bloomline_set_metadata(filter, "a note", 6));
  OK(bloomline_get_metadata(filter, &metadata, &size));
  OK(bloomline_set_metadata(filter, (const char *)metadata + 2, size - 2));

  OK(bloomline_save(filter, "keys.bloom"));
  FAILS(bloomline_save_new(filter, "keys.bloom"), IO, "keys.bloom");
  OK(bloomline_map("keys.bloom", &opened)), is_a_private_copy(opened, filter);
  OK(bloomline_map_unverified("keys.bloom", &opened)), is_a_private_copy(opened, filter);
  OK(bloomline_load("keys.bloom", &opened));
  OK(bloomline_get_metadata(opened, &metadata, &size));
  CHECK(size == 4 && !memcmp(metadata, "note", 4));
  is_a_private_copy(opened, filter);

  OK(bloomline_stored_size(filter, &size));
  char *block = malloc(size + 1), *stored = block + 1;
  INVALID(bloomline_to_bytes(filter, stored, size - 1), "the filter needs");
  OK(bloomline_to_bytes(filter, stored, size));
  OK(bloomline_view(stored, size, &opened)), is_a_private_copy(opened, filter);
  OK(bloomline_view(stored, size, &opened));
  OK(bloomline_clear(opened));
  CHECK(usage_of(opened).is_empty);
  bloomline_free(opened);
  OK(bloomline_from_bytes(stored, size, &opened)), is_a_private_copy(opened, filter);

  for (uint64_t key = 0; key < 2000; key++) {
    CHECK(bloomline_stored_contains_u64_unverified(stored, size, key) == bloomline_contains_u64(filter, key));
  }
  CHECK(bloomline_stored_contains_bytes_unverified(stored, size, "alice", 5));
  CHECK(bloomline_stored_contains_text_unverified(stored, size, "ALICE", 5) == options.ignore_case);
  CHECK(bloomline_stored_contains_text_unverified(stored, size - 1, "bob", 3));

  stored[size / 2] ^= 1;
  CHECK(bloomline_view(stored, size, &opened) == BLOOMLINE_MALFORMED && !opened);
  CHECK(bloomline_from_bytes(stored, size, &opened) == BLOOMLINE_MALFORMED && !opened);
  stored[size / 2] ^= 1;

  // A view's clone outlives the bytes.
  OK(bloomline_view(stored, size, &opened));
  OK(bloomline_clone(opened, &copy));
  bloomline_free(opened), free(block);
  is_a_private_copy(copy, filter);
  bloomline_free(filter);
}

static void merging(void) {
  bloomline_filter *all = MADE(.capacity = 100000), *part, *seeded = MADE(.capacity = 100000, .seed = 1);
  bool shrank;
  OK(bloomline_empty_like(all, &part));
  add_range(all, 0, 600), add_range(part, 400, 1000);
  OK(bloomline_union(all, part));
  OK(bloomline_union(all, all));
  OK(bloomline_intersect(all, all));
  FAILS(bloomline_union(all, seeded), MISMATCH, "seed");
  CHECK(has_range(all, 0, 1000));
  OK(bloomline_intersect(all, part));
  CHECK(equal(all, part));
  OK(bloomline_fold_to_rate(all, 0.01, &shrank));
  CHECK(shrank && info_of(all).size_in_bytes < 4096 && has_range(all, 400, 1000));
  bloomline_free(all), bloomline_free(part), bloomline_free(seeded);
}

static void windows(void) {
  bloomline_filter *recent = MADE(.capacity = 1000, .rate = 1e-6, .window = true);
  bloomline_filter *timed = MADE(.capacity = 1000, .periods = 2);
  add_range(recent, 0, 5000);
  CHECK(has_range(recent, 4000, 5000) && !bloomline_contains_u64(recent, 0) && info_of(recent).window);
  FAILS(bloomline_advance(recent), MISMATCH, "");
  FAILS(bloomline_remove_u64(recent, 4999, NULL), MISMATCH, "");

  add_range(timed, 0, 100);
  for (int period = 0; period < 3; period++) {
    CHECK(has_range(timed, 0, 100));
    OK(bloomline_advance(timed));
  }
  CHECK(usage_of(timed).is_empty && info_of(timed).periods == 2);
  bloomline_free(recent), bloomline_free(timed);
}

static void removing(void) {
  bloomline_filter *counted = MADE(.capacity = 1000, .rate = 1e-6, .counting = true), *live;
  const bloomline_slice names[] = {{"a", 1}, {"a", 1}, {"b", 1}};
  uint64_t bitmap;
  size_t count;
  bool removed;
  add_range(counted, 0, 100);
  OK(bloomline_remove_u64_batch(counted, (uint64_t[]){0, 0, 500, 1}, 4, &bitmap, &count));
  CHECK(bitmap == 9 && count == 2);
  OK(bloomline_remove_f64(counted, 2, &removed));
  CHECK(removed && info_of(counted).counting);

  OK(bloomline_insert_text_batch(counted, "aab", 3, (int32_t[]){0, 1, 2, 3}, 3));
  OK(bloomline_remove_text_slices(counted, names + 1, 2, &bitmap, NULL));
  CHECK(bloomline_contains_text(counted, "a", 1) && !bloomline_contains_text(counted, "b", 1));
  OK(bloomline_remove_bytes_slices(counted, names, 3, &bitmap, NULL));
  OK(bloomline_remove_text(counted, "a", 1, &removed));
  CHECK(bitmap == 1 && !removed);

  OK(bloomline_live_filter(counted, &live));
  CHECK(has_range(live, 3, 100) && !bloomline_contains_u64(live, 2) && !info_of(live).counting);
  bloomline_free(counted), bloomline_free(live);
}

void test_filters(void) {
  equal_values_are_one_key();
  options_show_in_the_info();
  every_way_out_and_in((bloomline_options){.capacity = 2000});
  every_way_out_and_in((bloomline_options){.capacity = 2000, .ignore_case = true});
  every_way_out_and_in((bloomline_options){.capacity = 100, .grows = true});
  every_way_out_and_in((bloomline_options){.capacity = 2000, .window = true});
  every_way_out_and_in((bloomline_options){.capacity = 2000, .counting = true});
  merging();
  windows();
  removing();
}
