// The journal is two files that are used in turn, one for each checkpoint's records. Each is overwritten from its
// start and never shrinks: a sync that changes no size and takes no new blocks costs half the time, and a tenth of the
// processor, of one that appends.
//
// So what follows the last record is the remains of older ones, or a write that a power cut tore. Records are numbered,
// which tells the two from damage: damage leaves a later record behind it, or ends the journal before the number in
// `journal.synced`. That mark is not synced itself, to keep a commit at one sync, so after a power cut it may lag by
// the kernel's write-back delay.
#pragma once

#include <rocksdb/file_system.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "protocol/buffer.hpp"

namespace bida::store {

/// Any call may throw Failure; after one, make a new object.
class JournalFiles {
 public:
  /// Opens those in `folder`, and visits the records from the number `first` on. With 0 it starts a new journal.
  JournalFiles(rocksdb::FileSystem& files, std::string folder, std::uint64_t first,
               const std::function<void(std::string_view record)>& visit);

  /// Returns once it is durable.
  void append(std::uint64_t number, std::string_view record);
  /// Later records overwrite the other file.
  void turn();
  /// Empties the other file. Another thread may do this between two turns.
  void wipe_other() { open(journals_.at(1 - current_), true); }

 private:
  struct File {
    std::string path;
    std::unique_ptr<rocksdb::FSRandomRWFile> handle;
    std::uint64_t bytes = 0;
  };

  void replay(std::uint64_t first, const std::function<void(std::string_view)>& visit);
  void open(File& file, bool truncate);

  rocksdb::FileSystem& files_;
  std::string folder_;
  std::array<File, 2> journals_;
  File mark_;
  std::size_t current_ = 0;
  std::uint64_t offset_ = 0;
  protocol::Buffer writing_;
};

}  // namespace bida::store
