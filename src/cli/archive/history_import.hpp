#pragma once

#include <span>

#include "cli/archive/writer.hpp"

namespace bida::cli::archive {

/// Sends one chat's messages. It has one request in flight at a time, since a later one would otherwise overtake the
/// good messages of one that is refused.
class HistoryImport {
 public:
  struct Pin {
    std::uint64_t seq = 0;
    std::uint64_t at = 0;
    Place place = 0;
  };

  HistoryImport(ImportJob& job, Writer& writer, const SpooledChat& chat) : job_(job), writer_(writer), chat_(chat) {}

  /// False if the server has refused a message, and the chat is not to go on.
  bool run();

  /// These are for after run().
  [[nodiscard]] bool is_empty() const { return count_ == 0; }
  /// As it was when these messages were first imported.
  std::uint64_t last_seq();
  std::vector<Pin> pins();

 private:
  /// A message that is to be pinned or recalled.
  struct Target {
    std::string id;
    std::string from;
    std::uint64_t at = 0;
    Place place = 0;
    std::uint64_t seq = 0;         ///< On the server. 0 while it is not known.
    std::uint64_t listed_seq = 0;  ///< If only the chat's `pins` asks for it, the seq that it has there.
    bool is_recalled = false;      ///< On the server.
    bool has_conflict = false;     ///< The server has other content under its id.
  };

  [[nodiscard]] Write write_of(std::string_view messages) const;
  bool send_all();
  bool send(std::span<const SpooledMessage> messages);
  /// Gives nothing for a direct chat that has been deleted.
  std::optional<Answer> apply_batch(Write write);
  /// For when an earlier run is seen to have imported into the chat. False if it has refused the chat.
  bool check_not_deleted();
  bool send_with_files(const SpooledMessage& message);
  void count_answer(const Answer& answer, std::size_t messages);
  /// Reports it, and says whether the chat goes on.
  bool refuse(const SpooledMessage& message, const Answer& answer);
  /// `seq` is 0 unless the server's answer has shown where it has put the message.
  void note_stored(const SpooledMessage& message, std::uint64_t seq);
  /// Reads the chat from its end, until it has found each target whose seq is not known.
  void find_seqs(std::vector<Target>& targets);
  void recall_all();

  ImportJob& job_;
  Writer& writer_;
  const SpooledChat& chat_;
  std::uint64_t count_ = 0;
  std::uint64_t last_input_seq_ = 0;  ///< Of the last message so far. Without `seq`, they count from 1.
  bool has_sent_batch_ = false;
  bool is_known_to_exist_ = false;
  std::string last_id_;
  std::optional<std::uint64_t> last_seq_;
  std::vector<std::uint64_t> listed_pins_;
  std::vector<Target> pinned_;
  std::vector<Target> recalled_;  ///< Those that an earlier run may have imported with their content.
};

}  // namespace bida::cli::archive
