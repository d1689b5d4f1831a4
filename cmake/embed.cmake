# bida_embed(folder output.cpp) writes a source file that holds every file of the folder, for server/http/web_files.hpp.
# A folder that is not there gives no files.
function(bida_embed folder output)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  set(entries "")
  foreach(name ${files})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(SIZE ${folder}/${name} size)
    file(READ ${folder}/${name} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND entries "      {\"/${name}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "server/http/web_files.hpp"

bida::server::WebFiles bida::server::embedded_web_files() {
  return {
@entries@  };
}
]])
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
