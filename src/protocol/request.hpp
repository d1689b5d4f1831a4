#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"
#include "protocol/names.hpp"

namespace bida::protocol {

struct Content {
  std::optional<std::string> text;
  std::optional<std::string> data;  ///< a JSON object, compact
};

/// A message named by its `seq`, and by its `at` if the caller wants to be sure that it is the same one.
struct MessageRef {
  std::uint64_t seq = 0;
  std::optional<std::uint64_t> sent_at;
};

struct Send {
  ChatName chat;
  Content content;
  std::optional<MessageRef> reply_to;
  bool system = false;
};

struct Edit {
  ChatName chat;
  MessageRef message;
  Content content;
  std::optional<std::uint64_t> base_rev;  ///< the `rev` that the author has changed
};

struct Recall {
  ChatName chat;
  MessageRef message;
};

struct React {
  ChatName chat;
  MessageRef message;
  std::string emoji;
  bool on = true;
};

struct Read {
  ChatName chat;
  MessageRef message;
};

/// What `group.create` sets and `group.update` changes.
struct GroupDetails {
  std::optional<std::string> name;
  std::optional<std::string> data;
  std::optional<std::string> owner;
};

struct GroupCreate {
  ChatName chat;
  std::vector<std::string> members;  ///< each once
  GroupDetails details;
  bool all_history = false;
};

struct GroupAdd {
  ChatName chat;
  std::vector<std::string> members;
};

struct GroupRemove {
  ChatName chat;
  std::vector<std::string> members;
};

struct GroupUpdate {
  ChatName chat;
  GroupDetails details;
};

struct Block {
  std::string user;
  bool on = true;
};

struct Mute {
  ChatName chat;
  bool on = true;
};

struct UserBan {
  std::string user;
  bool on = true;
};

struct UserDelete {
  std::string user;
};

using Write = std::variant<Send, Edit, Recall, React, Read, GroupCreate, GroupAdd, GroupRemove, GroupUpdate, Block,
                           Mute, UserBan, UserDelete>;

struct History {
  ChatName chat;
  std::optional<std::uint64_t> before;
  std::optional<std::uint64_t> after;
  std::uint64_t limit = 0;
  std::optional<std::uint64_t> around;  ///< never together with `before` or `after`
};

struct Chats {
  std::optional<ChatName> only;
  std::optional<std::uint64_t> before_pos;  ///< what `page` stands for
  std::uint64_t limit = 0;
};

struct Members {
  ChatName chat;
};

struct Blocks {};
struct Unread {};

/// Where a message is. The request's own `id` is the one that `from` sent it under.
struct Trace {
  std::string from;
  std::optional<std::string> only;
  std::string after_user;  ///< what `page` stands for
  std::uint64_t limit = 0;
};

using Query = std::variant<History, Chats, Members, Blocks, Unread, Trace>;

/// A request whose form and limits have been checked. Whether the caller may do it is for the chat rules.
struct Request {
  std::string id;  ///< may be empty on a query
  std::string as;  ///< empty unless an admin acts as this user
  std::variant<Write, Query> action;
  /// A write's content in a form that ignores key order and spacing. Stores keep its hash for ever, so the form of an
  /// existing request never changes.
  std::string canonical;
};

/// Checks a frame, which is a JSON object, against the one table of request types.
Result<Request> parse_request(const Json& frame, const Limits& limits);
/// The same for an HTTP body, whose type comes from the route.
Result<Request> parse_request(std::string_view type, const Json& body, const Limits& limits);

/// Whether the request may go ahead of writes that the server is holding back, where `hello.overtake` allows that.
/// These are the queries, and the writes that add no content and depend on no earlier write that is still unanswered.
bool may_overtake(const Request& request);

/// The id to put on an error about `frame`: empty if it has no valid one.
std::string_view id_of(const Json& frame);

}  // namespace bida::protocol
