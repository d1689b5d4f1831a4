// How an import stays safe to run again: each request's id is a hash of the request. The server never forgets an id, so
// a second run gets the stored results and applies nothing. That holds for what has been undone since, too: a ban that
// was lifted, a member who has left, a chat that was erased.
#pragma once

#include <atomic>
#include <functional>

#include "cli/archive/gaps.hpp"
#include "cli/archive/link.hpp"
#include "cli/archive/local_files.hpp"
#include "cli/archive/spool.hpp"

namespace bida::cli::archive {

/// What the threads of one import share.
struct ImportJob {
  Remote& remote;
  const protocol::Limits& limits;
  const LocalFiles& files;
  Spool& spool;
  const Gaps& gaps;
  Refusals& refusals;
  std::string label;  ///< Goes into each request's id.
  bool skips_refused = false;
  bool makes_authors_members = false;

  std::atomic<std::uint64_t> imported = 0;
  std::atomic<std::uint64_t> skipped = 0;  ///< Messages that had been imported before.
  std::atomic<std::uint64_t> unlinked = 0;
  std::atomic<std::uint64_t> uploaded = 0;
  std::atomic<std::uint64_t> recalled = 0;  ///< Messages that an earlier run had imported with their content.
  std::atomic<std::uint64_t> groups_closed_to_authors = 0;  ///< Those without a list of members that were not new.
};

struct Write {
  std::string_view type;
  std::string as;      ///< Empty for the admin's own.
  std::string fields;  ///< Without braces.
  Place place = 0;
  std::string identity{};  ///< What the id is made of, where `fields` will not do.
};

/// One thread's writes.
class Writer {
 public:
  /// Gives a file's id on the server.
  using FileIds = std::function<std::string(const LocalFile&)>;

  explicit Writer(ImportJob& job) : job_(job), link_(job.remote) {}

  /// A refusal that it gives is a new one, and not one that the server has remembered from an earlier run.
  Answer apply(const Write& write);
  /// Gives the first answer that this write ever had, also if that was a refusal.
  Answer first_answer(const Write& write) { return link_.ask(request_for(write, 0)); }
  /// Keeps several in flight, and reports each refusal under its write's place.
  void apply_all(const std::vector<Write>& writes);
  /// For a write whose fields name files, and so come from `make_fields`. `write.identity` must stand for them. It
  /// uploads the files only if the server asks for them. Gives nothing if an earlier run has made the write.
  std::optional<Answer> apply_with_files(Write write, const std::function<std::string(const FileIds&)>& make_fields);
  Answer query(std::string request) { return link_.ask(std::move(request)); }

  void report_refusal(Place place, const Answer& answer, std::string_view consequence = "");
  void report_deleted(const SpooledChat& chat);

 private:
  [[nodiscard]] std::string request_for(const Write& write, unsigned attempt) const;
  /// Raises `attempt` past those that were refused before.
  Answer apply_from(const Write& write, unsigned& attempt);

  ImportJob& job_;
  Link link_;
};

}  // namespace bida::cli::archive
