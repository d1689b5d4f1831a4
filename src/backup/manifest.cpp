#include "backup/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backup/copying.hpp"
#include "backup/user_files.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::backup {

using protocol::Json;
using protocol::ObjectWriter;

namespace {

constexpr std::string_view manifest_name = "backup.json";
constexpr std::uint64_t max_manifest_bytes = 16 * protocol::mib;

std::string to_json(const Manifest& manifest) {
  const bool postgres = manifest.kind == Manifest::Kind::postgres;
  ObjectWriter out;
  out.integer("format", Manifest::format_version).string("release", BIDA_VERSION);
  out.string("kind", postgres ? "postgres" : "folder").integer("beganAt", manifest.began_at);
  if (postgres) out.integer("schema", manifest.schema);
  const auto& [users, chats, messages, events] = manifest.contents;
  out.integer("users", users).integer("chats", chats).integer("messages", messages).integer("events", events);
  out.integer("userFiles", manifest.user_files.count).integer("userFileBytes", manifest.user_files.bytes);
  out.flag("withoutFiles", manifest.user_files.left_out);
  if (manifest.user_files.damaged > 0) out.integer("damagedUserFiles", manifest.user_files.damaged);
  protocol::ArrayWriter files;
  for (const auto& [name, bytes, sha256] : manifest.files) {
    files.add(ObjectWriter().string("name", name).integer("bytes", bytes).string("sha256", sha256).take());
  }
  return out.json("files", files.take()).take() + "\n";
}

/// A name must not lead out of the backup, or out of the folder that it is restored to.
bool is_allowed_name(const fs::path& name) {
  if (name == secret_name || name == dump_name || name == file_list_name) return true;
  return name.parent_path() == store_copy_name && name.has_filename() && !name.filename().string().starts_with('.');
}

Manifest read_manifest(const fs::path& path) {
  const auto require = [&](bool holds) {
    if (!holds) throw std::runtime_error("the backup is damaged: cannot make sense of " + path.string());
  };
  const auto number = [&](const Json& value) {
    require(value.integer().has_value());
    return *value.integer();
  };
  require(file_size(path) <= max_manifest_bytes);
  const Json json = Json::parse(read_file(path)).value_or(Json());
  if (const std::uint64_t format = number(json["format"]); format > Manifest::format_version) {
    throw std::runtime_error(fmt::format(
        "the backup has format version {}, and this release reads only up to {}; run a newer release of bida", format,
        Manifest::format_version));
  }
  const bool postgres = json["kind"].string() == "postgres";
  require(postgres || json["kind"].string() == "folder");
  Manifest manifest{postgres ? Manifest::Kind::postgres : Manifest::Kind::folder,
                    number(json["beganAt"]),
                    postgres ? number(json["schema"]) : 0,
                    {number(json["users"]), number(json["chats"]), number(json["messages"]), number(json["events"])}};
  manifest.user_files = {json["userFiles"].integer().value_or(0), json["userFileBytes"].integer().value_or(0),
                         json["withoutFiles"].boolean(), json["damagedUserFiles"].integer().value_or(0)};
  for (const Json& file : json["files"].items()) {
    const std::string name(file["name"].string());
    require(is_allowed_name(name));
    manifest.files.push_back({name, number(file["bytes"]), std::string(file["sha256"].string())});
  }
  require(manifest.has(postgres ? fs::path(dump_name).string() : (fs::path(store_copy_name) / "CURRENT").string()));
  return manifest;
}

}  // namespace

bool Manifest::has(std::string_view name) const {
  return std::any_of(files.begin(), files.end(), [&](const Entry& file) { return file.name == name; });
}

std::uint64_t Manifest::bytes() const {
  std::uint64_t total = user_files.bytes;
  for (const Entry& file : files) total += file.bytes;
  return total;
}

void seal(const fs::path& folder, Manifest& manifest, const std::stop_token& stop) {
  for (fs::recursive_directory_iterator next(folder); next != fs::end(next); ++next) {
    const fs::directory_entry& entry = *next;
    // Those are durable already, and have a list of their own.
    if (entry.path() == folder / user_files_name) next.disable_recursion_pending();
    const File file = File::open(entry);
    file.sync();
    if (entry.is_directory()) continue;
    manifest.files.push_back({entry.path().lexically_relative(folder), entry.file_size(), sha256_of(file, stop)});
  }
  write_file(folder / manifest_name, to_json(manifest));
}

Manifest verify(const fs::path& folder, const std::stop_token& stop) {
  if (!is_regular_file(folder / manifest_name)) {
    throw std::runtime_error(fmt::format("{} is not a finished backup: it has no {}", folder.string(), manifest_name));
  }
  Manifest manifest = read_manifest(folder / manifest_name);
  for (const auto& [name, bytes, sha256] : manifest.files) {
    const fs::path path = folder / name;
    const auto damaged = [&](std::string_view how) {
      return std::runtime_error(fmt::format("the backup is damaged: {} {}", path.string(), how));
    };
    if (!is_regular_file(path)) throw damaged("is missing");
    if (file_size(path) != bytes) throw damaged(fmt::format("has {} bytes in place of {}", file_size(path), bytes));
    if (sha256_of(File::open(path), stop) != sha256) throw damaged("does not match its checksum");
  }
  read_user_files(folder, manifest, nullptr, stop);
  return manifest;
}

}  // namespace bida::backup
