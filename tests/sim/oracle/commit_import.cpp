#include <algorithm>

#include "oracle/commit.hpp"

namespace bida::sim {
namespace {

/// Goes through the messages of an `import` without changing anything, since a refusal leaves all as it was.
class ImportCheck {
 public:
  using Refusal = Reference::Refusal;

  ImportCheck(World& world, const Reference& known, const protocol::ChatName& name, const std::string& actor,
              std::uint64_t at)
      : world_(world), known_(known), name_(name), actor_(actor), chat_(known.chat(name.str(), actor)), at_(at) {
    if (chat_ == nullptr) return;
    last_seq = chat_->messages.size();
    for (std::uint64_t seq = chat_->erased_seq + 1; seq <= chat_->imported_seq; ++seq) {
      earlier_.push_back(known.message(*chat_, seq));
    }
  }

  Refusal take(const protocol::ImportedMessage& message) {
    for (const KnownMessage& other : earlier_) {
      if (other.id != message.id || other.from != message.from) continue;
      const protocol::Content& content = other.revisions.front();
      const bool is_same =
          other.at == message.at && content.text == message.content.text && content.data == message.content.data;
      world_.reach(is_same ? Path::import_skipped_a_repeat : Path::import_in_conflict);
      return is_same ? std::nullopt : Refusal(Code::id_conflict);
    }
    if (has_expired(message)) {
      world_.reach(Path::import_skipped_an_expired);
      return std::nullopt;
    }
    const std::uint64_t seq = last_seq == 0 ? message.seq.value_or(1) : last_seq + 1;
    if (const Refusal refusal = bars(message, seq)) return refusal;
    last_seq = seq;
    added.push_back(as_known(message));
    earlier_.push_back(added.back());
    return std::nullopt;
  }

  std::vector<KnownMessage> added;
  std::uint64_t last_seq = 0;
  std::uint64_t unlinked = 0;

 private:
  using Code = protocol::ErrorCode;

  [[nodiscard]] bool has_expired(const protocol::ImportedMessage& message) const {
    if (chat_ == nullptr || chat_->latest_erased_at == 0) return false;
    return message.seq ? *message.seq <= chat_->erased_seq : message.at <= chat_->latest_erased_at;
  }

  [[nodiscard]] Refusal bars_user(const std::string& user) const {
    if (!name_.is_group() && user != actor_ && user != name_.id) return Code::invalid;
    return known_.user(user).deleting ? Refusal(Code::not_found) : std::nullopt;
  }

  [[nodiscard]] Refusal bars(const protocol::ImportedMessage& message, std::uint64_t seq) const {
    constexpr std::uint64_t clock_leeway_ms = 60'000;
    if (message.at > at_ + clock_leeway_ms) return Code::invalid;
    if (const Refusal refusal = bars_user(message.from)) return refusal;
    if (message.seq && *message.seq != seq) return Code::conflict;
    if (message.reply_to && (*message.reply_to == 0 || *message.reply_to >= seq)) return Code::invalid;
    if (message.recalled) return std::nullopt;
    for (const protocol::ImportedReaction& reaction : message.reactions) {
      for (const std::string& user : reaction.users) {
        if (const Refusal refusal = bars_user(user)) return refusal;
      }
    }
    return std::nullopt;
  }

  KnownMessage as_known(const protocol::ImportedMessage& message) {
    KnownMessage known{.seq = last_seq,
                       .at = message.at,
                       .from = message.from,
                       .id = message.id,
                       .system = message.system,
                       .recalled = message.recalled,
                       .revisions = {message.content}};
    if (message.recalled) return known;
    known.first_rev = message.rev;
    known.streamed = known.interrupted = message.interrupted;
    if (message.interrupted) known.revisions.push_back(message.content);
    for (const protocol::ImportedReaction& reaction : message.reactions) {
      for (const std::string& user : reaction.users) known.reactions.emplace_back(reaction.emoji, user);
    }
    known.reply_to = message.reply_to.value_or(0);
    for (const KnownMessage& other : earlier_) {
      if (other.id == message.reply_to_id) known.reply_to = other.seq;
    }
    if (message.reply_to_id && known.reply_to == 0) ++unlinked;
    return known;
  }

