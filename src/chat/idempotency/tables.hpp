#pragma once

#include "chat/people/tables.hpp"

/// Its cell is its name.
template <>
struct bida::store::Value<bida::protocol::ErrorCode>
    : NumberedValue<bida::protocol::ErrorCode::invalid, bida::protocol::last_error_code> {
  static constexpr auto type = Column::Type::text;
  static void to_cell(CellWriter& out, Enum code) { out.text(name_of(code)); }
  static void from_cell(CellReader& in, Enum& code) {
    const std::string_view name = in.text();
    code = Enum::invalid;
    while (name_of(code) != name) code = checked(static_cast<std::uint64_t>(code) + 1);
  }
};

namespace bida::chat {

using RequestHash = std::array<char, 16>;

/// The first result of one of the owner's writes, which every repeat of its id gets again. It holds none of the
/// request's content. It is inserted if its id is the user's highest UUIDv7 so far, and is otherwise put.
struct StoredResult {
  model::Name id;
  RequestHash hash{};
  std::optional<protocol::ErrorCode> error;
  std::string detail;  ///< the fields of the `ok`, or the error's message

  static constexpr store::Table table{.name = "requests",
                                      .code = 'V',
                                      .holds = "the results of some request ids",
                                      .kind = store::Table::Kind::log,
                                      .owner = {"user_id"},
                                      .untagged_fields = 3,
                                      .locked_by = &User::table,
                                      .put_code = 'v',
                                      .may_be_inserted = protocol::is_uuid_v7};
  static void describe(auto& io, auto& result) {
    io.key("id", result.id);
    io.field(1, "error", result.error);
    io.field(2, "detail", result.detail);
    io.field(3, "hash", result.hash);
  }
};

/// False if the user's record shows that they have never used this id, so that there is nothing to look up.
inline bool may_have_used(const User& user, std::string_view id) {
  return id <= user.highest_id || !protocol::is_uuid_v7(id);
}

}  // namespace bida::chat
