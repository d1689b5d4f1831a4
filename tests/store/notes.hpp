#pragma once

// One table that only tests have, as a release and the next one would declare it.

#include "store/record.hpp"

namespace bida::test {

struct OldNote {
  std::string title;
  std::uint64_t at = 0;

  static constexpr store::Table table{
      .name = "test_notes", .code = '~', .holds = "the user's notes", .owner = {"user_id"}, .untagged_fields = 1};
  static void describe(auto& io, auto& note) {
    io.key("title", note.title);
    io.field(1, "at", note.at);
  }
};

struct NewNote {
  std::string title;
  std::uint64_t at = 0;
  std::string color;
  std::vector<std::uint64_t> pins;

  bool operator==(const NewNote&) const = default;

  static constexpr store::Table table = OldNote::table;
  static void describe(auto& io, auto& note) {
    OldNote::describe(io, note);
    io.field(2, "color", note.color);
    io.field(3, "pins", note.pins);
  }
};

}  // namespace bida::test
