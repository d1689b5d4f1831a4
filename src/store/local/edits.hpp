#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/buffer.hpp"
#include "store/local/run.hpp"

namespace bida::store {

/// One commit's changes. Its bytes are that commit's journal record: for each edit an Op, a key and a value.
///
/// The index has rows, and logs: entries whose keys only ascend, such as an inbox.
class Edits {
 public:
  /// The journal keeps these numbers: add at the end.
  enum class Op : std::uint8_t { put, insert, erase, open_log, run, trim, add_body, change_body, erase_body };

  void put(std::string_view key, std::string_view value) { add(Op::put, key, value); }
  /// A put of a key that is known to be absent. If it is erased before the next checkpoint, no table ever sees it.
  void insert(std::string_view key, std::string_view value) { add(Op::insert, key, value); }
  void erase(std::string_view key) { add(Op::erase, key, {}); }

  /// Names the log for the appends and trims that follow.
  void open_log(std::string_view name) { add(Op::open_log, name, {}); }
  void append(std::string_view key, std::string_view value);
  /// Frees the entries above `after`, up to `last`. Some stay readable until the rest of their run is trimmed too.
  void trim(std::string_view after, std::string_view last) { add(Op::trim, after, last); }

  /// Its key is above those of all earlier commits' bodies.
  void add_body(std::string_view key, std::string_view value) { add(Op::add_body, key, value); }
  void change_body(std::string_view key, std::string_view value) { add(Op::change_body, key, value); }
  void erase_body(std::string_view key) { add(Op::erase_body, key, {}); }

  /// Empties it, and keeps its memory for the next commit unless that is much.
  void clear();
  /// Valid until the next edit.
  std::string_view record();

 private:
  void add(Op op, std::string_view key, std::string_view value);
  void write(Op op, std::string_view key, std::string_view value);
  void end_run();

  protocol::Buffer bytes_;
  RunWriter run_;
};

}  // namespace bida::store
