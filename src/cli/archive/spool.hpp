// An import's input, checked and sorted by chat. It lies in a temporary database that has no name, so that memory does
// not grow with the input, and nothing is left behind after a kill.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cli/archive/format.hpp"
#include "cli/archive/refusals.hpp"
#include "sqlite/database.hpp"

namespace bida::cli::archive {

struct SpooledMessage {
  Place place = 0;
  std::uint64_t at = 0;
  std::uint64_t seq = 0;  ///< 0 if the line has none.
  bool pinned = false;
  bool system = false;
  bool recalled = false;
  std::string id;
  std::string from;
  std::string fields;  ///< The rest of it, as the request `import` takes it, but for its files.
  std::string files;   ///< Empty, or an array of LocalFile's JSON, each with `preview?`, `width?` and `height?`.
};

struct SpooledChat {
  ChatAddress address;
  Place place = 0;  ///< Its own line, or else the first that names it.
  bool lists_members = false;
  bool all_history = false;
  std::string details;  ///< `name`, `data` and `writers`, as `group.update` takes them.
  std::string owner;
  std::string pins;  ///< Empty, or an array of seqs.
  std::uint64_t keep_ms = 0;
};

struct SpooledMember {
  std::string user;
  Place place = 0;
  std::uint64_t first_seq = 1;
  bool muted = false;
  bool moderator = false;
};

struct SpooledUser {
  std::string user;
  Place place = 0;
  std::string profile;      ///< As `profile.set` takes it, but for an avatar that is a file.
  std::string avatar_file;  ///< Empty, or a LocalFile's JSON.
  std::string blocks;       ///< Empty, or an array of users.
  bool banned = false;
};

/// A message that has the chat, the author and the id of an earlier one.
struct Repeat {
  Place place = 0;
  Place first_place = 0;
  bool is_exact = false;  ///< Its time, seq and content are the same too.
  bool has_own_seq = false;
};

/// One thread fills it and calls seal(). From then on any thread may call it.
class Spool {
 public:
  /// Reads one chat's messages in the order of the input.
  class Messages {
   public:
    Messages(Spool& spool, const ChatAddress& chat);
    /// False at the end.
    bool next(SpooledMessage& message);

   private:
    bool next_run();

    Spool& spool_;
    std::string key_;
    std::int64_t run_number_ = 0;
    std::string run_;
    std::size_t offset_ = 0;
  };

  /// Where a walk through the chats or the users stands. Threads may share one.
  struct Cursor {
    std::int64_t last_at = -1;
    std::int64_t row = 0;
  };

  Spool();

  void add_message(const ChatAddress& chat, const SpooledMessage& message);
  /// If the chat has been described before, these two change nothing and say where that was.
  std::optional<Place> describe_chat(const SpooledChat& chat);
  std::optional<Place> add_user(const SpooledUser& user);
  /// Keeps a group's authors from becoming its members.
  void note_member_list(const ChatAddress& chat, Place place);
  /// Of two entries for one member it keeps the later `first_seq`, and the flags of both.
  void add_member(const ChatAddress& chat, const SpooledMember& member);
  /// The chat is left out, with all that the input has for it.
  void leave_out_chat(const ChatAddress& chat, Place place);
  void seal();

  /// For the checks, before other threads come. `take` may call leave_out() and rename().
  void find_repeats(const std::function<void(const Repeat&)>& take);
  void leave_out(Place message);
  /// The message's id gets its seq added.
  void rename(Place message);

  /// In the order of their last messages' times, which is how the users' lists of chats should end up.
  std::optional<SpooledChat> next_chat(Cursor& cursor);
  std::vector<SpooledUser> next_users(Cursor& cursor, std::uint64_t count);
  std::vector<SpooledMember> members_after(const ChatAddress& chat, const std::string& user, std::uint64_t count);

  void note_upload(const std::string& file, const std::string& id);
  /// The id under which `file` was uploaded, unless it has been given out `most_uses` times.
  std::optional<std::string> use_upload(const std::string& file, std::uint64_t most_uses);

 private:
  /// Messages of one chat that wait in memory to become one row.
  struct Run {
    std::string bytes;
    Place first_place = 0;
    std::uint64_t last_at = 0;
  };

  void write_run(const std::string& key, const Run& run);
  void write_runs();
  void touch_chat(const std::string& key, Place place);
  /// Applies leave_out() and rename(). False if the message is left out.
  bool amend(SpooledMessage& message);

  std::mutex mutex_;
  sqlite::Database database_;
  std::unordered_map<std::string, Run> runs_;
  std::size_t gathered_bytes_ = 0;
  bool has_amendments_ = false;
};

}  // namespace bida::cli::archive
