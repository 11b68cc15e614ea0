# Builds the C tests through the installed CMake files, once with each library.
cmake_minimum_required(VERSION 3.16)
project(bloomline_tests C)

find_package(bloomline 0.1 QUIET)
if(bloomline_FOUND)
  message(FATAL_ERROR "bloomline ${bloomline_VERSION} passed for 0.1")
endif()
find_package(bloomline 0.2 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources *.c)
foreach(library bloomline static)
  add_executable(c_${library} ${sources})
  target_link_libraries(c_${library} bloomline::${library} Threads::Threads)
endforeach()
