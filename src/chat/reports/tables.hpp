#pragma once

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

/// An open report. It has its own copy of the message, which nothing but the report's end erases.
struct StoredReport {
  std::uint64_t at = 0;
  std::uint64_t number = 0;
  std::string by;
  ChatKey chat;
  std::uint64_t chat_number = 0;
  std::uint64_t seq = 0;
  std::uint64_t version = 0;  ///< how many bodies the message had
  std::string from;
  BodyId copy = 0;    ///< has `message` and `versions`
  BodyId reason = 0;  ///< has `reason`; 0 if none was given
  std::vector<std::string> files;

  static constexpr store::Table table{.name = "reports", .code = 'P', .holds = "some open reports"};
  static void describe(auto& io, auto& report) {
    io.key("at", report.at);
    io.key("number", report.number);
    io.field(1, "reporter", report.by);
    io.field(2, "chat", report.chat);
    io.field(3, "chat_number", report.chat_number);
    io.field(4, "seq", report.seq);
    io.field(5, "version", report.version);
    io.field(6, "sender", report.from);
    io.field(7, "copy", report.copy);
    io.field(8, "reason", report.reason);
    io.field(9, "files", report.files);
  }
};

/// An open report that the row's owner has made.
struct UserReport {
  std::uint64_t chat_number = 0;
  std::uint64_t seq = 0;
  std::uint64_t version = 0;
  std::uint64_t at = 0;
  std::uint64_t number = 0;
  BodyId reason = 0;

  static constexpr store::Table table{.name = "user_reports",
                                      .code = 'O',
                                      .holds = "the list of the user's open reports",
                                      .owner = {"user_id"},
                                      .locked_by = &User::table};
  static void describe(auto& io, auto& listed) {
    io.key("chat_number", listed.chat_number);
    io.key("seq", listed.seq);
    io.key("version", listed.version);
    io.field(1, "at", listed.at);
    io.field(2, "number", listed.number);
    io.field(3, "reason", listed.reason);
  }
};

}  // namespace bida::chat
