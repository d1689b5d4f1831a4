#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "chat/rules.hpp"

namespace bida::chat {

/// What an `import` would add to a chat. Working that out changes nothing, so that a refusal leaves all as it was.
class ImportPlan {
 public:
  struct Addition {
    const protocol::ImportedMessage* message = nullptr;
    ImportedId id;
    std::uint64_t reply_to = 0;
    std::vector<protocol::Attachment> files;  ///< with their facts
  };

  ImportPlan(const Context& context, const protocol::ChatName& name, const ChatState& chat);

  /// Takes the request's next message, which must outlive the plan, or gives the reason why it cannot be imported.
  std::optional<protocol::Error> take(const protocol::ImportedMessage& message);

  [[nodiscard]] const std::vector<Addition>& additions() const { return additions_; }
  /// The authors of the additions, and those who have reacted to them.
  [[nodiscard]] const std::set<std::string>& authors() const { return authors_; }
  [[nodiscard]] const std::set<std::string>& reactors() const { return reactors_; }
  [[nodiscard]] std::uint64_t unlinked() const { return unlinked_; }

 private:
  std::optional<protocol::Error> add(const protocol::ImportedMessage& message, ImportedId id);
  std::optional<protocol::Error> check_user(const std::string& user, std::set<std::string>& checked);
  [[nodiscard]] bool has_expired(const protocol::ImportedMessage& message) const;
  /// 0 if no imported message has that id. If several authors have used it, the latest counts.
  std::uint64_t seq_of(const std::string& id);

  const Context& context_;
  const protocol::ChatName& name_;
  ChatKey key_;
  Chat record_;  ///< as it was
  std::uint64_t last_seq_;
  std::vector<Addition> additions_;
  std::map<std::string, std::size_t> places_;  ///< in additions_, by ImportedId::key
  std::set<std::string> authors_;
  std::set<std::string> reactors_;
  std::uint64_t unlinked_ = 0;
};

}  // namespace bida::chat
