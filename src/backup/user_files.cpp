#include "backup/user_files.hpp"

#include <fmt/format.h>

#include <fstream>

#include "blobs/bucket.hpp"
#include "blobs/folder.hpp"
#include "chat/files/requests.hpp"
#include "chat/tables.hpp"
#include "server/files/file_place.hpp"

namespace bida::backup {
namespace {

/// Gives how many it has read.
std::uint64_t for_each_listed_file(const fs::path& backup, const FileVisitor& visit) {
  std::ifstream list(backup / file_list_name);
  std::uint64_t count = 0;
  for (ListedFile file; list >> file.id >> file.bytes >> file.sha256 && protocol::is_file_id(file.id); ++count)
    visit(file);
  return count;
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
    if (file.is_finished() && file.size > 0) visit({file.id, file.size, file.hash});
    return true;
  });
}

void carry_file(const ListedFile& file, blobs::Blobs& from, blobs::Blobs* to, const std::stop_token& stop) {
  if (blobs::read_through(from, to, file.id, file.bytes, [&] { fail_if_stopped(stop); }) != file.sha256) {
    throw blobs::Missing("the file " + file.id + " does not match its checksum");
  }
}

void FileCollector::add(const ListedFile& file) {
  if (!list_) list_.emplace(File::create(backup_ / file_list_name));
  list_->append(fmt::format("{} {} {}\n", file.id, file.bytes, file.sha256));
  ++totals_.count;
  totals_.bytes += file.bytes;
}

Manifest::UserFiles FileCollector::copy_all(const std::function<std::unique_ptr<blobs::Blobs>()>& open_source,
                                            const std::stop_token& stop) {
  if (!list_) return totals_;
  const std::unique_ptr<blobs::Blobs> source = open_source();
  blobs::Folder copy(backup_ / user_files_name);
  try {
    if (for_each_listed_file(backup_, [&](const ListedFile& file) { carry_file(file, *source, &copy, stop); }) !=
        totals_.count) {
      throw std::runtime_error("cannot read back " + list_->path().string());
    }
  } catch (const blobs::Missing& missing) {
    throw std::runtime_error(fmt::format(R"({}; see "Damaged data" in docs/operations.md)", missing.what()));
  }
  return totals_;
}

void read_user_files(const fs::path& backup, const Manifest& manifest, blobs::Blobs* to, const std::stop_token& stop) {
  blobs::Folder source(backup / user_files_name);
  try {
    const auto carry = [&](const ListedFile& file) { carry_file(file, source, to, stop); };
    if (for_each_listed_file(backup, carry) != manifest.user_files.count) {
      throw blobs::Missing(fmt::format("{} does not list all of its files", (backup / file_list_name).string()));
    }
  } catch (const blobs::Missing& missing) {
    throw std::runtime_error(std::string("the backup is damaged: ") + missing.what());
  }
}

}  // namespace bida::backup
