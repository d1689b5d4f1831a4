// The pages that a message window asks for, and their two sources: the store and the server.
#pragma once

#include <optional>
#include <string>

#include "client/core/excerpt.hpp"
#include "client/core/ledger.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

inline constexpr std::size_t usual_page_messages = 50;

struct PageRequest {
  enum class Kind : std::uint8_t { newest, around, before, after };

  Kind kind = Kind::newest;
  std::uint64_t seq = 0;
  std::size_t limit = usual_page_messages;

  /// The page around `seq`, or the newest page for 0.
  static PageRequest at(std::uint64_t seq, std::size_t limit = usual_page_messages) {
    return {seq == 0 ? Kind::newest : Kind::around, seq, limit};
  }
  /// Whether the page stands alone, as opposed to continuing another.
  bool is_jump() const { return kind == Kind::newest || kind == Kind::around; }

  bool operator==(const PageRequest&) const = default;
};

/// How well a stored page answers a request, from worst to best.
enum class Coverage : std::uint8_t {
  elsewhere,  ///< The store lacks the place that was asked for. These are its nearest messages.
  partial,    ///< It has that place, and fewer messages than the server may have.
  whole,
};

struct StoredPage {
  Page page{};
  Coverage coverage = Coverage::elsewhere;
};

/// Nothing if the store has no message to offer, or cannot be read. The store does not know where a member's view of a
/// group begins, so the page has older messages unless it starts at seq 1.
std::optional<StoredPage> stored_page(const Ledger& ledger, const std::string& chat, const PageRequest& request);

/// Fails if the server would find the request malformed.
Status check_page_request(const std::string& chat, const PageRequest& request, const protocol::Limits& limits);
/// The `history` query, without an id.
Json history_query(const std::string& chat, const PageRequest& request);
/// Whether the chat goes on after the page in that answer.
bool has_newer(const Json& answer, const PageRequest& request);
Page page_of_answer(const Json& answer, const std::string& chat, const PageRequest& request, std::string_view me);

}  // namespace bida::client
