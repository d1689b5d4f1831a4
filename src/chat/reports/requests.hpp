#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

struct Report {
  ChatName chat;
  MessageRef message;
  std::optional<std::string> reason;

  static constexpr std::string_view type = "report";
  static Report parse(Fields& in) {
    return {chat_field(in), message_field(in), in.string("reason", in.limits().reason_bytes)};
  }
};

struct ReportClose {
  std::string report;

  static constexpr std::string_view type = "report.close";
  static ReportClose parse(Fields& in) { return {in.required(&Fields::id, "report")}; }
};

struct ReportList {
  TimeAndNumber start;  ///< what `page` stands for
  std::uint64_t limit = 0;

  static constexpr std::string_view type = "reports";
  static ReportList parse(Fields& in) {
    const std::optional<TimeAndNumber> start = TimeAndNumber::parse(in.id("page").value_or("0-0"));
    if (!start) refuse_page(in);
    return {start.value_or(TimeAndNumber()), list_limit_field(in)};
  }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Report& request);
Outcome apply(const Context& context, const protocol::ReportClose& close);
Outcome apply(const Context& context, const protocol::ReportList& query);

}  // namespace bida::chat
