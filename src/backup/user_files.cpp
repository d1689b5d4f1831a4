#include "backup/user_files.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "blobs/bucket.hpp"
#include "blobs/folder.hpp"
#include "chat/files/requests.hpp"
#include "chat/tables.hpp"
#include "server/files/file_place.hpp"

namespace bida::backup {
namespace {

/// The same as the backup's list, with each file's marks at the end of its line.
constexpr std::string_view noted_files_name = "files.noted";
constexpr std::uint64_t telling_failures = 20;

/// Gives how many it has read.
std::uint64_t for_each_listed_file(const fs::path& path, const FileVisitor& visit) {
  std::ifstream list(path);
  std::uint64_t count = 0;
  for (std::string line; std::getline(list, line); ++count) {
    std::istringstream fields(line);
    ListedFile file;
    if (!(fields >> file.blob.id >> file.blob.bytes >> file.sha256) || !protocol::is_file_id(file.blob.id)) break;
    for (std::uint64_t mark = 0; fields >> mark;) file.blob.marks.push_back(mark);
    visit(file);
  }
  return count;
}

std::string line_of(const ListedFile& file) {
  return fmt::format("{} {} {}", file.blob.id, file.blob.bytes, file.sha256);
}

}  // namespace

std::unique_ptr<blobs::Blobs> FilePlace::open_bucket(std::string_view why_needed) const {
  if (!bucket) {
    throw std::runtime_error(fmt::format("{}; name the bucket with --s3-url, or pass --without-files", why_needed));
  }
  auto opened = std::make_unique<blobs::Bucket>(*bucket);
  opened->check();
  return opened;
}

std::unique_ptr<blobs::Blobs> FilePlace::open_for_folder(const fs::path& data) const {
  const fs::path folder = server::files_path_in(data / "store");
  if (exists(folder)) return std::make_unique<blobs::Folder>(folder);
  return open_bucket("this server's files are not in its data folder");
}

void for_each_finished_file(store::Source& source, const FileVisitor& visit) {
  chat::for_each<chat::StoredFile>(source, {}, [&](const chat::StoredFile& file) {
    if (file.is_finished() && file.size > 0) visit({server::blob_of(file), file.hash});
    return true;
  });
}

void carry_file(const ListedFile& file, blobs::Blobs& from, blobs::Blobs* to, const std::stop_token& stop) {
  if (blobs::read_through(from, to, file.blob, [&] { fail_if_stopped(stop); }) != file.sha256) {
    throw blobs::Missing("the file " + file.blob.id + " does not match its checksum");
  }
}

void FileCollector::add(const ListedFile& file) {
  if (!noted_) noted_.emplace(File::create(backup_ / noted_files_name));
  noted_->append(fmt::format("{} {}\n", line_of(file), fmt::join(file.blob.marks, " ")));
  ++noted_count_;
}

Manifest::UserFiles FileCollector::copy_all(const FilePlace& place,
                                            const std::function<std::unique_ptr<blobs::Blobs>()>& open_source,
                                            const std::stop_token& stop) {
  Manifest::UserFiles copied{.left_out = place.left_out};
  if (!noted_) return copied;
  const std::unique_ptr<blobs::Blobs> source = open_source();
  blobs::Folder copy(backup_ / user_files_name);
  const File list = File::create(backup_ / file_list_name);
  const auto carry = [&](const ListedFile& file) {
    try {
      carry_file(file, *source, &copy, stop);
    } catch (const blobs::Missing& missing) {
      copy.erase(file.blob.id);
      ++copied.damaged;
      // So many in a row at the start show that this is not the files' place.
      if (copied.count == 0 && copied.damaged > 1 && copied.damaged == std::min(noted_count_, telling_failures)) {
        throw std::runtime_error(
            fmt::format("none of the first {} files can be read: {}; check --s3-url, or pass --without-files",
                        copied.damaged, missing.what()));
      }
      return place.on_damaged(missing.what());
    }
    list.append(line_of(file) + "\n");
    ++copied.count;
    copied.bytes += file.blob.bytes;
  };
  if (for_each_listed_file(noted_->path(), carry) != noted_count_) {
    throw std::runtime_error("cannot read back " + noted_->path().string());
  }
  fs::remove(noted_->path());
  return copied;
}

void read_user_files(const fs::path& backup, const Manifest& manifest, blobs::Blobs* to, const std::stop_token& stop) {
  blobs::Folder source(backup / user_files_name);
  try {
    const auto carry = [&](const ListedFile& file) { carry_file(file, source, to, stop); };
    if (for_each_listed_file(backup / file_list_name, carry) != manifest.user_files.count) {
      throw blobs::Missing(fmt::format("{} does not list all of its files", (backup / file_list_name).string()));
    }
  } catch (const blobs::Missing& missing) {
    throw std::runtime_error(std::string("the backup is damaged: ") + missing.what());
  }
}

}  // namespace bida::backup
