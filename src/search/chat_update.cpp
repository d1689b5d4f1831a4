#include "search/chat_update.hpp"

#include <algorithm>
#include <deque>

#include "chat/messages/render.hpp"
#include "protocol/limits.hpp"

namespace bida::search {
namespace {

constexpr std::size_t chats_per_update = 256;
constexpr std::size_t old_pages_per_update = 256;
constexpr std::uint64_t messages_per_update = 2048;
constexpr std::uint64_t message_bytes_per_update = 512 * protocol::kib;
constexpr std::uint64_t dead_pages_per_chat = 32;

std::string folded_text_of(std::string_view message_json) {
  try {
    return message_json.empty() ? "" : chat::fold_message(message_json);
  } catch (const store::Damaged&) {
    // It is the body that is damaged, and building the index again would not help.
    return "";
  }
}

}  // namespace

struct ChatUpdate::Room {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] bool is_used_up() const { return messages >= messages_per_update || bytes >= message_bytes_per_update; }
};

ChatUpdate::ChatUpdate(ChatTasks& tasks, chat::ChatKey& last_served) : tasks_(tasks), last_served_(last_served) {
  auto task = tasks.upper_bound(last_served);
  if (task == tasks.end()) task = tasks.begin();
  for (std::size_t pages = 0; task != tasks.end() && parts_.size() < chats_per_update && pages < old_pages_per_update;
       ++task) {
    Part& part = parts_.emplace_back(Part{task});
    const std::set<std::uint64_t>& reworded = task->second.reworded;
    std::copy_n(reworded.begin(), std::min(reworded.size(), old_pages_per_update - pages),
                std::back_inserter(part.reworded));
    pages += part.reworded.size() + (task->second.has_dead_pages ? dead_pages_per_chat : 0);
  }
}

void ChatUpdate::read_pages(Pages& pages) {
  const auto read = [&](std::uint64_t per_stretch, const auto& add_stretches) {
    std::vector<Stretch> stretches;
    std::vector<Part*> owners;
    for (Part& part : parts_) {
      add_stretches(part, stretches);
      owners.resize(stretches.size(), &part);
    }
    if (stretches.empty()) return;
    pages.read(stretches, {per_stretch}, [&](std::size_t index, Page&& page) {
      const std::uint64_t first_seq = page.first_seq;
      owners.at(index)->pages.try_emplace(first_seq, std::move(page));
    });
  };
  read(1, [](const Part& part, std::vector<Stretch>& stretches) {
    stretches.push_back({part.key(), 1, INT64_MAX});
    for (const std::uint64_t seq : part.reworded) stretches.push_back({part.key(), seq, seq});
  });
  read(dead_pages_per_chat, [](const Part& part, std::vector<Stretch>& stretches) {
    if (part.task->second.has_dead_pages) stretches.push_back({part.key(), 1, INT64_MAX});
  });
}

std::uint64_t ChatUpdate::read_store(const ReadStore& read) {
  Room room;
  return read_around_damage(read, parts_, room);
}

// A reading that meets damage says no more than that, so it is halved down to one chat, and then to single messages.
std::uint64_t ChatUpdate::read_around_damage(const ReadStore& read, std::span<Part> parts, Room& room) {
  const auto succeeds = [&](const auto& reading) {
    const Room before = room;
    try {
      read([&](store::Source& source) {
        room = before;
        reading(source);
      });
      return true;
    } catch (const store::Damaged&) {
      room = before;
      return false;
    }
  };
  const auto read_all = [&](store::Source& source) {
    const auto read_stretch = [&](Part& part, std::uint64_t first_seq, std::uint64_t last_seq) {
      return read_messages(source, part, first_seq, last_seq, room);
    };
    for (Part& part : parts) {
      part.is_read = !room.is_used_up();
      if (!part.is_read) continue;
      part.record = chat::find<chat::Chat>(source, "", part.key());
      read_part(part, room, read_stretch);
    }
  };
  if (succeeds(read_all)) return 0;
  if (parts.size() > 1) {
    const std::uint64_t in_first_half = read_around_damage(read, parts.first(parts.size() / 2), room);
    return in_first_half + read_around_damage(read, parts.subspan(parts.size() / 2), room);
  }
  Part& only = parts.front();
  only.is_damaged =
      !succeeds([&](store::Source& source) { only.record = chat::find<chat::Chat>(source, "", only.key()); });
  if (only.is_damaged) return 1;
  std::uint64_t damaged = 0;
  read_part(only, room, [&](Part& part, std::uint64_t first_seq, std::uint64_t last_seq) {
    std::uint64_t seq = first_seq;
    for (; seq <= last_seq && (seq == first_seq || !room.is_used_up()); ++seq) {
      if (!succeeds([&](store::Source& source) { read_messages(source, part, seq, seq, room); })) ++damaged;
    }
    return seq - 1;
  });
  return damaged;
}

