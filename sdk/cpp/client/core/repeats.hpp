#pragma once

#include <list>

#include "client/core/file_index.hpp"
#include "client/core/loader.hpp"
#include "client/core/outbox.hpp"

namespace bida::client {

/// Recognises a send with files that repeats one which this state file does not remember.
///
/// Its files were uploaded anew, so they have other ids, and the server answers `id_conflict`. This looks for the
/// earlier message in the chat's newest pages, and gives the request that message's files in place of its own uploads.
/// The uploader then compares their checksums, and the server compares the rest when the request is sent again.
class Repeats {
 public:
  Repeats(Ledger& ledger, Loader& loader, Outbox& outbox, FileIndex& files)
      : ledger_(ledger), loader_(loader), outbox_(outbox), files_(files) {}

  /// Whether the answer to the entry that was sent with that order is for add(), and not yet for the outbox.
  bool must_look_up(std::uint64_t order, const Json& answer) const;
  void add(std::uint64_t order, const Json& refusal);
  /// Inside a transaction: acts on the pages that have come.
  void settle();
  /// The requests are still pending, so the next connection sends them again.
  void on_disconnect();

 private:
  struct Search {
    std::uint64_t order = 0;
    Json refusal{};
    Ticket page = 0;
    std::size_t pages = 1;
  };

  Ticket ask_for_page(const std::string& chat, std::uint64_t before);
  /// Returns whether the search has ended.
  bool take_page(Search& search, const Json& page);
  /// Returns false if the message has other files than the request.
  bool adopt_files(std::uint64_t order, const Json& message);

  Ledger& ledger_;
  Loader& loader_;
  Outbox& outbox_;
  FileIndex& files_;
  std::list<Search> searches_;
};

}  // namespace bida::client
