#include "client/core/repeats.hpp"

#include <algorithm>

#include "client/core/request_files.hpp"

namespace bida::client {
namespace {

constexpr std::size_t max_searched_pages = 20;
constexpr std::uint64_t searched_page_items = 500;

}  // namespace

bool Repeats::must_look_up(std::uint64_t order, const Json& answer) const {
  const OutboxEntry* entry = answer["code"].string() == "id_conflict" ? files_.pending(order) : nullptr;
  return entry != nullptr && entry->type == "send" && !files_.was_looked_up(order);
}

void Repeats::add(std::uint64_t order, const Json& refusal) {
  searches_.push_back({order, refusal, ask_for_page(files_.pending(order)->chat, 0)});
}

void Repeats::settle() {
  for (auto search = searches_.begin(); search != searches_.end();) {
    const Ticket ticket = search->page;
    const std::optional<Result<Json>> page = loader_.result(ticket);
    const bool has_ended = page && take_page(*search, *page ? **page : Json());
    if (page) loader_.release(ticket);
    search = has_ended ? searches_.erase(search) : std::next(search);
  }
}

void Repeats::on_disconnect() {
  for (const Search& search : searches_) loader_.release(search.page);
  searches_.clear();
}

Ticket Repeats::ask_for_page(const std::string& chat, std::uint64_t before) {
  protocol::ObjectWriter query("history");
  query.string("chat", chat).integer("limit", searched_page_items);
  if (before != 0) query.integer("before", before);
  return loader_.pass_through(parse_stored(query.take()));
}

bool Repeats::take_page(Search& search, const Json& page) {
  const OutboxEntry* entry = files_.pending(search.order);
  if (entry == nullptr) return true;
  const std::span<const Json> messages = page["messages"].items();
  const auto earlier = std::ranges::find_if(messages, [&](const Json& message) {
    return message["id"].string() == entry->id && message["from"].string() == ledger_.meta().user;
  });
  if (earlier == messages.end() && !messages.empty() && page["more"].boolean() && search.pages < max_searched_pages) {
    search.page = ask_for_page(entry->chat, number_of(messages.front()["seq"]));
    ++search.pages;
    return false;
  }
  if (earlier == messages.end() || !adopt_files(search.order, *earlier))
    outbox_.on_answer(search.order, search.refusal);
  return true;
}

bool Repeats::adopt_files(std::uint64_t order, const Json& message) {
  const std::optional<OutboxEntry> entry = ledger_.read().request(files_.pending(order)->id);
  if (!entry || entry->order != order || entry->state != State::pending) return false;
  const Json frame = parse_stored(entry->frame);
  const std::span<const Json> own = frame["files"].items();
  const std::span<const Json> earlier = message["files"].items();
  if (own.size() != earlier.size()) return false;

  std::vector<OutboxFile> files = with_uploads_in_doubt(entry->files);
  std::vector<std::string> spare_uploads;
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (const std::string_view role : {"file", "preview"}) {
      const auto file = std::ranges::find(files, own[i][role].string(), &OutboxFile::copy);
      if (file == files.end() || file->copy.empty()) continue;
      const std::string id = text_of(earlier[i][role]);
      const bool is_alike = earlier[i]["name"].string() == file->name && earlier[i]["type"].string() == file->type &&
                            number_of(earlier[i]["size"]) == file->size;
      if (!protocol::is_file_id(id) || (role == "file" && !is_alike)) return false;
      if (file->upload != id) spare_uploads.push_back(std::exchange(file->upload, id));
    }
  }
  if (spare_uploads.empty()) return false;
  outbox_.save_files(entry->id, std::move(files));
  ledger_.after_commit([this, order, spare_uploads] {
    files_.on_looked_up(order);
    for (const std::string& upload : spare_uploads) files_.abandon(upload);
  });
  return true;
}

}  // namespace bida::client
