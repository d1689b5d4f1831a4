#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

inline constexpr std::string_view files_path = "/v1/files";
inline constexpr std::size_t file_id_digits = 32;

inline bool is_file_id(std::string_view text) {
  return text.size() == file_id_digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The ID in `/v1/files/ID`, whatever its form. Nothing for any other path.
inline std::optional<std::string_view> file_in_path(std::string_view path) {
  const std::size_t start = files_path.size() + 1;
  if (path.size() <= start || !path.starts_with(files_path) || path[start - 1] != '/') return std::nullopt;
  return path.substr(start);
}

inline std::string path_of_file(std::string_view id) {
  return joined(files_path, "/", id);
}

/// What the store knows of a file, and a message shows.
struct FileFacts {
  std::string name;
  std::string type;
  std::uint64_t size = 0;
};

/// One of a message's files, as its sender names it.
struct Attachment {
  std::string file;
  std::optional<std::string> preview;
  std::optional<std::uint64_t> width;
  std::optional<std::uint64_t> height;
  std::optional<FileFacts> facts;  ///< no part of the request; the server looks them up

  [[nodiscard]] std::string to_json() const {
    ObjectWriter out;
    out.string("file", file);
    if (facts) out.string("name", facts->name).string("type", facts->type).integer("size", facts->size);
    if (preview) out.string("preview", *preview);
    if (width) out.integer("width", *width);
    if (height) out.integer("height", *height);
    return out.take();
  }

  static Attachment parse(Fields& in) {
    return {in.required(&Fields::id, "file"), in.id("preview"), in.integer("width"), in.integer("height")};
  }
};

inline std::vector<Attachment> files_field(Fields& in) {
  std::vector<Attachment> files;
  in.objects("files", in.limits().message_files, [&](Fields& entry) { files.push_back(Attachment::parse(entry)); });
  return files;
}

/// Adds `files`, unless there are none.
inline void write_files(ObjectWriter& out, const std::vector<Attachment>& files) {
  if (files.empty()) return;
  ArrayWriter list;
  for (const Attachment& file : files) list.add(file.to_json());
  out.json("files", list.take());
}

struct FileLink {
  std::string file;

  static constexpr std::string_view type = "file.link";
  static FileLink parse(Fields& in) { return {in.required(&Fields::id, "file")}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::FileLink& query);

}  // namespace bida::chat
