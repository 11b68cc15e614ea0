// Columns that are laid out by hand. The Python tests pass pyarrow's columns of every type.
#include "helpers.h"

// As the Arrow C data interface defines them.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

static void keep_schema(struct ArrowSchema *schema) { CHECK(!schema); }
static void keep_array(struct ArrowArray *array) { CHECK(!array); }

enum { ROWS = 5000, SKIPPED = 3 };

void test_arrow(bool is_built_in) {
  static int32_t values[SKIPPED + ROWS];
  static uint8_t valid[(SKIPPED + ROWS + 7) / 8];
  static uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(ROWS)];
  static uint32_t selection[ROWS];
  for (int i = 0; i < SKIPPED + ROWS; i++) values[i] = i, valid[i / 8] |= (uint8_t)((i % 5 != 0) << i % 8);
  struct ArrowSchema schema = {.format = "i", .flags = 2, .release = keep_schema};
  struct ArrowArray array = {.length = ROWS, .null_count = -1, .offset = SKIPPED, .n_buffers = 2,
                             .buffers = (const void *[]){valid, values}, .release = keep_array};
  bloomline_filter *filter = MADE(.capacity = ROWS, .rate = 1e-6);
  size_t hits, selected, listed = 0;

  if (!is_built_in) {
    FAILS(bloomline_insert_arrow(filter, &array, &schema, false), UNSUPPORTED, "--features arrow");
    bloomline_free(filter);
    return;
  }
  OK(bloomline_insert_arrow(filter, &array, &schema, false));
  OK(bloomline_contains_arrow(filter, &array, &schema, false, bitmap, &hits));
  OK(bloomline_select_arrow(filter, &array, &schema, false, selection, &selected));
  for (uint32_t row = 0; row < sizeof bitmap * 8; row++) {
    bool is_key = row < ROWS && (row + SKIPPED) % 5 != 0;
    CHECK((bitmap[row / 64] >> row % 64 & 1) == is_key && bloomline_contains_u64(filter, row + SKIPPED) == is_key);
    if (is_key) CHECK(selection[listed++] == row);
  }
  CHECK(hits == listed && selected == listed);

  OK(bloomline_insert_arrow(filter, &array, &schema, true));
  OK(bloomline_contains_arrow(filter, &array, &schema, true, bitmap, &hits));
  CHECK(hits == ROWS);

  bloomline_filter *names = MADE(.capacity = 10, .key_type = "text");
  FAILS(bloomline_contains_arrow(names, &array, &schema, false, bitmap, &hits), KEY_TYPE, "text");
  CHECK(hits == ROWS);
  bloomline_free(names);

  INVALID(bloomline_insert_arrow(filter, NULL, &schema, false), "array is null");
  INVALID(bloomline_insert_arrow(filter, &array, NULL, false), "schema is null");
  schema.format = "?";
  INVALID(bloomline_insert_arrow(filter, &array, &schema, false), "?");
  schema.format = "i", array.buffers[1] = NULL;
  INVALID(bloomline_insert_arrow(filter, &array, &schema, false), "null");
  array.release = NULL;
  INVALID(bloomline_insert_arrow(filter, &array, &schema, false), "released");
  bloomline_free(filter);
}
