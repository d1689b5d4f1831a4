#include <fmt/core.h>

#include <array>

#include "cli/chat/slash.hpp"
#include "cli/file_names.hpp"
#include "cli/posix.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

/// No shell has seen what is typed here.
std::filesystem::path typed_path(const std::string& word) {
  const std::string home = environment_value("HOME");
  return !home.empty() && (word == "~" || word.starts_with("~/")) ? home + word.substr(1) : word;
}

void send_file(Session& session, Words& words) {
  Draft draft{.files = {{.path = typed_path(words.word())}}};
  if (!words.empty()) draft.text = words.text();
  send_typed(session, std::move(draft));
}

/// Holds the prompt for as long as bytes keep coming. Each call goes on where the last has stopped.
void download_patiently(Session& session, const MessageFile& file, const std::filesystem::path& path, bool overwrite) {
  while (true) {
    bool has_moved = false;
    const DownloadOptions options{.overwrite = overwrite,
                                  .on_progress = [&](std::uint64_t, std::uint64_t) { has_moved = true; }};
    const Status saved = session.client().download(file.id, path, options, session.patience());
    if (saved) return;
    if (saved.error().code != "timeout" || !has_moved) throw Exception(saved.error());
  }
}

void save_files(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  const std::filesystem::path destination = words.empty() ? "" : typed_path(words.only_word());
  const std::string& chat = require_open_chat(session);
  if (session.client().connection().phase != Connection::Phase::online) {
    throw std::invalid_argument("files cannot be saved offline");
  }
  const std::optional<Message> message = session.transcript().find_message(chat, seq);
  if (!message || message->files.empty()) throw std::invalid_argument(fmt::format("#{} has no files", seq));
  const bool into_folder = names_folder(destination);
  if (message->files.size() > 1 && !into_folder) {
    throw std::invalid_argument(
        fmt::format("#{} has {}, so name a folder", seq, counted(message->files.size(), "file")));
  }
  for (const MessageFile& file : message->files) {
    const auto save = [&](const std::filesystem::path& path) { download_patiently(session, file, path, into_folder); };
    if (!into_folder) save(destination);
    const std::filesystem::path path = into_folder ? save_in_folder(destination, file, save) : destination;
    session.console().print(Tone::note, "* saved " + path.string());
  }
}

void cancel_upload(Session& session, Words& words) {
  words.end();
  const std::vector<Message> messages = session.client().messages(require_open_chat(session)).value();
  const auto newest = std::find_if(messages.rbegin(), messages.rend(), [](const Message& message) {
    return message.seq == 0 && message.state != State::failed && !message.files.empty();
  });
  if (newest == messages.rend()) throw std::invalid_argument("no file is waiting to be sent in this chat");
  session.client().discard(newest->id).value();
  session.console().print(Tone::note, "* cancelled " + newest->files.front().name);
}

constexpr auto file_table = std::to_array<SlashCommand>({
    {"/file", "PATH [TEXT]", "Send a file", send_file},
    {"/save", "SEQ [PATH]", "Save a message's files, here or at PATH", save_files},
    {"/cancel", "", "Stop sending the newest file that is waiting", cancel_upload},
});

}  // namespace

std::span<const SlashCommand> file_commands() {
  return file_table;
}

}  // namespace bida::cli
