#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>

#include "cli/client_flags.hpp"
#include "cli/commands.hpp"
#include "cli/file_names.hpp"
#include "cli/stop.hpp"
#include "cli/text.hpp"
#include "client/core/message_json.hpp"
#include "client/files/downloader.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view download_epilogue = R"(
It prints the path of each file that it has saved. A file appears only once it
is whole and matches its checksum, and a stopped download goes on when it is run
again. In a folder a file gets a safe form of its sender's name, with a number
added if another file has that name.

Examples:
  bida download user:alice 12                  # the files of message #12
  bida download 5f0c...e1 --output report.pdf  # one file, by its id
  bida download 5f0c...e1 --output - | tar xz
)";

/// Standard output. What it has been given cannot be taken back.
class OutputSink final : public client::DownloadSink {
 public:
  explicit OutputSink(const Stop& stop) : stop_(stop) {}

  void replay(const std::function<void(std::string_view)>& /*take*/) override {}
  bool start_over() override { return !has_written_; }

  // A pipe that has room takes PIPE_BUF bytes without blocking, so a stuck reader cannot keep a signal from ending
  // this.
  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      std::array<pollfd, 2> waits{{{STDOUT_FILENO, POLLOUT, 0}, {stop_.fd(), POLLIN, 0}}};
      poll_any(waits);
      if (stop_.requested()) throw Exception({"closed", "the download was cancelled"});
      const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
      if (written < 0 && errno != EINTR && errno != EAGAIN) files::throw_errno("cannot write to standard output");
      if (written <= 0) continue;
      has_written_ = true;
      bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

 private:
  const Stop& stop_;
  bool has_written_ = false;
};

/// The name in a `Content-Disposition`, where RFC 8187 has it percent-encoded. Empty if there is none.
std::string name_in_disposition(std::string_view header) {
  constexpr std::string_view marker = "filename*=UTF-8''";
  const std::size_t start = header.rfind(marker);
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + marker.size());
  const std::string_view encoded = take_until(header, ';');
  std::string name;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    const std::string_view digits = encoded.substr(i + 1, 2);
    unsigned char byte = 0;
    const bool is_escape = encoded[i] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    name += is_escape ? static_cast<char>(byte) : encoded[i];
    if (is_escape) i += digits.size();
  }
  return name;
}

class DownloadCommand : public Command {
 public:
  void describe(Flags& flags) override {
    const Setter set_seq = [this](const std::string& value) {
      const char* end = value.data() + value.size();
      if (std::from_chars(value.data(), end, seq_).ptr != end || seq_ == 0 || seq_ >= protocol::max_integer) {
        throw std::invalid_argument("expected a message's seq; to name a path, use --output");
      }
    };
    flags.positional("WHAT", what_, "A file's id, or a chat: user:ID or group:ID").required = true;
    flags.positional("SEQ", set_seq, "After a chat, the message whose files to save");
    client_flags_.describe_server(flags);
    flags.text("output", "PATH", output_, "A file, a folder, or - for standard output (default: the working folder)");
    flags.toggle("overwrite", overwrite_, "Replace the file that --output names");
    flags.duration("timeout", timeout_, "Stop after this long (default: never)");
  }

  Exit run() override {
    check_words();
    const Stop stop;
    client::Downloader downloader(client_flags_.http_source(),
                                  {.timeout = timeout_.count() == 0 ? Wait{}.timeout : timeout_, .stop = stop.token()});
    const std::vector<MessageFile> wanted = seq_ == 0 ? std::vector{named_file(downloader)} : message_files(downloader);
    const bool into_folder = output_ != "-" && names_folder(output_);
    if (wanted.size() > 1 && !into_folder) {
      throw_usage(fmt::format("the message has {}, so --output must name a folder", counted(wanted.size(), "file")));
    }
    for (const MessageFile& file : wanted) {
      if (output_ == "-") {
        OutputSink sink(stop);
        require(downloader.fetch(file.id, sink));
        continue;
      }
      const auto save = [&](const std::filesystem::path& path) {
        require(downloader.save(file.id, path, {.overwrite = overwrite_ || into_folder}));
      };
      if (!into_folder) save(output_);
      const std::filesystem::path path =
          into_folder ? save_in_folder(output_, file, save) : std::filesystem::path(output_);
      fmt::print("{}\n", printable(path.string()));
    }
    return Exit::ok;
  }

 private:
  void check_words() const {
    const bool is_chat = what_.starts_with("user:") || what_.starts_with("group:");
    if (is_chat ? seq_ == 0 : seq_ != 0 || !client::file_id_in(what_)) {
      throw_usage("expected a file's id, or a chat and a message's seq; see 'bida download --help'");
    }
    if (output_ == "-" && ::isatty(STDOUT_FILENO) != 0) {
      throw_usage("a file's bytes could take over the terminal, so redirect the output or pipe it");
    }
    static_cast<void>(client_flags_.claims());  // It throws if there is no token.
  }

  template <typename T>
  static T require(Result<T> result) {
    const Error& error = result.error();
    if (error.code == "timeout") throw CommandError(Exit::unfinished, error.message);
    if (error.code == "closed") throw CommandError(Exit::unfinished, "stopped before the end of the file");
    if (error.code == "exists") throw CommandError(Exit::failure, error.message + "; --overwrite replaces it");
    if (!result) fail_with(error);
    return *std::move(result);
  }

  MessageFile named_file(client::Downloader& downloader) const {
    MessageFile file{.id = *client::file_id_in(what_)};
    if (output_ == "-" || !names_folder(output_)) return file;
    file.name = name_in_disposition(require(downloader.head(file.id)).header("content-disposition"));
    if (file.name.empty()) file.name = file.id;
    return file;
  }

  std::vector<MessageFile> message_files(client::Downloader& downloader) const {
    protocol::ObjectWriter query;
    query.string("chat", what_).integer("before", seq_ + 1).integer("limit", 1);
    const client::HttpAnswer answer = require(downloader.ask({.method = "POST", .path = "/v1/history"}, query.take()));
    const protocol::Json page = protocol::Json::parse(answer.body).value_or(protocol::Json());
    for (const protocol::Json& found : page["messages"].items()) {
      const Message message = client::read_message(found, what_, "");
      if (message.seq != seq_) continue;
      if (!message.files.empty()) return message.files;
      throw std::runtime_error(fmt::format("message #{} {}", seq_, message.recalled ? "was recalled" : "has no files"));
    }
    throw std::runtime_error(fmt::format("you have no message #{} in that chat", seq_));
  }

  ClientFlags client_flags_;
  std::string what_;
  std::uint64_t seq_ = 0;
  std::string output_;
  bool overwrite_ = false;
  std::chrono::milliseconds timeout_{0};
};

}  // namespace

const CommandType download_command{make_command<DownloadCommand>, "download", "Save a file, or the files of a message",
                                   download_epilogue};

}  // namespace bida::cli
