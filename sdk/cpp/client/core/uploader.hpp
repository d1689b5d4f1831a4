#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/core/file_index.hpp"
#include "client/core/http.hpp"
#include "client/core/link.hpp"
#include "client/core/outbox.hpp"

namespace bida::client {

/// Uploads the outbox's files. It decides which HTTP calls to make, and the driver makes them.
///
/// Each lane uploads one file at a time, in the outbox's order. Lanes take turns at a few calls of bounded size, and
/// one more call is kept for small files. Only an upload's id is saved: after any break the server is asked for the
/// offset.
class Uploader {
 public:
  struct Work {
    std::vector<std::uint64_t> cancelled{};
    std::vector<UploadCall> calls{};
    std::int64_t deadline_ms = never;
  };

  Uploader(Ledger& ledger, Outbox& outbox, FileIndex& files, Link& link, Notices& notices, const Random& random)
      : ledger_(ledger), outbox_(outbox), files_(files), link_(link), notices_(notices), random_(random) {}

  // None of these may be called inside a transaction, except on_welcome().

  /// New calls begin only while the link is online, which shows that the server is there and accepts the token.
  Work poll(Now now);
  /// That many bytes of the call's body have left this device.
  void on_progress(Now now, std::uint64_t call, std::uint64_t bytes);
  /// The call has ended. It fails with `timeout` if it has stalled.
  void on_answer(Now now, std::uint64_t call, const Result<HttpAnswer>& answer);
  /// Whatever ended the last connection has passed, and has probably killed the calls that have been silent since.
  void on_welcome(Now now);
  /// Ends the waits that the server has not asked for.
  void skip_backoff();

  /// Adds the progress to the files of this device's unsettled sends, and puts `folder` before their paths. The time
  /// that a send spends on an upload, or behind one, does not make it unconfirmed.
  void show(std::vector<Message>& messages, const std::filesystem::path& folder) const;

 private:
  /// What this run knows of the upload of one copy.
  struct Upload {
    std::uint64_t order = 0;
    std::uint64_t last_call = 0;
    bool is_running = false;
    std::optional<std::uint64_t> offset{};  ///< Nothing when the server has to be asked.
    std::uint64_t stored_bytes = 0;         ///< The last offset that the server gave.
    std::uint64_t shown_bytes = 0;
    Backoff backoff{};
    std::int64_t backoff_until_ms = 0;
    std::int64_t retry_after_until_ms = 0;
    int creations = 0;
    int mismatches = 0;
  };

  struct Call {
    enum class Kind { create, ask, append, terminate };

    Kind kind = Kind::create;
    std::string copy{};
    std::string token{};
    bool is_large = false;
    std::int64_t heard_ms = 0;
  };

  // uploader.cpp
  void cancel_unwanted();
  void start_uploads(Now now, Work& work);
  void start_call(Now now, const OutboxFile& file, Upload& upload, Work& work);
  void start_termination(Now now, Work& work);
  bool has_room(bool for_large_call) const;
  void end_graces(Now now, Work& work);
  void report(const Upload& upload, const Error& delay = {});

  // uploader_answers.cpp
  void on_offset(Now now, Upload& upload, OutboxFile file, Call::Kind kind, const HttpAnswer& answer);
  void on_mismatch(Now now, Upload& upload, OutboxFile file);
  void on_setback(Now now, Upload& upload, const Setback& setback);
  void on_terminated(Now now, const Result<HttpAnswer>& answer);
  /// Returns false, and has the upload wait, if the store has failed.
  bool save(Now now, Upload& upload, const OutboxFile& file);
  void give_up(Now now, Upload& upload, const Error& error);
  void wait(Now now, Upload& upload, const Error& cause);

  Ledger& ledger_;
  Outbox& outbox_;
  FileIndex& files_;
  Link& link_;
  Notices& notices_;
  const Random& random_;
  std::map<std::string, Upload> uploads_;  // By copy, from its first turn until its request is no longer pending.
  std::map<std::uint64_t, Call> calls_;
  // By chat: until when its messages have had no time to be answered, since an upload has only just finished.
  std::map<std::string, std::int64_t> grace_until_ms_;
  std::uint64_t last_call_ = 0;
  std::vector<std::uint64_t> cancelled_;
  std::deque<std::string> to_terminate_;  // The first may have a call.
  Backoff termination_backoff_;
  std::int64_t terminate_at_ms_ = 0;
};

}  // namespace bida::client
