#pragma once

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

/// An upload, from its creation until it is erased. Its bytes are kept elsewhere, and only while this row or a
/// FileChore names them.
struct StoredFile {
  std::string id;
  std::string uploader;  ///< empty once that user has been deleted
  BodyId label = 0;      ///< has its `name` and `type`, which must leave the disk when it is erased
  std::uint64_t size = 0;
  std::uint64_t stored = 0;      ///< how many of its bytes are durable
  std::string hash;              ///< in hexadecimal: its SHA-256 once it is finished, and until then that hash's state
  std::uint64_t holders = 0;     ///< how many FileHolder rows it has
  std::uint64_t expires_at = 0;  ///< 0 once it has had a holder
  bool from_admin = false;
  std::vector<std::uint64_t> marks;  ///< as in blobs::Blob
  std::uint64_t reports = 0;         ///< how many of its holders are reports

  [[nodiscard]] bool is_finished() const { return stored == size; }

  static constexpr store::Table table{
      .name = "files", .code = 'F', .holds = "the records of some files", .untagged_fields = 5, .lock_order = 3};
  static void describe(auto& io, auto& file) {
    io.key("id", file.id);
    io.field(1, "uploader", file.uploader);
    io.field(2, "label", file.label);
    io.field(3, "size", file.size);
    io.field(4, "stored", file.stored);
    io.field(5, "hash", file.hash);
    io.field(6, "holders", file.holders);
    io.field(7, "expires_at", file.expires_at);
    io.field(8, "from_admin", file.from_admin);
    io.field(9, "marks", file.marks);
    io.field(10, "reports", file.reports);
  }
};

/// A message, a profile or a report that holds the file which owns the row.
struct FileHolder {
  std::uint64_t chat_number = 0;  ///< 0 unless it is a message
  std::uint64_t seq = 0;          ///< of a message, or the number of a report
  std::string user;               ///< whose profile it is; empty for a message
  ChatKey chat;
  bool shows_name = false;  ///< false for a preview and for an avatar

  [[nodiscard]] bool is_report() const { return chat_number == 0 && seq != 0; }

  static constexpr store::Table table{.name = "file_holders",
                                      .code = 'H',
                                      .holds = "the lists of the messages that hold some files",
                                      .owner = {"file"},
                                      .untagged_fields = 2,
                                      .locked_by = &StoredFile::table};
  static void describe(auto& io, auto& holder) {
    io.key("chat_number", holder.chat_number);
    io.key("seq", holder.seq);
    io.key("user_id", holder.user);
    io.field(1, "chat", holder.chat);
    io.field(2, "shows_name", holder.shows_name);
  }
};

/// A file that the row's owner has uploaded.
struct UserFile {
  std::string file;

  static constexpr store::Table table{.name = "user_files",
                                      .code = 'U',
                                      .holds = "the list of uploads that `user.delete` goes through",
                                      .owner = {"user_id"},
                                      .locked_by = &User::table};
  static void describe(auto& io, auto& listed) { io.key("file", listed.file); }
};

/// Something to do about a file at a certain time. It stays until then, even if there will be nothing to do.
struct FileChore {
  /// Stores keep these numbers.
  enum class Kind : std::uint8_t { expire, erase, erase_again };

  std::uint64_t due_at = 0;
  std::string file;
  Kind kind = Kind::expire;

  static constexpr store::Table table{.name = "file_chores",
                                      .code = 'k',
                                      .holds = "the list of files that are to expire or to be erased",
                                      .kind = store::Table::Kind::queue,
                                      .untagged_fields = 1};
  static void describe(auto& io, auto& chore) {
    io.key("due_at", chore.due_at);
    io.key("file", chore.file);
    io.field(1, "kind", chore.kind, store::NumberedValue<Kind::expire, Kind::erase_again>());
  }
};

}  // namespace bida::chat
