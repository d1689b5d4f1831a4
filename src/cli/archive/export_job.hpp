#pragma once

#include <atomic>
#include <functional>

#include "cli/archive/export_file.hpp"
#include "cli/archive/link.hpp"

namespace bida::cli::archive {

/// What both kinds of export do: page through the server's answers, and write users and messages with their files.
class ExportJob {
 public:
  struct Counts {
    std::atomic<std::uint64_t> users = 0;
    std::atomic<std::uint64_t> chats = 0;
    std::atomic<std::uint64_t> messages = 0;
    std::atomic<std::uint64_t> files = 0;
    std::atomic<std::uint64_t> damaged_files = 0;
  };
  using TakePage = std::function<void(const Json& answer)>;

  ExportJob(Remote& remote, Progress& progress, ExportFile& out)
      : remote_(remote), progress_(progress), out_(out), link_(remote) {}

  [[nodiscard]] ExportFile& out() { return out_; }
  [[nodiscard]] Counts& counts() { return counts_; }

  /// Gives the `ok`s. A query about something that has been deleted meanwhile gets null, and another refusal throws.
  std::vector<Json> ask_all(const std::vector<std::string>& queries);
  Json ask(const std::string& query) { return ask_all({query}).front(); }
  /// `query` lacks `page`. `first` is the answer to it, if that is there already.
  void for_each_page(const ObjectWriter& query, const TakePage& take, Json first = {});
  /// All of a chat's messages that are kept, up to `last_seq`. It gives a page at a time, oldest first. `first` is the
  /// answer to query_of_history() for `after` 0, if that is there already.
  void for_each_message_page(const ChatAddress& chat, std::uint64_t last_seq,
                             const std::function<void(std::span<const Json>)>& take, Json first = {});
  static std::string query_of_history(const ChatAddress& chat, std::uint64_t after, std::uint64_t last_seq);

  void write_header(std::string_view user = "");
  /// `user` is an entry of `users`, and `blocks` the answer to that query.
  void write_user(const Json& user, const Json& blocks);
  /// `reactions` stand in for the message's own, and are null for none.
  void write_message(const ChatAddress& chat, const Json& message, const Json& reactions);

 private:
  /// Saves a file unless it is there already, and gives its path in the folder of files. Fails if it is gone or
  /// damaged.
  Result<std::string> save(std::string_view id, std::string_view name);
  /// The JSON of a preview or an avatar. Nothing if it is gone or damaged.
  std::optional<std::string> save_picture(std::string_view id, std::string_view name);
  /// The JSON of those that could be saved. Nothing if the message has been erased meanwhile.
  std::optional<ArrayWriter> save_attachments(const Json& files);

  Remote& remote_;
  Progress& progress_;
  ExportFile& out_;
  Link link_;
  Counts counts_;
};

/// Everything on the server.
void export_all(ExportJob& job);
/// What one user has written or can see.
void export_user(ExportJob& job, const std::string& user);

}  // namespace bida::cli::archive
