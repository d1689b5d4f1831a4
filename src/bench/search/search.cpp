#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "bench/admin.hpp"
#include "bench/search/archive.hpp"
#include "bench/search/queries.hpp"
#include "bench/search/searcher.hpp"

namespace bida::bench {
namespace {

/// It is as long as Archive::big_group_word, and is in no message.
constexpr std::string_view word_of_no_chat = "zqxaardwolf";
/// The difference between those two words is small, so it takes more queries to show.
constexpr std::size_t privacy_rounds_per_query = 10;

/// Users of one sort, from `first` to before `end`.
struct SearchingUsers {
  std::string name;
  std::size_t first;
  std::size_t end;
};

class SearchRun {
 public:
  SearchRun(const Target& target, const SearchPlan& plan, const std::vector<Sentence>& corpus, const Archive& archive)
      : target_(target), plan_(plan), corpus_(corpus), archive_(archive), searcher_(target) {}

  /// Times that kind of query, and gives its row of the report.
  Report measure(const SearchingUsers& users, QueryPicker& picker, const QueryPicker::Kind& kind) {
    show_progress(fmt::format("searching: {}, {}, {}", users.name, picker.language_name(), kind.name));
    Histogram times;
    std::size_t results = 0;
    std::size_t most_requests = 0;
    for (std::size_t i = 0; i < plan_.queries; ++i) {
      const Searcher::Outcome outcome = checked_search(pick_user(users), (picker.*kind.pick)());
      times.add(outcome.time);
      results += outcome.texts.size();
      most_requests = std::max(most_requests, outcome.requests);
    }
    worst_p95_ms_ = std::max(worst_p95_ms_, times.quantile_ms(0.95));
    Report row;
    row.add_text("user", "user", users.name);
    row.add_text("language", "language", std::string(picker.language_name()));
    row.add_text("query", "query", std::string(kind.name));
    row.add("p50Ms", "p50 (ms)", times.quantile_ms(0.5), 2);
    row.add("p95Ms", "p95 (ms)", times.quantile_ms(0.95), 2);
    row.add("maxMs", "max (ms)", times.quantile_ms(1), 2);
    row.add("meanResults", "results", static_cast<double>(results) / static_cast<double>(plan_.queries), 1);
    row.add("mostRequests", "most requests", static_cast<double>(most_requests));
    return row;
  }

  [[nodiscard]] double worst_p95_ms() const { return worst_p95_ms_; }

  /// Times a word of no chat against the big group's word, for users who are not in that group.
  Report measure_privacy(const SearchingUsers& outsiders) {
    const std::array words{std::string(word_of_no_chat), std::string(Archive::big_group_word)};
    std::array<Histogram, 2> times;
    for (std::size_t round = 0; round < plan_.queries * privacy_rounds_per_query; ++round) {
      // The order changes, or each word would always go to the same one of two nodes.
      for (const std::size_t word : {round % 2, 1 - round % 2}) {
        // Each query has a user of its own, since one user's second query would find their chats cached.
        const std::string user = target_.name_of(pick_user(outsiders));
        const Searcher::Outcome outcome = searcher_.search(user, words.at(word));
        if (!outcome.texts.empty()) fail(user, words.at(word), "has found a message, though their chats have none");
        times.at(word).add(outcome.time);
      }
    }
    Report report;
    report.add("nowhereP50Ms", "a word of no chat, p50 (ms)", times[0].quantile_ms(0.5), 3);
    report.add("elsewhereP50Ms", "a word common in others' chats, p50 (ms)", times[1].quantile_ms(0.5), 3);
    report.add("nowhereP95Ms", "a word of no chat, p95 (ms)", times[0].quantile_ms(0.95), 3);
    report.add("elsewhereP95Ms", "a word common in others' chats, p95 (ms)", times[1].quantile_ms(0.95), 3);
    return report;
  }

 private:
  [[noreturn]] static void fail(const std::string& user, const std::string& text, const std::string& fault) {
    throw std::runtime_error(fmt::format("the search of {} for '{}' {}", user, text, fault));
  }

  std::size_t pick_user(const SearchingUsers& users) { return users.first + picks_() % (users.end - users.first); }

  Searcher::Outcome checked_search(std::size_t user, const TypedQuery& query) {
    const std::string name = target_.name_of(user);
    Searcher::Outcome outcome = searcher_.search(name, query.text);
    for (const std::string& text : outcome.texts) {
      if (!query.matches(Sentence(text))) fail(name, query.text, "has found a message that lacks its words: " + text);
    }
    if (outcome.texts.size() < Searcher::page_results && outcome.texts.size() < count_matches(user, query)) {
      fail(name, query.text, fmt::format("has missed messages: it found only {}", outcome.texts.size()));
    }
    return outcome;
  }

  /// By a plain scan of the user's chats.
  [[nodiscard]] std::size_t count_matches(std::size_t user, const TypedQuery& query) const {
    std::vector<std::optional<bool>> known(corpus_.size());
    std::size_t count = 0;
    for (const std::vector<std::uint32_t>* chat : archive_.sentences_of(user)) {
      for (const std::uint32_t sentence : *chat) {
        if (!known[sentence]) known[sentence] = query.matches(corpus_[sentence]);
        if (*known[sentence]) ++count;
      }
    }
    return count;
  }

  const Target& target_;
  const SearchPlan& plan_;
  const std::vector<Sentence>& corpus_;
  const Archive& archive_;
  Searcher searcher_;
  std::mt19937_64 picks_;
  double worst_p95_ms_ = 0;
};

}  // namespace

Report run_search_fill(const Target& target, const SearchPlan& plan) {
  const std::vector<Sentence> corpus = read_corpus(plan.corpus);
  const Archive archive(target, plan, corpus);
  const Clock::time_point began = Clock::now();
  return fill_report(archive.store() ? plan.messages : 0, began);
}

Report run_search(const Target& target, const SearchPlan& plan) {
  const std::vector<Sentence> corpus = read_corpus(plan.corpus);
  std::array pickers{QueryPicker(corpus, QueryPicker::Language::english),
                     QueryPicker(corpus, QueryPicker::Language::chinese)};
  const Archive archive(target, plan, corpus);
  archive.store();

  const SearchingUsers ordinary{"ordinary", plan.group_size, plan.users};
  const SearchingUsers hoarder{fmt::format("{} chats", plan.chats), archive.hoarder(), archive.hoarder() + 1};
  const SearchingUsers members{"big group", 0, plan.group_size};
  SearchRun run(target, plan, corpus, archive);
  std::vector<Report> rows;
  for (const SearchingUsers& users : {ordinary, hoarder, members}) {
    for (QueryPicker& picker : pickers) {
      for (const QueryPicker::Kind& kind : QueryPicker::kinds) rows.push_back(run.measure(users, picker, kind));
    }
  }
  Report report;
  report.add_rows("cells", std::move(rows));
  report.add("messages", "messages", static_cast<double>(plan.messages));
  report.add("worstP95Ms", "the highest p95 (ms)", run.worst_p95_ms(), 2);
  report.add_all(run.measure_privacy(ordinary));
  show_progress("");
  return report;
}

}  // namespace bida::bench
