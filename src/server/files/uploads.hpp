#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "blobs/running_hash.hpp"
#include "server/files/file_context.hpp"

namespace bida::server {

/// One upload, while requests on this node are about it. One of them at a time may write, and another may take over.
/// Any thread may use it. Its functions throw as a Transfer's do.
///
/// Other nodes may have the same upload open. The file's row decides between them: it advances only from where the
/// writer has last seen it.
class Upload {
 public:
  /// The file's row, or the refusal.
  using Standing = protocol::Result<chat::StoredFile, Response>;
  /// Tells one request from another.
  using Writer = const void*;

  Upload(FileContext& context, std::string id) : context_(context), id_(std::move(id)) {}

  /// Stores what has been received, and gives the row.
  Standing ask(const FileCaller& caller);
  /// Lets `writer` go on at `offset`, with `bytes` if it knows how many.
  Standing open(Writer writer, const FileCaller& caller, std::uint64_t offset, std::optional<std::uint64_t> bytes);
  /// Like open(), for a row that has just been created.
  void open_new(Writer writer, const FileCaller& caller, const chat::StoredFile& file);
  /// With `are_last` it stores all that has been received.
  Standing write(Writer writer, std::string_view bytes, bool are_last);
  /// Stores what `writer` has left, if it is still the one.
  void close(Writer writer);

 private:
  struct Progress {
    Writer writer = nullptr;
    FileCaller caller;
    chat::StoredFile file;               ///< as last committed
    std::unique_ptr<blobs::Writer> out;  ///< null if the file was finished before
    blobs::RunningHash hash;
    std::uint64_t received = 0;
    model::Instant stored_at;
  };

  Standing find(chat::State& state, const FileCaller& caller) const;
  void take_up(Writer writer, const FileCaller& caller, const chat::StoredFile& file);
  /// Ends an upload whose bytes are not where its row says, so that its client starts again.
  void abandon(const FileCaller& caller, std::uint64_t stored);
  /// A refusal or a failure ends the progress.
  std::optional<Response> store_received();
  std::optional<Response> refusal_to_advance(chat::State& state, const Progress& progress) const;

  FileContext& context_;
  std::string id_;
  std::mutex mutex_;
  std::optional<Progress> progress_;
};

/// The uploads that requests on this node are about. Any thread may use it, and it never waits.
class Uploads {
 public:
  explicit Uploads(FileContext& context) : context_(context) {}

  /// Two users who name the same id get two objects, so nobody can disturb another's upload.
  std::shared_ptr<Upload> find(const std::string& user, const std::string& id);

 private:
  FileContext& context_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<Upload>> open_;
  std::size_t prune_at_size_ = 0;
};

Response no_such_upload();
Response no_room_for_file();
Response past_upload_length();

}  // namespace bida::server
