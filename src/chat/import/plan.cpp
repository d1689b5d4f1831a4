#include "chat/import/plan.hpp"

#include <algorithm>

#include "chat/files/holders.hpp"
#include "chat/import/ids.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// For the clock of whatever has written the messages.
constexpr std::uint64_t import_leeway_ms = 60'000;

std::uint64_t hash_of(State& state, const ImportedMessage& message) {
  const Content& content = message.content;
  return import_hash(state, joined(std::to_string(message.at), content.data.value_or("-"), content.text.value_or("")));
}

}  // namespace

ImportPlan::ImportPlan(const Context& context, const ChatName& name, const ChatState& chat)
    : context_(context),
      name_(name),
      key_(chat.key),
      record_(chat.record.value_or(Chat())),
      last_seq_(record_.last_seq) {}

std::optional<Error> ImportPlan::take(const ImportedMessage& message) {
  ImportedId id{imported_key(context_.state, message.id, message.from), 0, hash_of(context_.state, message)};
  std::optional<ImportedId> earlier;
  if (const auto place = places_.find(id.key); place != places_.end()) {
    earlier = additions_[place->second].id;
  } else if (record_.imported_seq > record_.floor) {
    earlier = context_.state.find<ImportedId>(key_, id.key);
  }
  std::optional<Error> refusal;
  if (earlier && earlier->hash != id.hash) {
    refusal = Error{ErrorCode::id_conflict, "its author has another message with this id in this chat"};
  } else if (!earlier && !has_expired(message)) {
    refusal = add(message, std::move(id));
  }
  // A rehearsal goes on, to ask for the rows of all messages at once.
  if (!refusal || context_.state.committed().has_missed()) return std::nullopt;
  refusal->message = "the message " + mention(message.id) + " is refused: " + refusal->message;
  return refusal;
}

// Its id has gone with it, so only its place or its time can show that it was here.
bool ImportPlan::has_expired(const ImportedMessage& message) const {
  if (record_.floor_at == 0) return false;
  return message.seq ? *message.seq <= record_.floor : message.at <= record_.floor_at;
}

std::optional<Error> ImportPlan::add(const ImportedMessage& message, ImportedId id) {
  if (message.at > context_.state.now_ms() + import_leeway_ms) {
    return Error{ErrorCode::invalid, "`at` lies in the future; it is in Unix milliseconds"};
  }
  if (auto refusal = check_user(message.from, authors_)) return refusal;
  id.seq = last_seq_ == 0 ? message.seq.value_or(1) : last_seq_ + 1;
  if (message.seq.value_or(id.seq) != id.seq) {
    return Error{ErrorCode::conflict, "`seq` is not the chat's next, which is " + std::to_string(id.seq)};
  }
  if (message.reply_to && (*message.reply_to == 0 || *message.reply_to >= id.seq)) {
    return Error{ErrorCode::invalid, "`replyTo` must be the `seq` of an earlier message; `replyToId` takes its id"};
  }
  Addition addition{&message, std::move(id)};
  if (!message.recalled) {
    for (const ImportedReaction& reaction : message.reactions) {
      for (const std::string& user : reaction.users) {
        if (auto refusal = check_user(user, reactors_)) return refusal;
      }
    }
    auto files = check_attachments(context_, message.files);
    if (!files) return files.error();
    addition.files = std::move(*files);
    addition.reply_to = message.reply_to_id ? seq_of(*message.reply_to_id) : message.reply_to.value_or(0);
    if (message.reply_to_id && addition.reply_to == 0) ++unlinked_;
  }
  last_seq_ = addition.id.seq;
  places_.emplace(addition.id.key, additions_.size());
  additions_.push_back(std::move(addition));
  return std::nullopt;
}

std::optional<Error> ImportPlan::check_user(const std::string& user, std::set<std::string>& checked) {
  if (checked.contains(user)) return std::nullopt;
  if (!name_.is_group() && user != name_.id && user != context_.actor.user) {
    return Error{ErrorCode::invalid, mention(user) + " is not one of this direct chat's users"};
  }
  if (context_.state.user(user).deleting) return Error{ErrorCode::not_found, mention(user) + " is being deleted"};
  checked.insert(user);
  return std::nullopt;
}

std::uint64_t ImportPlan::seq_of(const std::string& id) {
  const auto [first, end] = imported_keys_of(id);
  std::uint64_t seq = 0;
  for (auto place = places_.lower_bound(first); place != places_.end() && place->first < end; ++place) {
    seq = std::max(seq, additions_[place->second].id.seq);
  }
  if (seq != 0) return seq;
  for (const ImportedId& stored : find_imported(context_.state, key_, id)) {
    seq = std::max(seq, stored.seq);
  }
  return seq;
}

}  // namespace bida::chat
