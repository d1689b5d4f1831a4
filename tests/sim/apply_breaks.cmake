# cmake -D ROOT=<repository> [-D ONLY=<name> -D OUTPUT=<file>] -P apply_breaks.cmake
#
# Fails if a break no longer applies. With ONLY, it looks at that one alone and writes the broken copy to OUTPUT.
cmake_minimum_required(VERSION 3.25)

function(bida_break name file old new caught_by)
  if(DEFINED ONLY AND NOT name STREQUAL ONLY)
    return()
  endif()
  file(READ ${ROOT}/${file} source)
  string(FIND "${source}" "${old}" first)
  string(FIND "${source}" "${old}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    message(FATAL_ERROR "The break ${name} needs `${old}` exactly once in ${file}. Update tests/sim/breaks.cmake.")
  endif()
  if(DEFINED OUTPUT)
    string(REPLACE "${old}" "${new}" source "${source}")
    file(WRITE ${OUTPUT} "${source}")
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/breaks.cmake)
