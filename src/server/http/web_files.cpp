#include "server/http/web_files.hpp"

#include <xxhash.h>

#include <array>

#include "files/file.hpp"

namespace bida::server {

WebFiles read_web_files(const std::filesystem::path& folder) {
  if (!exists(folder / "index.html")) throw std::runtime_error("there is no index.html in " + folder.string());
  WebFiles files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      files["/" + entry.path().lexically_relative(folder).string()] = bida::files::read_file(entry.path());
  }
  return files;
}

std::string_view media_type_of(std::string_view path) {
  constexpr auto types = std::to_array<std::pair<std::string_view, std::string_view>>({
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
      {".woff2", "font/woff2"},
      {".webmanifest", "application/manifest+json"},
  });
  for (const auto& [ending, type] : types) {
    if (path.ends_with(ending)) return type;
  }
  return "application/octet-stream";
}

std::string entity_tag_of(std::string_view content) {
  return '"' + std::to_string(XXH3_64bits(content.data(), content.size())) + '"';
}

}  // namespace bida::server
