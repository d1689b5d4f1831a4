#include "cli/archive/export_job.hpp"

#include <fmt/format.h>

#include "chat/files/requests.hpp"
#include "cli/archive/times.hpp"
#include "cli/file_names.hpp"
#include "cli/text.hpp"

namespace bida::cli::archive {
namespace {

class ExportSink final : public client::DownloadSink {
 public:
  explicit ExportSink(const fs::path& path) : file_(files::File::create(path)) {}

  void replay(const std::function<void(std::string_view)>& /*take*/) override {}
  void append(std::string_view bytes) override {
    file_.write(size_, bytes);
    size_ += bytes.size();
  }
  bool start_over() override {
    resize_file(file_.path(), 0);
    size_ = 0;
    return true;
  }

 private:
  files::File file_;
  std::uint64_t size_ = 0;
};

client::Downloader patient_downloader(Remote& remote, Patience& patience) {
  client::Downloader::Source source = remote.flags().http_source();
  source.on_delay = [&patience](const Error& cause) { patience.note_failure(cause); };
  return {std::move(source), {.stop = remote.stop().token()}};
}

}  // namespace

std::vector<Json> ExportJob::ask_all(const std::vector<std::string>& queries) {
  std::vector<Json> frames;
  frames.reserve(queries.size());
  for (const Answer& answer : link_.ask_all(queries)) {
    // With an admin token, `forbidden` says that the user who is named by `as` is being deleted.
    const bool is_gone = answer.code() == "not_found" || answer.code() == "forbidden";
    if (!answer.is_ok() && !is_gone) {
      throw std::runtime_error(fmt::format("the server has refused {}: {}", queries[frames.size()], answer.message()));
    }
    frames.push_back(answer.is_ok() ? answer.frame : Json());
  }
  return frames;
}

void ExportJob::for_each_page(const ObjectWriter& query, const TakePage& take, Json first) {
  Json answer = first.is_null() ? ask(ObjectWriter(query).take()) : std::move(first);
  while (!answer.is_null()) {
    take(answer);
    if (answer["next"].is_null()) return;
    answer = ask(ObjectWriter(query).json("page", answer["next"].dump()).take());
  }
}

std::string ExportJob::query_of_history(const ChatAddress& chat, std::uint64_t after, std::uint64_t last_seq) {
  ObjectWriter query("history");
  if (!chat.is_group()) query.string("as", chat.as);
  query.string("chat", chat.chat).boolean("whole", true).integer("after", after);
  return query.integer("limit", std::min(last_seq - after, protocol::Limits().page_items)).take();
}

void ExportJob::for_each_message_page(const ChatAddress& chat, std::uint64_t last_seq,
                                      const std::function<void(std::span<const Json>)>& take, Json first) {
  for (std::uint64_t after = 0; after < last_seq;) {
    const Json answer = first.is_null() ? ask(query_of_history(chat, after, last_seq)) : std::exchange(first, {});
    std::span<const Json> page = answer["messages"].items();
    while (!page.empty() && page.back()["seq"].integer() > last_seq) page = page.first(page.size() - 1);
    if (page.empty()) return;
    take(page);
    after = page.back()["seq"].integer().value_or(last_seq);
  }
}

void ExportJob::write_header(std::string_view user) {
  ObjectWriter line("header");
  line.integer("version", format_version).string("exportedAt", iso_text(unix_now_ms()));
  if (!user.empty()) line.string("user", user);
  out_.write_line(line.take());
}

void ExportJob::write_user(const Json& user, const Json& blocks) {
  ObjectWriter line("user");
  copy_fields(line, user, {"user", "name"});
  const std::optional<std::string_view> avatar_file = protocol::file_in_path(user["avatar"].string());
  if (!avatar_file) {
    copy_fields(line, user, {"avatar"});
  } else if (const std::optional<std::string> avatar = save_picture(*avatar_file, "avatar")) {
    line.json("avatar", *avatar);
  }
  copy_fields(line, user, {"data", "banned"});
  if (!blocks["users"].items().empty()) line.json("blocks", blocks["users"].dump());
  out_.write_line(line.take());
  ++counts_.users;
}

void ExportJob::write_message(const ChatAddress& chat, const Json& message, const Json& reactions) {
  ObjectWriter line("message");
  line.string("chat", chat.name_for(message["from"].string()));
  copy_fields(line, message, {"seq", "id", "from"});
  line.string("at", iso_text(message["at"].integer().value_or(0))).flag("system", message["system"].boolean());

  std::optional<ArrayWriter> files = save_attachments(message["files"]);
  const bool is_unfinished = message["streaming"].boolean() || message["interrupted"].boolean();
  const bool has_content = !message["text"].string().empty() || !message["data"].is_null() || is_unfinished;
  if (!files || (!has_content && files->count() == 0)) {
    line.flag("recalled", true);
  } else {
    copy_fields(line, message, {"text", "data", "mentions", "replyTo", "rev"});
    if (files->count() > 0) line.json("files", files->take());
    if (!reactions.is_null()) line.json("reactions", reactions.dump());
    line.flag("interrupted", is_unfinished);
  }
  out_.write_line(line.take());
  ++counts_.messages;
}

std::optional<ArrayWriter> ExportJob::save_attachments(const Json& files) {
  ArrayWriter list;
  for (const Json& file : files.items()) {
    const Result<std::string> path = save(file["file"].string(), safe_file_name(file["name"].string()));
    // A file goes only when no message holds it any more.
    if (path.error().code == "not_found") return std::nullopt;
    if (!path) continue;
    ObjectWriter entry;
    copy_fields(entry.string("path", *path), file, {"name", "type", "size", "width", "height"});
    if (file["preview"].is_string()) {
      if (const auto preview = save_picture(file["preview"].string(), "preview")) entry.json("preview", *preview);
    }
    list.add(entry.take());
  }
  return list;
}

std::optional<std::string> ExportJob::save_picture(std::string_view id, std::string_view name) {
  const Result<std::string> path = save(id, name);
  if (!path) return std::nullopt;
  Patience patience(remote_);
  const Result<client::HttpAnswer> head = patient_downloader(remote_, patience).head(std::string(id));
  throw_if_stopped(remote_.stop());
  if (head.error().code == "not_found") return std::nullopt;
  if (!head) fail_with(head.error());
  return ObjectWriter().string("path", *path).string("type", head->header("content-type")).take();
}

Result<std::string> ExportJob::save(std::string_view id, std::string_view name) {
  if (!protocol::is_file_id(id)) return Error{"not_found", "no file has such an id"};
  const fs::path path = fs::path(id) / name;
  const fs::path place = out_.place_for(path);
  if (exists(place)) return path.string();

  Patience patience(remote_);
  ExportSink sink(place);
  const Status fetched =
      patient_downloader(remote_, patience).fetch(std::string(id), sink, [&](std::uint64_t, std::uint64_t) {
        patience.note_progress();
      });
  throw_if_stopped(remote_.stop());
  if (fetched) {
    ++counts_.files;
    return path.string();
  }
  fs::remove(place);
  if (fetched.error().code == "damaged") {
    ++counts_.damaged_files;
    progress_.note(fmt::format("leaving out the file {}, which is damaged on the server", path.string()));
  } else if (fetched.error().code != "not_found") {
    fail_with(fetched.error());
  }
  return fetched.error();
}

}  // namespace bida::cli::archive
