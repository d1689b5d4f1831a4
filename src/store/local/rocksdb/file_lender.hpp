// How a backup learns from a running server which files to copy.
//
// The server listens on a Unix socket in the abstract namespace, which leaves nothing in the data folder for a copying
// tool to trip over. Its name comes from the identity of the folder's `lock` file. The server reads nothing from it: it
// writes its list of files, and deletes none until the caller hangs up. Each side talks only to root and to the owner
// of `lock`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>
#include <thread>

#include "files/descriptor.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"

namespace bida::store {

/// The server's side, on a thread of its own.
class FileLender {
 public:
  using OnTrouble = std::function<void(std::string_view)>;

  /// It calls `start_checkpoint` before each listing, so that the files hold every commit so far.
  /// A server can do without it, so what goes wrong is told to `on_trouble` and not thrown.
  FileLender(CopyableDisk& disk, std::function<void()> start_checkpoint, const std::filesystem::path& data_folder,
             OnTrouble on_trouble);
  FileLender(const FileLender&) = delete;
  FileLender& operator=(const FileLender&) = delete;
  ~FileLender();

 private:
  void serve(int listener);
  void lend(int caller, int listener);

  CopyableDisk& disk_;
  std::function<void()> start_checkpoint_;
  OnTrouble on_trouble_;
  unsigned owner_ = 0;
  std::optional<files::Descriptor> listener_;
  std::thread thread_;
};

/// Calls `open_files` while the server on that folder keeps them. It should only open them, which is quick and keeps
/// them readable. False if no server has answered, or `stop` has ended the wait for it.
bool borrow_files(const std::filesystem::path& data_folder,
                  const std::function<void(const std::vector<LiveFile>&)>& open_files, const std::stop_token& stop);

}  // namespace bida::store
