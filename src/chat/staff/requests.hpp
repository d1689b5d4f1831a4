#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// A page of the ids that start with `prefix`.
struct IdPage {
  std::string prefix;
  std::string after_id;  ///< what `page` stands for
  std::uint64_t limit = 0;
};

inline IdPage id_page_fields(Fields& in) {
  const bool has_prefix = !in.raw("prefix").is_string() || !in.raw("prefix").string().empty();
  return {has_prefix ? in.id("prefix").value_or("") : "", in.id("page").value_or(""), list_limit_field(in)};
}

struct UserList {
  IdPage page;

  static constexpr std::string_view type = "users";
  static UserList parse(Fields& in) { return {id_page_fields(in)}; }
};

struct GroupList {
  IdPage page;

  static constexpr std::string_view type = "groups";
  static GroupList parse(Fields& in) { return {id_page_fields(in)}; }
};

struct UserChats {
  std::string user;
  std::optional<ChatName> after_chat;  ///< what `page` stands for
  std::uint64_t limit = 0;

  static constexpr std::string_view type = "user.chats";
  static UserChats parse(Fields& in) {
    UserChats read{user_field(in)};
    if (const auto page = in.string("page", in.limits().frame_bytes)) {
      read.after_chat = ChatName::parse(*page);
      if (!read.after_chat) refuse_page(in);
    }
    read.limit = list_limit_field(in);
    return read;
  }
};

struct AuditList {
  // `page` stands for these two, with a colon between.
  TimeAndNumber start{max_integer, max_integer};
  std::string start_user;
  std::uint64_t limit = 0;

  static constexpr std::string_view type = "audit";
  static AuditList parse(Fields& in) {
    AuditList read;
    if (const auto page = in.string("page", in.limits().frame_bytes)) {
      const std::size_t colon = page->find(':');
      const auto start = TimeAndNumber::parse(page->substr(0, colon));
      if (colon != std::string::npos) read.start_user = page->substr(colon + 1);
      if (!start || !is_valid_id(read.start_user)) refuse_page(in);
      read.start = start.value_or(read.start);
    }
    read.limit = list_limit_field(in);
    return read;
  }
};

struct Overview {
  static constexpr std::string_view type = "overview";
  static Overview parse(Fields& /*in*/) { return {}; }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::UserList& query);
Outcome apply(const Context& context, const protocol::GroupList& query);
Outcome apply(const Context& context, const protocol::UserChats& query);
Outcome apply(const Context& context, const protocol::AuditList& query);
Outcome apply(const Context& context, const protocol::Overview& query);

}  // namespace bida::chat
