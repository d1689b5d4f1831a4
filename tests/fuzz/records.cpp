// The whole input is a record of each table. Then it is a disk: for each key a byte that picks a space or the journal,
// the key and the value, both with their length first. Whatever a disk holds, the store may only work or throw
// store::Failure.

#include "chat/tables.hpp"
#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"
#include "store/local/export.hpp"
#include "store/local/journal_store.hpp"
#include "store/memory_disk.hpp"

namespace bida::fuzz {
namespace {

constexpr std::size_t items_per_read = 4;
/// As bodies, chats and queues. A new store starts at 16, and gives each commit the next 16.
constexpr std::uint64_t numbers_tried = 48;

void tolerating_failure(const std::function<void()>& work) {
  try {
    work();
  } catch (const store::Failure& failure) {
    require(!protocol::has_control_character(failure.what()), "a failure's message is fit for a log", failure.what());
  }
}

template <class Record>
std::string encoded_again(std::string_view bytes) {
  Record record;
  store::decode_fields(record, bytes);
  protocol::Buffer again;
  store::encode_fields(again, record);
  return std::string(again.view());
}

template <class... Records>
void decode_as(store::TableList<Records...> /*all*/, std::string_view bytes) {
  (tolerating_failure([&] {
     const std::string once = encoded_again<Records>(bytes);
     require(once.size() <= bytes.size(), "a record holds no more than its bytes");
     require(encoded_again<Records>(once) == once, "a record comes back as it was stored");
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

/// Gives the items that it has found.
std::vector<std::string> read_some_rows(store::Source& source, const store::Layout& layout, const std::string& owner) {
  const store::Table& table = *layout.table;
  std::vector<std::string> items;
  tolerating_failure([&] {
    const std::string from = table.first_items == nullptr ? "" : table.first_items(source)(owner);
    source.scan(table, {.owner = owner, .from = from, .limit = items_per_read},
                [&](std::string_view item, std::string_view value) {
                  items.emplace_back(item);
                  layout.check(item, value);
                  return true;
                });
    for (const std::string& item : items) source.get(table, owner, item);
  });
  return items;
}

// The keys of the tables without owners serve as the owners of the others.
void read_everything(store::JournalStore& opened) {
  std::vector<std::string> names;
  for (const store::Layout& layout : chat::schema()) {
    if (layout.table->has_owners() || layout.table->kind == store::Table::Kind::blobs) continue;
    std::ranges::move(read_some_rows(opened, layout, ""), std::back_inserter(names));
  }
  std::vector<std::string> numbers;
  for (std::uint64_t number = 0; number < numbers_tried; ++number) numbers.push_back(store::ordered(number));

  for (const store::Layout& layout : chat::schema()) {
    const store::Table& table = *layout.table;
    if (table.kind == store::Table::Kind::blobs) {
      for (const std::string& number : numbers) tolerating_failure([&] { opened.get(table, "", number); });
    }
    if (!table.has_owners()) continue;
    for (const std::string& owner : table.owner.type == store::Column::Type::number ? numbers : names) {
      read_some_rows(opened, layout, owner);
      if (table.is_numbered) tolerating_failure([&] { opened.queue_length(table, owner); });
    }
  }
}

void use_disk(test::MemoryDisk& disk, std::uint64_t checkpoint_bytes) {
  store::JournalStore opened(disk, {.new_hash_key = "0123456789abcdef", .checkpoint_bytes = checkpoint_bytes});
  read_everything(opened);
  opened.recover();
  for (int round = 0; opened.purge_erased(); ++round) require(round < most_rounds, "purging comes to an end");
}

}  // namespace

void records(std::string_view input) {
  decode_as(chat::Tables(), input);
  test::MemoryDisk disk;
  tolerating_failure([&] { fill_disk(disk, input); });
  tolerating_failure([&] { use_disk(disk, UINT64_MAX); });
  tolerating_failure([&] { use_disk(disk, 0); });
  tolerating_failure([&] { store::Export(disk).run(chat::schema(), [](const auto&... /*part*/) {}); });
}

}  // namespace bida::fuzz
