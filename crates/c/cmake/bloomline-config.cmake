# find_package(bloomline) gives two targets: bloomline::bloomline, the shared library, and
# bloomline::static. This file lies in PREFIX/share/cmake/bloomline, and PREFIX may be moved.
if(TARGET bloomline::bloomline)
  return()
endif()

get_filename_component(_bloomline_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# The system libraries that Rust's runtime needs here.
file(STRINGS "${_bloomline_prefix}/lib/pkgconfig/bloomline.pc" _bloomline_system REGEX "^Libs.private:")
string(REGEX MATCHALL " -l[^ ]+" _bloomline_system "${_bloomline_system}")
string(REPLACE " -l" "" _bloomline_system "${_bloomline_system}")

add_library(bloomline::bloomline SHARED IMPORTED)
set_target_properties(bloomline::bloomline PROPERTIES
  IMPORTED_LOCATION "${_bloomline_prefix}/lib/libbloomline${CMAKE_SHARED_LIBRARY_SUFFIX}"
  INTERFACE_INCLUDE_DIRECTORIES "${_bloomline_prefix}/include")

add_library(bloomline::static STATIC IMPORTED)
set_target_properties(bloomline::static PROPERTIES
  IMPORTED_LOCATION "${_bloomline_prefix}/lib/libbloomline${CMAKE_STATIC_LIBRARY_SUFFIX}"
  INTERFACE_INCLUDE_DIRECTORIES "${_bloomline_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_bloomline_system}")

unset(_bloomline_prefix)
unset(_bloomline_system)
