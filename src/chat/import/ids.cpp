#include "chat/import/ids.hpp"

#include "chat/idempotency/request_hash.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

constexpr std::size_t most_authors_of_an_id = 16;

}  // namespace

std::uint64_t import_hash(State& state, std::string_view text) {
  const RequestHash hash = hash_request(state.committed().hash_key(), text);
  return store::Decoder({hash.data(), hash.size()}).ordered() & max_integer;
}

std::string imported_key(State& state, std::string_view id, std::string_view from) {
  return joined(id, "\t", std::to_string(import_hash(state, from)));
}

std::pair<std::string, std::string> imported_keys_of(std::string_view id) {
  return {joined(id, "\t"), joined(id, "\n")};
}

std::vector<ImportedId> find_imported(State& state, const ChatKey& chat, std::string_view id) {
  const auto [first, end] = imported_keys_of(id);
  return state.find_all<ImportedId>(chat, first, most_authors_of_an_id, end);
}

void forget_import(State& state, const ChatState& chat, const Message& message) {
  if (message.seq > chat.record->imported_seq) return;
  state.erase(chat.key, ImportedId{imported_key(state, message.id, message.from)});
  if (message.from != deleted_author) return;
  for (const ImportedId& row : find_imported(state, chat.key, message.id)) {
    if (row.seq == message.seq) state.erase(chat.key, row);
  }
}

}  // namespace bida::chat
