#include "store/journal/codec.hpp"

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

void layout(auto& io, MaybeConst<Hook> auto& r) {
  io(r.type, r.at, r.chat, r.chat_number, r.seq, r.user, r.fields, r.body, r.refusals);
}

/// Writes from the start of `buffer`, which only ever grows.
class FieldWriter {
 public:
  explicit FieldWriter(std::string& buffer) : buffer_(buffer) {}
  void operator()(const auto&... fields) { (write(fields), ...); }
  [[nodiscard]] std::string_view written() const { return {buffer_.data(), size_}; }

 private:
  char* room_for(std::size_t bytes) {
    if (size_ + bytes > buffer_.size()) buffer_.resize(2 * (size_ + bytes));
    return buffer_.data() + size_;
  }

  void copy(std::string_view bytes) { size_ += bytes.copy(room_for(bytes.size()), bytes.size()); }

  void write(std::uint64_t number) {
    char* start = room_for(Varint::max_bytes);
    size_ += static_cast<std::size_t>(Varint::write(start, number) - start);
  }

  void write(const std::string& text) {
    write(text.size());
    copy(text);
  }

  void write(EventType type) { write(static_cast<std::uint64_t>(type)); }
  void write(HookType type) { write(static_cast<std::uint64_t>(type)); }
  void write(protocol::ErrorCode code) { write(static_cast<std::uint64_t>(code)); }
  void write(const RequestHash& hash) { copy({hash.data(), hash.size()}); }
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

  std::string& buffer_;
  std::size_t size_ = 0;
};

class FieldReader {
 public:
  explicit FieldReader(Decoder& in) : in_(in) {}
  void operator()(auto&... fields) { (read(fields), ...); }

 private:
  void read(std::uint64_t& number) { number = in_.varint(); }
  void read(bool& flag) { flag = within(false, true); }
  void read(EventType& type) { type = within(EventType::message, EventType::invalidated); }
  void read(HookType& type) { type = within(HookType::created, HookType::unread); }
  void read(protocol::ErrorCode& code) {
    code = within(protocol::ErrorCode::invalid, protocol::ErrorCode::unknown_type);
  }
  void read(std::string& text) {
    if (const std::string_view bytes = in_.sized(); !bytes.empty()) text.append(bytes);
  }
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

template <class Record>
std::string_view encode(const Record& record) {
  thread_local std::string buffer;
  FieldWriter writer(buffer);
  layout(writer, record);
  return writer.written();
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
BIDA_STORED(Hook)
#undef BIDA_STORED

}  // namespace bida::store