  World& world_;
  const Reference& known_;
  const protocol::ChatName& name_;
  const std::string& actor_;
  const KnownChat* chat_;
  std::uint64_t at_;
  std::vector<KnownMessage> earlier_;  ///< the imported messages whose ids are still known
};

}  // namespace

void Commit::add_imported(KnownChat& chat, const std::vector<KnownMessage>& messages) {
  // A chat that starts at a later `seq` is like one whose first messages have expired.
  while (chat.messages.size() + 1 < messages.front().seq) {
    chat.messages.push_back(known_.messages.size());
    chat.erased_seq = chat.announced_seq = chat.messages.size();
    known_.messages.push_back({.seq = chat.erased_seq, .revisions = {{}}, .erased = true});
    world_.reach(Path::import_began_late);
  }
  for (const KnownMessage& message : messages) {
    chat.messages.push_back(known_.messages.size());
    known_.messages.push_back(message);
    chat.involved.insert(message.from);
    chat.authors.insert(message.from);
    for (const auto& [emoji, user] : message.reactions) {
      chat.involved.insert(user);
      if (!chat.members.contains(user)) chat.authors.insert(user);
    }
  }
  chat.imported_seq = chat.messages.size();
  for (auto& [user, member] : chat.members) member.read_seq = member.delivered_seq = chat.imported_seq;
  world_.reach(chat.group.empty() ? Path::imported_into_direct_chat
               : chat.is_large    ? Path::imported_into_large_group
                                  : Path::imported_into_group);
}

void Commit::tell_of_import(KnownChat& chat, const std::string& user, std::uint64_t first_seq) {
  KnownMember& member = chat.members.at(user);
  if (first_seq != member.first_seq) {
    replaced_first_seqs_.emplace(chat.group, user, member.first_seq);
    member.first_seq = member.first_seq_at_joining = first_seq;
    world_.reach(Path::import_set_first_seq);
  }
  const bool is_listed = !chat.group.empty() || first_seq <= chat.messages.size();
  const std::uint64_t pos = tell(user, &chat, {"invalidated", is_listed ? "" : R"("gone":true)"});
  member.last_pos = is_listed ? pos : 0;
}

KnownVerdict Commit::apply(const protocol::Import& request) {
  if (!actor_.has_admin_token) return {Code::forbidden};
  if (const auto refusal = known_.bars(request.chat, actor_)) return {refusal};
  ImportCheck check(world_, known_, request.chat, me_, at_);
  for (const protocol::ImportedMessage& message : request.messages) {
    if (const auto refusal = check.take(message)) return {refusal};
  }
  const KnownChat* known = known_.chat(request.chat.str(), me_);
  const std::map<std::string, KnownMember> not_begun{{me_, {}}, {request.chat.id, {}}};
  const std::map<std::string, KnownMember>& members = known != nullptr ? known->members : not_begun;
  std::map<std::string, std::uint64_t> first_seqs;
  for (const auto& [user, asked_seq] : request.members) {
    if (!members.contains(user)) return {Code::invalid};
    const std::uint64_t first_seq = std::clamp<std::uint64_t>(asked_seq, 1, check.last_seq + 1);
    if (first_seq != members.at(user).first_seq) first_seqs[user] = first_seq;
  }

  const bool adds = !check.added.empty();
  if (adds || !first_seqs.empty()) {
    if (known != nullptr && known->messages.size() > known->imported_seq) return {Code::invalid};
    KnownChat& chat = open(request.chat);
    if (adds) add_imported(chat, check.added);
    if (adds && chat.is_large) tell_members(chat, {"invalidated"});
    for (const auto& [user, member] : chat.members) {
      if (adds && !chat.is_large) first_seqs.try_emplace(user, member.first_seq);
    }
    for (const auto& [user, first_seq] : first_seqs) tell_of_import(chat, user, first_seq);
  }
  protocol::ObjectWriter ok;
  ok.string("chat", request.chat.str()).integer("imported", check.added.size());
  ok.integer("skipped", request.messages.size() - check.added.size()).integer("lastSeq", check.last_seq);
  if (check.unlinked > 0) ok.integer("unlinked", check.unlinked);
  return {.fields = ok.take_fields()};
}

}  // namespace bida::sim
