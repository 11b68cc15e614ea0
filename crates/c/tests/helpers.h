// What the C tests share.
#include "check.h"

static inline bloomline_filter *made(bloomline_options options) {
  bloomline_filter *filter;
  OK(bloomline_new_with(&options, &filter));
  return filter;
}
#define MADE(...) made((bloomline_options){__VA_ARGS__})

static inline bloomline_info info_of(const bloomline_filter *filter) {
  bloomline_info info;
  OK(bloomline_get_info(filter, &info));
  return info;
}

static inline bloomline_usage usage_of(const bloomline_filter *filter) {
  bloomline_usage usage;
  OK(bloomline_get_usage(filter, &usage));
  return usage;
}

static inline bool equal(const bloomline_filter *filter, const bloomline_filter *other) {
  bool answer;
  OK(bloomline_equals(filter, other, &answer));
  return answer;
}

void test_arrow(bool is_built_in);
void test_batches(void);
void test_errors(void);
void test_filters(void);
