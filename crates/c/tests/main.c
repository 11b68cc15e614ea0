// usage: c_tests [arrow]
// It writes files in the working folder.
#include "helpers.h"

int main(int argc, char **argv) {
  char version[32];
  snprintf(version, sizeof version, "%d.%d.%d", BLOOMLINE_MAJOR, BLOOMLINE_MINOR, BLOOMLINE_PATCH);
  CHECK(!strcmp(bloomline_version(), version));
  CHECK(!strcmp(bloomline_last_error(), ""));

  test_filters();
  test_batches();
  test_errors();
  test_arrow(argc > 1 && !strcmp(argv[1], "arrow"));
}
