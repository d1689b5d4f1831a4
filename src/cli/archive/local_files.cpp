#include "cli/archive/local_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <climits>

#include "client/files/media_types.hpp"
#include "files/folders.hpp"
#include "protocol/request_parts.hpp"

namespace bida::cli::archive {

std::string LocalFile::fields() const {
  return ObjectWriter()
      .string("path", path)
      .string("name", name)
      .string("type", type)
      .integer("size", size)
      .take_fields();
}

LocalFile LocalFile::from_json(const Json& json) {
  return {std::string(json["path"].string()), std::string(json["name"].string()), std::string(json["type"].string()),
          json["size"].integer().value_or(0)};
}

LocalFiles::LocalFiles(const fs::path& folder)
    : folder_(folder.empty() ? folder : weakly_canonical(absolute(folder))) {}

LocalFile LocalFiles::read(protocol::Fields& in, std::uint64_t most_bytes) const {
  using protocol::ErrorCode;
  const std::string path = in.required(&protocol::Fields::string, "path", std::uint64_t{PATH_MAX});
  LocalFile file;
  file.name = in.string("name", in.limits().file_name_bytes).value_or(fs::path(path).filename());
  file.type = protocol::label_field(in, "type", in.limits().file_type_bytes)
                  .value_or(std::string(client::media_type_of(file.name)));
  const std::optional<std::uint64_t> stated_size = in.integer("size");

  std::optional<std::string> problem = locate(path, file);
  if (!problem && in.limits().file_bytes == 0) problem = "names a file, and this server takes none";
  if (!problem && file.size > most_bytes) {
    problem = fmt::format("names a file of {} bytes, over the server's limit of {}", file.size, most_bytes);
  }
  if (!problem && stated_size && *stated_size != file.size) {
    problem = fmt::format("names a file of {} bytes, but `size` is {}", file.size, *stated_size);
  }
  if (problem) in.refuse(ErrorCode::invalid, "path", *problem);
  return file;
}

std::optional<std::string> LocalFiles::locate(const std::string& path, LocalFile& file) const {
  if (folder_.empty()) return "needs a folder of files: name it with --files-dir";
  const std::string outside = "leads out of the folder " + folder_.string();
  const fs::path named = (folder_ / path).lexically_normal();
  if (path.find('\0') != std::string::npos || *named.lexically_relative(folder_).begin() == "..") return outside;
  const auto unreadable = [&](const std::string& cause) {
    return fmt::format("names {}, which cannot be read: {}", named.string(), cause);
  };

  std::error_code error;
  const fs::path found = canonical(named, error);
  if (error) return unreadable(error.message());
  if (!files::is_within(found, folder_)) return outside;
  if (!is_regular_file(found, error)) return unreadable("it is not a plain file");
  if (::access(found.c_str(), R_OK) != 0) return unreadable(std::generic_category().message(errno));
  file.path = found.lexically_relative(folder_);
  if (!protocol::is_utf8(file.path)) return unreadable("it is a link to a name that is not UTF-8");
  file.size = file_size(found);
  return std::nullopt;
}

}  // namespace bida::cli::archive
