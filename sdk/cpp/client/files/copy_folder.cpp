#include "client/files/copy_folder.hpp"

#include <fcntl.h>

#include <random>

#include "chat/files/requests.hpp"

namespace bida::client {
namespace {

std::string random_copy_name() {
  std::random_device device;
  std::string name;
  while (name.size() < protocol::file_id_digits) {
    unsigned bits = device();
    for (int digit = 0; digit < 8; ++digit, bits >>= 4U) name += "0123456789abcdef"[bits & 0xFU];
  }
  return name;
}

/// The same for every symbolic link to the state file, and whatever the working folder becomes.
std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path found = std::filesystem::canonical(path, error);
  return error ? std::filesystem::absolute(path) : found;
}

}  // namespace

CopyFolder::CopyFolder(const std::filesystem::path& state_file)
    : state_file_(resolved(state_file)), path_(state_file_.string() + "-files") {}

OpenFile CopyFolder::create() {
  const std::lock_guard lock(mutex_);
  if (::mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    const std::string cause = std::generic_category().message(errno);
    throw Exception({"storage", "cannot make the folder " + path_.string() + ": " + cause});
  }
  return {"storage", path_ / random_copy_name(), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR};
}

void CopyFolder::sync() const {
  sync_folder("storage", path_);
  sync_folder("storage", path_.parent_path());
}

OpenFile CopyFolder::open(const std::string& copy) const {
  const std::filesystem::path path = path_ / copy;
  if (std::error_code error; !exists(path, error) && !error) {
    throw Exception({"file_lost", "the outbox's copy " + path.string() + " has been deleted"});
  }
  return {"storage", path, O_RDONLY};
}

void CopyFolder::erase(const std::vector<std::string>& copies) {
  if (copies.empty()) return;
  for (const std::string& copy : copies) ::unlink((path_ / copy).c_str());
  const std::lock_guard lock(mutex_);
  ::rmdir(path_.c_str());  // It fails unless that was the last.
}

Status CopyFolder::erase_all_but(const std::function<bool(const std::string& copy)>& is_needed) {
  const std::lock_guard lock(mutex_);
  Status outcome = Done{};
  std::error_code error;
  for (std::filesystem::directory_iterator next(path_, error), end; next != end; next.increment(error)) {
    const std::string name = next->path().filename().string();
    if (!protocol::is_file_id(name) || is_needed(name) || ::unlink(next->path().c_str()) == 0 || errno == ENOENT)
      continue;
    outcome =
        Error{"storage", "cannot delete " + next->path().string() + ": " + std::generic_category().message(errno)};
  }
  ::rmdir(path_.c_str());
  return outcome;
}

}  // namespace bida::client
