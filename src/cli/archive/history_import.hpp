#pragma once

#include <span>
#include <unordered_set>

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
  /// The first message's `seq`, or 1 if the input has none.
  [[nodiscard]] std::uint64_t first_seq() const { return first_seq_; }
  /// As it was when these messages were first imported.
  std::uint64_t last_seq();
  std::vector<Pin> pins();

 private:
  /// A message that is to be pinned. Its seq is known only once the server has them all.
  struct PinnedMessage {
    std::uint64_t index = 0;
    std::uint64_t at = 0;
    Place place = 0;
  };

  [[nodiscard]] Write write_of(std::string_view messages) const;
  bool send(std::span<const SpooledMessage> messages);
  bool send_with_files(const SpooledMessage& message);
  void count_answer(const Answer& answer, std::size_t messages);
  /// Reports it, and says whether the chat goes on.
  bool refuse(const SpooledMessage& message, const Answer& answer);
  void note_stored(const SpooledMessage& message);
  void note_author(const SpooledMessage& message);

  ImportJob& job_;
  Writer& writer_;
  const SpooledChat& chat_;
  std::uint64_t count_ = 0;
  std::uint64_t first_seq_ = 1;
  std::string last_id_;
  std::optional<std::uint64_t> last_seq_;
  std::vector<std::uint64_t> listed_pins_;
  std::vector<PinnedMessage> pinned_;
  std::unordered_set<std::string> recent_authors_;
};

}  // namespace bida::cli::archive
