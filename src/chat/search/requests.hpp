#pragma once

#include "protocol/request_parts.hpp"

namespace bida::protocol {

/// Where a page of results starts. As `next` and `page` it is `TIME:SEQ:CHAT`.
struct SearchStart {
  std::uint64_t time = 0;
  std::uint64_t seq = 0;
  ChatName chat;

  [[nodiscard]] std::string str() const { return std::to_string(time) + ':' + std::to_string(seq) + ':' + chat.str(); }

  static std::optional<SearchStart> parse(std::string_view text) {
    const auto take_number = [&]() -> std::optional<std::uint64_t> {
      const std::size_t colon = text.find(':');
      if (colon == std::string_view::npos) return std::nullopt;
      const Json number = Json::parse(text.substr(0, colon)).value_or(Json());
      text.remove_prefix(colon + 1);
      return number.integer();
    };
    const auto time = take_number();
    const auto seq = take_number();
    auto chat = ChatName::parse(text);
    if (!time || !seq || !chat) return std::nullopt;
    return SearchStart{*time, *seq, std::move(*chat)};
  }
};

struct Search {
  std::string text;
  std::optional<ChatName> chat;
  std::optional<std::string> from;
  std::uint64_t limit = 0;
  std::optional<SearchStart> start;  ///< what `page` stands for

  static constexpr std::string_view type = "search";
  static Search parse(Fields& in) {
    constexpr std::uint64_t default_limit = 20;
    const Limits& limits = in.limits();
    if (limits.search_bytes == 0) in.refuse(ErrorCode::forbidden, type, "is turned off on this server");
    Search read{in.required(&Fields::string, "text", limits.search_bytes), in.chat("chat"), in.id("from"),
                std::min(in.page_limit(default_limit), limits.search_results)};
    if (read.text.empty()) in.refuse(ErrorCode::invalid, "text", "may not be empty");
    if (const auto page = in.string("page", limits.frame_bytes)) {
      read.start = SearchStart::parse(*page);
      if (!read.start) refuse_page(in);
    }
    return read;
  }
};

}  // namespace bida::protocol

namespace bida::chat {

Outcome apply(const Context& context, const protocol::Search& search);

}  // namespace bida::chat