void ChatUpdate::read_part(Part& part, Room& room, const ReadStretch& read_stretch) {
  part.messages.clear();
  part.reworded_read = 0;
  part.new_last_seq = part.indexed_seq();
  if (!part.record || part.has_dead_pages()) return;
  std::uint64_t counted_seq = 0;
  for (const std::uint64_t seq : part.reworded) {
    if (part.reworded_read > 0 && room.is_used_up()) return;
    ++part.reworded_read;
    if (seq > part.indexed_seq()) continue;
    if (seq > part.floor()) read_stretch(part, seq, seq);
    // Its whole page is written again.
    const auto above = part.pages.upper_bound(seq);
    if (seq <= counted_seq || above == part.pages.begin()) continue;
    room.bytes += std::prev(above)->second.bytes;
    counted_seq = std::prev(above)->second.last_seq;
  }
  if (room.is_used_up()) return;
  const std::uint64_t last_seq =
      std::min(part.record->last_seq, part.indexed_seq() + messages_per_update - room.messages);
  if (last_seq > part.indexed_seq()) part.new_last_seq = read_stretch(part, part.indexed_seq() + 1, last_seq);
}

std::uint64_t ChatUpdate::read_messages(store::Source& source, Part& part, std::uint64_t first_seq,
                                        std::uint64_t last_seq, Room& room) {
  room.messages += last_seq + 1 - first_seq;
  for (const chat::Message& message :
       chat::find_all<chat::Message>(source, chat::messages_between(part.record->number, first_seq, last_seq))) {
    std::string json = message.recalled ? "" : chat::message_json(source, message);
    room.bytes += json.size();
    part.messages[message.seq] = {message.at, message.from.str(), std::move(json)};
    if (room.bytes >= message_bytes_per_update) return message.seq;
  }
  return last_seq;
}

Update ChatUpdate::make_update() const {
  Update update;
  for (const Part& part : parts_) {
    if (!part.is_read || part.is_damaged) continue;
    if (part.has_dead_pages()) {
      for (const Page* page : part.last_pages_in_a_row()) update.removed.push_back(*page);
    } else if (part.record) {
      add_pages(update, part);
    }
  }
  return update;
}

std::vector<const Page*> ChatUpdate::Part::last_pages_in_a_row() const {
  std::vector<const Page*> row;
  for (const auto& [first_seq, page] : pages) {
    if (!row.empty() && row.back()->last_seq + 1 != first_seq) row.clear();
    row.push_back(&page);
  }
  return row;
}

void ChatUpdate::add_pages(Update& update, const Part& part) {
  std::deque<std::string> texts;
  const auto entry_at = [&](std::uint64_t seq, std::uint64_t time) {
    const auto message = part.messages.find(seq);
    if (message == part.messages.end()) return Entry{time};
    const auto& [at, from, json] = message->second;
    return Entry{std::max(time, at), from, texts.emplace_back(folded_text_of(json))};
  };
  const auto rewrite = [&](const Page& page) {
    if (page.is_closed && page.last_seq <= part.floor()) return update.removed.push_back(page);
    std::vector<Entry> entries = entries_of(page);
    for (const std::uint64_t seq : std::span(part.reworded).first(part.reworded_read)) {
      if (seq < page.first_seq || seq > page.last_seq) continue;
      Entry& entry = entries[seq - page.first_seq];
      const std::uint64_t time = entry.time;
      entry = entry_at(seq, time);
      entry.time = time;
    }
    Page header = page;
    if (!page.is_closed) {
      for (std::uint64_t seq = page.last_seq + 1; seq <= part.new_last_seq; ++seq) {
        entries.push_back(entry_at(seq, entries.empty() ? 0 : entries.back().time));
      }
      // A chore may be of an earlier chat with this key.
      if (part.has_all_reworded())
        header.edits = std::max(page.edits, std::min(part.task->second.edits, part.record->edits));
    }
    std::vector<Page> packed = pack(header, entries);
    if (packed.size() == 1 && packed[0].entries == page.entries && header.edits == page.edits) return;
    if (page.has_keys()) update.removed.push_back(page);
    std::ranges::move(packed, std::back_inserter(update.written));
  };
  if (part.pages.empty())
    rewrite({.chat = part.key(),
             .first_seq = part.floor() + 1,
             .last_seq = part.floor(),
             .chat_number = part.record->number,
             .edits = part.record->edits});
  for (const auto& [first_seq, page] : part.pages) rewrite(page);
}

std::uint64_t ChatUpdate::finish() {
  std::uint64_t messages = 0;
  for (const Part& part : parts_) {
    if (!part.is_read) continue;
    last_served_ = part.key();
    ChatTask& task = part.task->second;
    const bool had_dead_pages = !part.is_damaged && part.has_dead_pages();
    task.has_dead_pages = had_dead_pages && part.last_pages_in_a_row().front()->first_seq > 1;
    if (task.has_dead_pages || (had_dead_pages && part.record)) continue;
    bool is_done = part.is_damaged || !part.record;
    if (!is_done) {
      messages += part.new_last_seq - part.indexed_seq();
      task.last_seq = std::min(task.last_seq.value_or(UINT64_MAX), part.record->last_seq);
      is_done = part.has_all_reworded() && part.new_last_seq >= *task.last_seq;
      for (const std::uint64_t seq : std::span(part.reworded).first(part.reworded_read)) task.reworded.erase(seq);
    }
    if (is_done) tasks_.erase(part.task);
  }
  return messages;
}

}  // namespace bida::search
