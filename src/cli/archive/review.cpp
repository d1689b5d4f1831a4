#include "cli/archive/review.hpp"

#include <fmt/format.h>

#include "cli/archive/remote.hpp"
#include "cli/archive/times.hpp"
#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

/// The steps from each message's time to the next one's. Clocks differ, so a few small ones may go backwards.
class TimeSteps {
 public:
  void add(const SpooledMessage& message) {
    constexpr std::uint64_t far_ms = 60'000;
    if (count_ > 0 && message.at > last_at_) ++forward_;
    if (message.at < last_at_) {
      const bool is_far = last_at_ - message.at > far_ms;
      if (backward_ == 0 || (is_far && far_backward_ == 0)) {
        example_place_ = message.place;
        example_ = fmt::format("{} follows {}", iso_text(message.at), iso_text(last_at_));
      }
      ++backward_;
      if (is_far) ++far_backward_;
    }
    last_at_ = message.at;
    ++count_;
  }

  /// False if it has refused the chat.
  bool judge(const ChatAddress& chat, Refusals& refusals) const {
    const bool is_reversed = backward_ > forward_ && (backward_ > 1 || far_backward_ > 0);
    const bool is_shuffled = far_backward_ > 2 && far_backward_ * 10 > count_;
    if (is_reversed || is_shuffled) {
      refusals.refuse(example_place_, fmt::format("the times in {} {} ({}); put its messages oldest first, as with {}",
                                                  chat.wording(), is_reversed ? "run backwards" : "are out of order",
                                                  example_, is_reversed ? "ORDER BY or `tac`" : "ORDER BY"));
      return false;
    }
    if (far_backward_ > 0) {
      refusals.warn(example_place_,
                    fmt::format("in {}, {}; messages keep the order of the input", chat.wording(), example_));
    }
    return true;
  }

 private:
  std::uint64_t count_ = 0;
  std::uint64_t forward_ = 0;
  std::uint64_t backward_ = 0;
  std::uint64_t far_backward_ = 0;
  std::uint64_t last_at_ = 0;
  Place example_place_ = 0;
  std::string example_;
};

/// Why a message with `seq` cannot follow one with `last_seq`. Either is 0 for a line that has none.
std::optional<std::string> seq_fault(std::uint64_t last_seq, std::uint64_t seq) {
  if ((last_seq == 0) != (seq == 0)) return "either all of a chat's messages have `seq`, or none";
  if (seq != 0 && seq != last_seq + 1) return fmt::format("`seq` is {}, but the next one is {}", seq, last_seq + 1);
  return std::nullopt;
}

/// Gives the number of the chat's messages that pass.
std::uint64_t review_chat(const SpooledChat& chat, Spool& spool, const Gaps& gaps, Refusals& refusals) {
  Spool::Messages messages(spool, chat.address);
  SpooledMessage message;
  TimeSteps steps;
  std::uint64_t count = 0;
  std::uint64_t last_seq = 0;
  while (messages.next(message)) {
    // The server starts a chat at the first `seq` that it gets, and can put nothing before that later.
    if (const auto gap = count == 0 && message.seq > 1 ? gaps.before(chat.address, message.place) : std::nullopt) {
      refusals.refuse(message.place,
                      fmt::format("`seq` is {}, and {} may be an earlier message; {} cannot be imported without it",
                                  message.seq, refusals.name(*gap), chat.address.wording()));
      spool.leave_out_chat(chat.address, chat.place);
      return 0;
    }
    if (const auto fault = count == 0 ? std::nullopt : seq_fault(last_seq, message.seq)) {
      refusals.refuse(message.place,
                      fmt::format("{}; {} cannot be imported from here on", *fault, chat.address.wording()));
      do {
        spool.leave_out(message.place);
      } while (messages.next(message));
      break;
    }
    last_seq = message.seq;
    // Where there is a `seq`, it says what the order is.
    if (message.seq == 0) steps.add(message);
    ++count;
  }
  if (steps.judge(chat.address, refusals)) return count;
  spool.leave_out_chat(chat.address, chat.place);
  return 0;
}

}  // namespace

Review review(Spool& spool, Gaps& gaps, Refusals& refusals, const Stop& stop) {
  Review result;
  std::optional<Place> first_refused_repeat;
  spool.find_repeats([&](const Repeat& repeat) {
    // An export can have these: all deleted users share one name, and a live message may take an imported one's id.
    if (repeat.has_own_seq) return spool.rename(repeat.place);
    spool.leave_out(repeat.place);
    if (repeat.is_exact) {
      ++result.exact_repeats;
    } else {
      first_refused_repeat = std::min(repeat.place, first_refused_repeat.value_or(repeat.place));
      refusals.refuse(repeat.place, refusals.name(repeat.first_place) +
                                        " has another message with this `id`, from the same user in the same chat");
    }
  });

  Spool::Cursor cursor;
  while (const std::optional<SpooledChat> chat = spool.next_chat(cursor)) {
    throw_if_stopped(stop);
    const std::uint64_t refused_before = refusals.count();
    const std::uint64_t messages = review_chat(*chat, spool, gaps, refusals);
    result.messages += messages;
    if (messages > 0 || (chat->address.is_group() && refusals.count() == refused_before)) ++result.chats;
    if (messages > 0 && chat->address.is_group() && !chat->lists_members) ++result.groups_without_members;
  }
  // This comes last, since a repeat is never a chat's first message.
  if (first_refused_repeat) gaps.note_message({}, *first_refused_repeat);
  return result;
}

}  // namespace bida::cli::archive
