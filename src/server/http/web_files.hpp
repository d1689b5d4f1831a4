#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace bida::server {

/// The web chat's files by URL path, such as `/index.html`.
using WebFiles = std::map<std::string, std::string, std::less<>>;

/// Those that were in web/dist when the program was built.
WebFiles embedded_web_files();
WebFiles read_web_files(const std::filesystem::path& folder);
std::string_view media_type_of(std::string_view path);
/// An ETag for that content, with its quotes. All nodes give the same one.
std::string entity_tag_of(std::string_view content);

}  // namespace bida::server
