#pragma once

#include <filesystem>
#include <mutex>

#include "blobs/blobs.hpp"

namespace bida::blobs {

/// Keeps each file as `AB/ID` under a folder, where AB is the start of its id. Folders are made when they are needed.
class Folder final : public Blobs {
 public:
  explicit Folder(std::filesystem::path root) : root_(std::move(root)) {}

  std::unique_ptr<Reader> read(const std::string& id, std::uint64_t size, std::uint64_t first,
                               std::uint64_t end) override;
  std::unique_ptr<Writer> write(const std::string& id, std::uint64_t stored) override;
  void erase(const std::string& id) override;

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path path_of(const std::string& id) const { return root_ / id.substr(0, 2) / id; }

 private:
  std::filesystem::path root_;
  /// Held while a folder is made or synced. So none is used before it is durable, and they take one descriptor in all.
  std::mutex folders_mutex_;
};

}  // namespace bida::blobs
