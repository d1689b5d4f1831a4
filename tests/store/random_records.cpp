#include "store/random_records.hpp"

#include <array>

#include "chat/tables.hpp"

namespace bida::test {
namespace {

// Some are prefixes of others, some differ only in case, and some hold what a pattern or a query would act on.
constexpr std::array awkward_names = {"al",      "al ice",   "Al",          "b%'\\_",          "你好",
                                      "group:g", "group:é%", "users:al\tz", "users:al\tal ice"};
constexpr std::size_t bytes_per_guess = 512;
constexpr int most_guesses = 1000;

}  // namespace

/// An `io` for describe().
struct RandomRecords::Filler {
  RandomRecords& random;
  const store::Table& table;
  std::optional<std::uint64_t> likely_number;

  template <class... Records>
  std::string value_among(store::TableList<Records...> /*all*/) {
    protocol::Buffer bytes;
    ((&Records::table == &table ? append_record<Records>(bytes) : void()), ...);
    return std::string(bytes.view());
  }

  template <class Record>
  void append_record(protocol::Buffer& bytes) {
    Record record;
    Record::describe(*this, record);
    store::encode_fields(bytes, record);
  }

  void key(const auto&... /*all*/) {}

  template <class T, class Stored = store::Value<T>>
  void field(std::uint8_t /*tag*/, std::string_view name, T& value, Stored /*how*/ = {}) {
    using Base = store::Value<std::string>;
    constexpr bool takes_nul =
        std::is_same_v<Stored, store::AnyText> || std::is_same_v<Stored, store::Optional<store::AnyText>>;
    if constexpr (std::is_same_v<Stored, store::Value<std::uint64_t>>) {
      value = likely_number && random.one_in(4) ? *likely_number : random.number();
    } else if constexpr (std::is_base_of_v<Base, Stored>) {
      value = text(name, takes_nul);
    } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
      if (!random.one_in(3)) value = text(name, takes_nul);
    } else if constexpr (std::is_same_v<Stored, store::Value<std::vector<std::uint64_t>>>) {
      for (std::uint64_t count = random.below(4); count > 0; --count) value.push_back(random.number());
    } else if constexpr (std::is_same_v<Stored, store::Value<chat::RequestHash>>) {
      for (char& byte : value) byte = static_cast<char>(random.random_());
    } else {
      guess<Stored>(name, value);
    }
  }

  std::string text(std::string_view column, bool takes_nul) {
    if (random.one_in(4)) return "";
    std::string made = random.name();
    if (takes_nul) made += '\0';
    if (random.one_in(4)) made += R"({"z":1.50,"a":"\u0000"})";
    if (random.one_in(16)) made.append(60, 'x');
    if (column == table.large_column && random.one_in(8)) made.append(3000, 'x');
    return made;
  }

  /// For any other type: what it reads from small numbers, which serve as counts, lengths, flags, enums and text alike.
  template <class Stored>
  void guess(std::string_view column, auto& value) {
    for (int guesses = 0; guesses < most_guesses; ++guesses) {
      std::string bytes = random.small_bytes_.substr(random.below(bytes_per_guess), bytes_per_guess);
      bytes[0] = static_cast<char>(random.below(random.one_in(4) ? 16 : 2));
      try {
        store::Decoder in(bytes);
        Stored::read(in, value);
        return;
      } catch (const store::Damaged&) {
        // These bytes are no such value.
      }
    }
    throw std::logic_error("teach RandomRecords the type of the column " + std::string(column));
  }
};

RandomRecords::RandomRecords(std::uint64_t seed) : random_(seed) {
  while (small_bytes_.size() < 2 * bytes_per_guess) small_bytes_ += static_cast<char>(1 + below(one_in(2) ? 15 : 3));
}

std::uint64_t RandomRecords::number() {
  const std::uint64_t bits = random_() & protocol::max_integer;
  return one_in(8) ? 0 : bits >> below(54);
}

std::string RandomRecords::name() {
  return awkward_names.at(below(awkward_names.size()));
}

std::string RandomRecords::value(const store::Table& table, std::optional<std::uint64_t> likely_number) {
  return Filler{*this, table, likely_number}.value_among(chat::Tables());
}

}  // namespace bida::test
