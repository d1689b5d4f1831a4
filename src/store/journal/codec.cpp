#include "store/journal/codec.hpp"

#include <algorithm>
#include <type_traits>

#include "store/store.hpp"

namespace bida::store {

using namespace model;

namespace {

constexpr unsigned varint_bits = 7;
constexpr std::uint64_t varint_more = 0x80;
constexpr unsigned byte_bits = 8;

/// A record, const when it is being written.
template <class T, class Record>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Record>;

// Each layout is stated once, for both directions.

void layout(auto& io, MaybeConst<User> auto& r) {
  io(r.head.pos, r.head.at, r.floor.pos, r.floor.at, r.oldest_at, r.acked_pos, r.unread, r.blocks, r.highest_id,
     r.banned, r.deleting);
}

void layout(auto& io, MaybeConst<Event> auto& r) {
  io(r.type, r.at, r.chat, r.body, r.seq, r.from, r.fields);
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
  io(r.at, r.from, r.id, r.reply_to, r.system, r.recalled, r.bodies, r.reactions);
}

void layout(auto& io, MaybeConst<Verdict> auto& r) {
  io(r.hash, r.error, r.detail);
}

void layout(auto& io, MaybeConst<Deletion> auto& r) {
  io(r.chat, r.erased_seq);
}

class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}
  void operator()(const auto&... fields) { (write(fields), ...); }

 private:
  void write(std::uint64_t number) { append_varint(out_, number); }
  void write(EventType type) { write(static_cast<std::uint64_t>(type)); }
  void write(protocol::ErrorCode code) { write(static_cast<std::uint64_t>(code)); }
  void write(const std::string& text) { append_sized(out_, text); }
  void write(const RequestHash& hash) { out_.append(hash.data(), hash.size()); }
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

  std::string& out_;
};

class FieldReader {
 public:
  explicit FieldReader(Decoder& in) : in_(in) {}
  void operator()(auto&... fields) { (read(fields), ...); }

 private:
  void read(std::uint64_t& number) { number = in_.varint(); }
  void read(bool& flag) { flag = within(false, true); }
  void read(EventType& type) { type = within(EventType::message, EventType::invalidated); }
  void read(protocol::ErrorCode& code) {
    code = within(protocol::ErrorCode::invalid, protocol::ErrorCode::unknown_type);
  }
  void read(std::string& text) { text = in_.sized(); }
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
  throw Failure("the stored data is damaged: " + std::string(what));
}

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= varint_more; value >>= varint_bits) out += static_cast<char>(value | varint_more);
  out += static_cast<char>(value);
}

void append_sized(std::string& out, std::string_view bytes) {
  append_varint(out, bytes.size());
  out += bytes;
}

std::string ordered(std::uint64_t number) {
  std::string bytes(sizeof number, '\0');
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, number >>= byte_bits)
    *byte = static_cast<char>(number);
  return bytes;
}

std::string_view Decoder::take(std::uint64_t count) {
  if (count > rest_.size()) fail_damaged("a record is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint64_t Decoder::varint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < sizeof value * byte_bits; shift += varint_bits) {
    const std::uint64_t byte = static_cast<unsigned char>(take(1)[0]);
    value |= (byte & (varint_more - 1)) << shift;
    if (byte < varint_more) return value;
  }
  fail_damaged("a number is too long");
}

std::uint64_t Decoder::ordered() {
  std::uint64_t value = 0;
  for (const char byte : take(sizeof value)) value = value << byte_bits | static_cast<unsigned char>(byte);
  return value;
}

template <class Record>
std::string_view encode(const Record& record) {
  thread_local std::string bytes;
  bytes.clear();
  FieldWriter writer(bytes);
  layout(writer, record);
  return bytes;
}

template <class Record>
Record decode(std::string_view bytes) {
  Record record;
  Decoder in(bytes);
  FieldReader reader(in);
  layout(reader, record);
  if (!in.done()) fail_damaged("a record is too long");
  return record;
}

#define BIDA_STORED(Record)                        \
  template std::string_view encode(const Record&); \
  template auto decode<Record>(std::string_view)->decltype(Record());
BIDA_STORED(User)
BIDA_STORED(Event)
BIDA_STORED(Chat)
BIDA_STORED(GroupProfile)
BIDA_STORED(Member)
BIDA_STORED(Message)
BIDA_STORED(Verdict)
BIDA_STORED(Deletion)
#undef BIDA_STORED

}  // namespace bida::store
