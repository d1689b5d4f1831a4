#pragma once

#include <map>
#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// When a message was delivered and read. Only the receipts in its sender's inbox say so, and it reads a bounded part
/// of that.
class ReceiptTimes {
 public:
  ReceiptTimes() = default;
  ReceiptTimes(State& state, const ChatState& chat, const Message& message);

  /// Adds `deliveredAt` and `readAt`, where it has found them.
  void write(protocol::ObjectWriter& out, const std::string& recipient) const;

 private:
  std::map<std::string, std::uint64_t, std::less<>> delivered_at_;
  std::map<std::string, std::uint64_t, std::less<>> read_at_;
};

}  // namespace bida::chat
