#include <algorithm>
#include <cstdio>
#include <deque>

#include "cli/chat/console.hpp"
#include "cli/line_reader.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

class PipedConsole : public Console {
 public:
  explicit PipedConsole(const Stop& stop) : stop_(stop), input_(stop) {}

  std::optional<std::string> read_line(std::unique_lock<std::mutex>& lock, const Hooks& /*hooks*/) override {
    while (!stop_.requested()) {
      if (waiting_.empty()) read_more(lock);
      if (waiting_.empty()) break;
      InputLine line = std::move(waiting_.front());
      waiting_.pop_front();
      if (!line.too_long) return std::move(line.text);
      dropped_input_ = true;
      warn(too_long_message(line));
    }
    return std::nullopt;
  }

  void print(Tone /*tone*/, std::string_view line) override {
    std::puts(printable(line).c_str());
    std::fflush(stdout);
  }

  void warn(std::string_view line) override { report(line); }

  void set_status(const std::vector<std::string>& rows, std::string_view /*prompt*/) override {
    for (const std::string& row : rows) {
      if (std::find(rows_.begin(), rows_.end(), row) == rows_.end()) print(Tone::note, "~ " + row);
    }
    rows_ = rows;
  }

  [[nodiscard]] bool interactive() const override { return false; }
  [[nodiscard]] bool dropped_input() const override { return dropped_input_; }

 private:
  void read_more(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::vector<InputLine> lines = input_.next();
    lock.lock();
    waiting_.assign(std::make_move_iterator(lines.begin()), std::make_move_iterator(lines.end()));
  }

  const Stop& stop_;
  LineReader input_;
  std::deque<InputLine> waiting_;
  std::vector<std::string> rows_;
  bool dropped_input_ = false;
};

}  // namespace

std::unique_ptr<Console> make_piped_console(const Stop& stop) {
  return std::make_unique<PipedConsole>(stop);
}

}  // namespace bida::cli
