#pragma once

#include <atomic>

#include "cli/archive/gaps.hpp"
#include "cli/archive/local_files.hpp"
#include "cli/archive/spool.hpp"
#include "cli/archive/times.hpp"

namespace bida::cli::archive {

/// Checks each line of an import by itself, and puts those that pass into the spool. It knows the format's fields.
class Intake {
 public:
  Intake(const protocol::Limits& limits, const TimeReader& times, const LocalFiles& files, Spool& spool,
         Refusals& refusals)
      : limits_(limits), times_(times), files_(files), spool_(spool), refusals_(refusals) {}

  /// Throws a CommandError for a header that rules out the whole input.
  void take(Place place, std::string_view line);
  /// For a line of which it is not known what it describes.
  void refuse_unread(Place place, std::string_view cause);
  /// Refuses an input that is empty or cut off, and seals the spool.
  void finish();

  /// Any thread may ask this.
  [[nodiscard]] std::uint64_t messages() const { return messages_; }
  [[nodiscard]] std::uint64_t users() const { return users_; }
  /// An export lists all members of its groups, so none are to be guessed from the messages.
  [[nodiscard]] bool is_export() const { return is_export_; }
  [[nodiscard]] Gaps& gaps() { return gaps_; }

 private:
  /// Each gives the cause if it refuses the line.
  using Refusal = std::optional<std::string>;
  Refusal take_object(Place place, const Json& line);
  Refusal take_header(Place place, protocol::Fields& in);
  Refusal take_user(Place place, protocol::Fields& in);
  Refusal take_group(Place place, protocol::Fields& in);
  Refusal take_member(Place place, protocol::Fields& in);
  Refusal take_direct(Place place, protocol::Fields& in);
  Refusal take_message(Place place, protocol::Fields& in);
  Refusal finish_chat(protocol::Fields& in, SpooledChat chat, const std::vector<SpooledMember>& members);

  /// The JSON of a preview or an avatar. Empty if the field is no object.
  std::string picture_field(protocol::Fields& in, std::string_view name) const;
  std::string attachments_field(protocol::Fields& in) const;
  void refuse_open_export();

  const protocol::Limits& limits_;
  const TimeReader& times_;
  const LocalFiles& files_;
  Spool& spool_;
  Refusals& refusals_;
  Gaps gaps_;
  std::atomic<std::uint64_t> messages_ = 0;
  std::uint64_t users_ = 0;
  bool has_lines_ = false;
  bool is_export_ = false;
  std::optional<Place> open_export_;  ///< The header of an export whose `end` has yet to come.
};

}  // namespace bida::cli::archive
