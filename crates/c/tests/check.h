// Assertions that stay on in every build.
#include <bloomline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                    \
  ((condition) ? (void)0                                                                    \
               : (fprintf(stderr, "%s:%d: %s is false; the last error is: %s\n", __FILE__, \
                          __LINE__, #condition, bloomline_last_error()),                    \
                  abort()))
#define OK(call) CHECK((call) == BLOOMLINE_OK)
#define SAID(words) CHECK(strstr(bloomline_last_error(), words))
#define FAILS(call, status, words) (CHECK((call) == BLOOMLINE_##status), SAID(words))
#define INVALID(call, words) FAILS(call, INVALID_ARGUMENT, words)
