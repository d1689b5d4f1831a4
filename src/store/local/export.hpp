#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "model/changes.hpp"
#include "store/local/disk.hpp"
#include "store/local/index.hpp"
#include "store/local/journal_store.hpp"

namespace bida::store {

/// Reads out all that a single server has stored, as the changes that would make it in an empty store.
class Export {
 public:
  struct Counts {
    std::uint64_t users = 0;
    std::uint64_t events = 0;
    std::uint64_t chats = 0;
    std::uint64_t messages = 0;
    std::uint64_t bodies = 0;
    std::uint64_t requests = 0;
  };
  /// Takes a bounded part, and the counts up to its end.
  using Sink = std::function<void(const model::Changes&, const Counts&)>;

  /// Opens a disk that holds a store, and changes none of its records.
  explicit Export(Disk& disk);

  /// Counts without reading them, so `bodies` and `requests` are left at 0.
  Counts count();
  void run(const Sink& sink);
  std::string_view hash_key() { return store_.hash_key(); }
  std::uint64_t unused_number() { return store_.next_number(); }

 private:
  void add_user(const std::string& id, const model::User& user);
  void add_chat(const model::ChatKey& chat_key, const model::Chat& chat);
  void add_bodies(std::string_view name, std::string_view bytes);
  void add_verdict(std::string_view user, std::string_view id, std::string_view bytes);
  /// Notes that the part has grown by a record of about this size, and hands it over if it is full.
  void grew(std::size_t bytes);
  void hand_over();

  Disk& disk_;
  JournalStore store_;
  Index index_;
  const Sink* sink_ = nullptr;
  model::Changes part_;
  std::size_t part_bytes_ = 0;
  Counts counts_;
};

}  // namespace bida::store
