#include "store/local/codec.hpp"

#include <algorithm>
#include <type_traits>

#include "model/hook.hpp"
#include "store/store.hpp"

namespace bida::store {

using namespace model;

namespace {

/// A record, const when it is being written.
template <class T, class Record>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Record>;

// Each layout is stated once, for both directions. In what goes into a log, the fields that neighbours share come
// first.

void layout(auto& io, MaybeConst<User> auto& r) {
  io(r.head.pos, r.head.at, r.floor.pos, r.floor.at, r.oldest_at, r.acked_pos, r.unread, r.blocks, r.highest_id,
     r.banned, r.deleting);
  io.last_unless_zero(r.revoked_at);
}

void heading_layout(auto& io, MaybeConst<Event> auto& r) {
  io(r.type, r.chat, r.from, r.at, r.fields);
}

void numbers_layout(auto& io, MaybeConst<Event> auto& r) {
  io(r.body, r.seq);
}

void layout(auto& io, MaybeConst<Event> auto& r) {
  heading_layout(io, r);
  numbers_layout(io, r);
}

void layout(auto& io, MaybeConst<Chat> auto& r) {
  io(r.number, r.last_seq, r.member_count, r.joinings, r.owner, r.all_history);
}

void layout(auto& io, MaybeConst<GroupProfile> auto& r) {
  io(r.name, r.data);
}

void layout(auto& io, MaybeConst<Member> auto& r) {
  io(r.joining, r.joined_pos, r.first_seq, r.read_seq, r.delivered_seq, r.unread, r.last_pos, r.muted, r.has_written);
}

void layout(auto& io, MaybeConst<Message> auto& r) {
  io(r.from, r.system, r.recalled, r.reactions, r.reply_to, r.at, r.id, r.bodies);
}

void layout(auto& io, MaybeConst<Verdict> auto& r) {
  io(r.error, r.detail, r.hash);
}

void layout(auto& io, MaybeConst<Deletion> auto& r) {
  io(r.chat, r.erased_seq);
}

void layout(auto& io, MaybeConst<Hook> auto& r) {
  io(r.type, r.at, r.chat, r.chat_number, r.seq, r.user, r.fields, r.body, r.refusals);
}

class FieldWriter {
 public:
  explicit FieldWriter(protocol::Buffer& out) : out_(out) {}
  void operator()(const auto&... fields) { (write(fields), ...); }
  /// A record's last field, which is left out when it is 0. Records from before it was added are then still whole.
  void last_unless_zero(std::uint64_t number) {
    if (number != 0) write(number);
  }

 private:
  void write(std::uint64_t number) { out_.wrote(write_varint(out_.room(varint_max_bytes), number)); }
  void write(std::string_view text) { out_.wrote(write_sized(out_.room(varint_max_bytes + text.size()), text)); }
  void write(EventType type) { write(static_cast<std::uint64_t>(type)); }
  void write(HookType type) { write(static_cast<std::uint64_t>(type)); }
  void write(protocol::ErrorCode code) { write(static_cast<std::uint64_t>(code)); }
  void write(const RequestHash& hash) { out_.append(std::string_view(hash.data(), hash.size())); }
  void write(const Reaction& reaction) { (*this)(reaction.emoji, reaction.user); }

  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  template <class T>
  void write(const std::vector<T>& values) {
    write(values.size());
    for (const T& value : values) write(value);
  }

  protocol::Buffer& out_;
};

class FieldReader {
 public:
  explicit FieldReader(Decoder& in) : in_(in) {}
  void operator()(auto&... fields) { (read(fields), ...); }
  void last_unless_zero(std::uint64_t& number) { number = in_.done() ? 0 : in_.varint(); }

 private:
  void read(std::uint64_t& number) { number = in_.varint(); }
  void read(bool& flag) { flag = within(false, true); }
  void read(EventType& type) { type = within(EventType::message, EventType::invalidated); }
  void read(HookType& type) { type = within(HookType::created, last_hook_type); }
  void read(protocol::ErrorCode& code) { code = within(protocol::ErrorCode::invalid, protocol::last_error_code); }
  void read(std::string& text) {
    text.clear();
    if (const std::string_view bytes = in_.sized(); !bytes.empty()) text.append(bytes);
  }
  void read(Name& name) { name.assign(in_.sized()); }
  void read(RequestHash& hash) { in_.take(hash.size()).copy(hash.data(), hash.size()); }
  void read(Reaction& reaction) { (*this)(reaction.emoji, reaction.user); }

  template <class T>
  void read(std::optional<T>& value) {
    if (within(false, true)) read(value.emplace());
  }

  template <class T>
  void read(std::vector<T>& values) {
    for (std::uint64_t count = in_.varint(); count > 0; --count) read(values.emplace_back());
  }

  template <class T>
  T within(T low, T high) {
    const std::uint64_t value = in_.varint();
    if (value < static_cast<std::uint64_t>(low) || value > static_cast<std::uint64_t>(high)) {
      fail_damaged("a record has a value that this version does not know");
    }
    return static_cast<T>(value);
  }

  Decoder& in_;
};

}  // namespace

void fail_damaged(std::string_view what) {
  throw Damaged("", "the stored data is damaged: " + std::string(what));
}

std::uint64_t Decoder::long_varint() {
  std::uint64_t value = 0;
  const std::size_t most = std::min(rest_.size(), varint_max_bytes);
  for (std::size_t i = 0; i < most; ++i) {
    const std::uint64_t byte = static_cast<unsigned char>(rest_[i]);
    value |= (byte & (varint_more - 1)) << (i * varint_bits);
    if (byte >= varint_more) continue;
    rest_.remove_prefix(i + 1);
    return value;
  }
  fail_damaged("a number is cut short or too long");
}

template <class Record>
[[gnu::flatten]] std::string_view encode(const Record& record) {
  thread_local protocol::Buffer bytes;
  bytes.cut(0);
  FieldWriter writer(bytes);
  layout(writer, record);
  return bytes.view();
}

template <class Record>
void decode_into(Record& record, std::string_view bytes) {
  Decoder in(bytes);
  FieldReader reader(in);
  layout(reader, record);
  if (!in.done()) fail_damaged("a record is too long");
}

const Event& EventDecoder::decode(std::uint64_t pos, std::string_view bytes) {
  Decoder in(bytes.substr(heading_bytes_));
  FieldReader reader(in);
  if (heading_bytes_ == 0) {
    heading_layout(reader, event_);
    heading_bytes_ = bytes.size() - in.left();
  }
  numbers_layout(reader, event_);
  if (!in.done()) fail_damaged("a record is too long");
  event_.pos = pos;
  return event_;
}

#define BIDA_STORED(Record)                        \
  template std::string_view encode(const Record&); \
  template void decode_into(std::add_lvalue_reference_t<Record>, std::string_view);
BIDA_STORED(User)
BIDA_STORED(Event)
BIDA_STORED(Chat)
BIDA_STORED(GroupProfile)
BIDA_STORED(Member)
BIDA_STORED(Message)
BIDA_STORED(Verdict)
BIDA_STORED(Deletion)
BIDA_STORED(Hook)
#undef BIDA_STORED

}  // namespace bida::store
