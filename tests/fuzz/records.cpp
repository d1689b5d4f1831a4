// The whole input is a record of each kind. Then it is a disk: for each key a byte that picks a space or the journal,
// the key and the value, both with their length first. Whatever a disk holds, the store may only work or throw
// store::Failure.

#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"
#include "store/local/codec.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::fuzz {
namespace {

constexpr std::size_t items_per_read = 4;

void tolerating_failure(const std::function<void()>& work) {
  try {
    work();
  } catch (const store::Failure& failure) {
    require(!protocol::has_control_character(failure.what()), "a failure's message is fit for a log", failure.what());
  }
}

template <class... Records>
void decode_as(std::string_view bytes) {
  (tolerating_failure([&] {
     const std::string once(store::encode(store::decode<Records>(bytes)));
     require(once.size() <= bytes.size(), "a record holds no more than its bytes");
     require(store::encode(store::decode<Records>(once)) == once, "a record comes back as it was stored");
   }),
   ...);
}

void fill_disk(test::MemoryDisk& disk, std::string_view input) {
  enum Place : std::uint8_t { index, journal, bodies, places };
  for (store::Decoder in(input); !in.done();) {
    const std::uint64_t place = in.varint() % places;
    const std::string key(in.sized());
    if (place == journal) {
      disk.journal[store::Decoder(key).ordered()] = in.sized();
    } else {
      disk.rows(place == index ? store::Space::index : store::Space::bodies)[key] = in.sized();
    }
  }
}

void read_chat(model::Source& source, const model::ChatKey& key, const std::string& user) {
  source.profile(key);
  source.members(key);
  source.member(key, user);
  const model::Chat chat = source.chat(key).value_or(model::Chat());
  for (const model::Message& message : source.messages(chat.number, 1, chat.last_seq)) {
    source.verdict(message.from, message.id);
    for (const model::BodyId body : message.bodies) source.body(body);
  }
}

void read_everything(model::Source& source) {
  source.deletion();
  for (const auto& [id, user] : source.users("", items_per_read)) {
    source.events(id, source.user(id).floor.pos, items_per_read);
    source.verdict(id, user.highest_id);
    source.recent_chats(id, UINT64_MAX, items_per_read);
    for (const std::string& blocked : source.blocked_users(id)) source.blocks(id, blocked);
    for (const model::ChatKey& key : source.linked_chats(id, "", items_per_read)) read_chat(source, key, id);
  }
}

void use_disk(test::MemoryDisk& disk, std::uint64_t checkpoint_bytes) {
  store::JournalStore opened(disk, {.new_hash_key = "0123456789abcdef", .checkpoint_bytes = checkpoint_bytes});
  tolerating_failure([&] { read_everything(opened); });
  opened.recover();
  for (int round = 0; opened.purge_erased(); ++round) require(round < most_rounds, "purging comes to an end");
}

}  // namespace

void records(std::string_view input) {
  decode_as<model::User, model::Event, model::Chat, model::GroupProfile, model::Member, model::Message, model::Verdict,
            model::Deletion>(input);
  test::MemoryDisk disk;
  tolerating_failure([&] { fill_disk(disk, input); });
  tolerating_failure([&] { use_disk(disk, UINT64_MAX); });
  tolerating_failure([&] { use_disk(disk, 0); });
}

}  // namespace bida::fuzz
