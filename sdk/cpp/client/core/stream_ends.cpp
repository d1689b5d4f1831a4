#include "client/core/stream_ends.hpp"

#include "client/core/message_json.hpp"

namespace bida::client {
namespace {

constexpr std::string_view stream_end_prefix = "stream-end:";
constexpr std::string_view stream_cut_prefix = "stream-cut:";

}  // namespace

std::string stream_end_id(const std::string& message_id) {
  return std::string(stream_end_prefix) + message_id;
}

std::string stream_cut_id(const std::string& message_id) {
  return std::string(stream_cut_prefix) + message_id;
}

// This is asked of every send that is answered, and the search spares nearly all of them the parsing.
bool begins_stream(const OutboxEntry& entry) {
  if (entry.type != "send" || entry.frame.find(R"("streaming")") == std::string::npos) return false;
  return !entry.chat.empty() && parse_stored(entry.frame)["streaming"].boolean();
}

bool ends_stream(const OutboxEntry& entry) {
  const bool has_prefix = entry.id.starts_with(stream_end_prefix) || entry.id.starts_with(stream_cut_prefix);
  return has_prefix && (entry.type == "edit" || entry.type == "recall");
}

bool awaits_beginning(const OutboxEntry& entry) {
  return ends_stream(entry) && entry.seq == 0 && number_of(parse_stored(entry.frame)["seq"]) == 0;
}

std::string beginning_id_of(const OutboxEntry& ending) {
  static_assert(stream_end_prefix.size() == stream_cut_prefix.size());
  return ending.id.substr(stream_end_prefix.size());
}

bool was_ended_before(const OutboxEntry& entry) {
  if (!ends_stream(entry)) return false;
  const std::string& code = entry.error.code;
  return code == "id_conflict" ||
         (entry.id.starts_with(stream_cut_prefix) && (code == "conflict" || code == "invalid"));
}

std::vector<OutboxEntry> queued_endings(const Ledger& ledger, const std::string& message_id) {
  std::vector<OutboxEntry> endings;
  for (const std::string& id : {stream_cut_id(message_id), stream_end_id(message_id)}) {
    if (auto ending = ledger.read().request(id)) endings.push_back(std::move(*ending));
  }
  return endings;
}

}  // namespace bida::client
