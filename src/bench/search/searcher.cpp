#include "bench/search/searcher.hpp"

#include <thread>

#include "bench/device.hpp"
#include "protocol/json.hpp"

namespace bida::bench {
namespace {

/// The index may have to take in a whole fill.
constexpr std::chrono::hours index_patience(1);
constexpr std::chrono::milliseconds pause_for_index(100);

}  // namespace

class Searcher::Connection final : public Device {
 public:
  using Device::Device;

  /// The last `ok`.
  [[nodiscard]] const protocol::Json& answer() const { return answer_; }

 private:
  void check_ok(std::string_view frame) override {
    const auto parsed = protocol::Json::parse(whole_frame(frame));
    if (!parsed) throw std::runtime_error("the answer to a search is not JSON");
    answer_ = *parsed;
  }

  protocol::Json answer_;
};

Searcher::Searcher(const Target& target) {
  Target admins = target;
  admins.prefix += "-searcher";
  for (std::size_t node = 0; node < target.endpoints.size(); ++node) {
    connections_.push_back(std::make_unique<Connection>(loop_, admins.setup(node, "", true)));
    wait_for_all([&] { return connections_.back()->welcomed() ? 0 : 1; }, [&] { loop_.turn(idle_turn); });
  }
}

Searcher::~Searcher() = default;

protocol::Json Searcher::ask(const std::string& fields) {
  Connection& connection = *connections_[asked_++ % connections_.size()];
  connection.ask(fields);
  wait_for_all([&] { return connection.unanswered(); }, [&] { loop_.turn(idle_turn); });
  return connection.answer();
}

Searcher::Outcome Searcher::search(const std::string& user, const std::string& text) {
  for (const auto deadline = Clock::now() + index_patience; Clock::now() < deadline;) {
    Outcome outcome;
    protocol::Json answer;
    const Clock::time_point began = Clock::now();
    do {
      protocol::ObjectWriter request("search");
      request.string("text", text).integer("limit", page_results - outcome.texts.size());
      if (outcome.requests++ > 0) request.string("page", answer["next"].string());
      answer = ask(as_user(user, request.take_fields()));
      for (const protocol::Json& result : answer["results"].items())
        outcome.texts.emplace_back(result["text"].string());
    } while (!answer["behind"].boolean() && answer["next"].is_string() && outcome.texts.size() < page_results);
    outcome.time = Clock::now() - began;
    if (!answer["behind"].boolean()) return outcome;
    show_progress("waiting for the index");
    std::this_thread::sleep_for(pause_for_index);
  }
  throw std::runtime_error("the index is still behind after an hour");
}

}  // namespace bida::bench
