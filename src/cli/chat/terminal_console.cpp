#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cwchar>
#include <utility>

#include "cli/chat/console.hpp"
#include "cli/chat/line_editor.hpp"
#include "cli/chat/wording.hpp"
#include "cli/posix.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr int usual_columns = 80;

int screen_columns() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns;
}

std::string shared_prefix(const std::vector<std::string>& words) {
  std::string_view prefix = words.front();
  for (const std::string& word : words) {
    const auto* end = std::mismatch(prefix.begin(), prefix.end(), word.begin(), word.end()).first;
    prefix = first_bytes(prefix, static_cast<std::size_t>(end - prefix.begin()));
  }
  return std::string(prefix);
}

/// The screen is the transcript, then the status rows, then the line being typed. To print, it erases the last two
/// and draws them again below.
class TerminalConsole : public Console {
 public:
  explicit TerminalConsole(const Stop& stop)
      : stop_(stop),
        signals_(capture_signals({SIGWINCH, SIGCONT})),
        editor_({.next_key = [this] { return next_key(); },
                 .complete = [this](const std::string& before) { return complete(before); },
                 .on_enter = [this] { erase_live_part(); }}) {}

  std::optional<std::string> read_line(std::unique_lock<std::mutex>& lock, const Hooks& hooks) override {
    lock_ = &lock;
    hooks_ = &hooks;
    last_edit_.clear();
    draw_status();
    std::optional<std::string> line = editor_.read();
    erase_live_part();
    return line;
  }

  void print(Tone tone, std::string_view line) override {
    above_live_part([&] { write_row(stdout, style_of(tone), line); });
  }

  void print_all(Tone tone, const std::vector<std::string>& lines) override {
    above_live_part([&] {
      for (const std::string& line : lines) write_row(stdout, style_of(tone), line);
    });
  }

  void warn(std::string_view line) override {
    above_live_part([&] { write_row(stderr, ::isatty(STDERR_FILENO) != 0 ? red : "", fmt::format("! {}", line)); });
  }

  void set_status(const std::vector<std::string>& rows, std::string_view prompt) override {
    if (rows == rows_ && prompt == prompt_) return;
    above_live_part([&] {
      rows_ = rows;
      prompt_ = prompt;
    });
  }

  [[nodiscard]] std::vector<std::string> last_rows(std::string_view text, std::size_t count) const override {
    // The other columns are for "~ | ", and for the margin that draw_status() keeps.
    const int text_columns = std::max(columns_ - 6, 2);
    std::vector<std::string> rows;
    for (const std::string& line : text_lines(text)) {
      for (const std::string& row : wrap_columns(printable(line), text_columns)) rows.push_back("| " + row);
    }
    rows.erase(rows.begin(), rows.end() - static_cast<std::ptrdiff_t>(std::min(count, rows.size())));
    return rows;
  }

  [[nodiscard]] bool interactive() const override { return true; }

 private:
  static constexpr std::string_view dim = "\x1b[2m";
  static constexpr std::string_view cyan = "\x1b[36m";
  static constexpr std::string_view red = "\x1b[31m";
  static constexpr std::string_view yellow = "\x1b[33m";

  static std::string_view style_of(Tone tone) {
    if (tone == Tone::note) return dim;
    if (tone == Tone::own) return cyan;
    return tone == Tone::mention ? yellow : "";
  }

  void write_row(std::FILE* stream, std::string_view style, std::string_view line) const {
    const std::string text = printable(line);
    const std::string row = coloured_ && !style.empty() ? fmt::format("{}{}\x1b[0m\n", style, text) : text + "\n";
    std::fputs(row.c_str(), stream);
    std::fflush(stream);
  }

  void draw_status() {
    // A row that wrapped could not be counted, and so not erased.
    for (const std::string& row : rows_) write_row(stdout, dim, fit_columns(printable("~ " + row), columns_ - 1));
    editor_.set_prompt(fit_columns(printable(prompt_), columns_ / 2) + "> ");
    live_ = true;
  }

  void erase_live_part() {
    if (!live_) return;
    live_ = false;
    const std::size_t rows_up = rows_.size() + static_cast<std::size_t>(editor_.cursor_row(columns_));
    // Erasing from the top left corner would push the screen into some terminals' scrollback, so the first row goes
    // alone.
    std::string codes = rows_up == 0 ? "\r" : fmt::format("\r\x1b[{}A", rows_up);
    std::fputs((codes + "\x1b[K\x1b[C\x1b[J\r").c_str(), stdout);
    std::fflush(stdout);
  }

  void above_live_part(const std::function<void()>& change) {
    const bool was_live = live_;
    erase_live_part();
    change();
    if (!was_live) return;
    draw_status();
    editor_.redraw();
  }

  std::optional<wchar_t> next_key() {
    ::tcgetattr(STDIN_FILENO, &editing_mode_);
    if (std::string line = editor_.line(); line != last_edit_) {
      last_edit_ = std::move(line);
      hooks_->on_edit(last_edit_);
    }
    std::mbstate_t state{};
    while (const std::optional<char> byte = next_byte()) {
      wchar_t key = 0;
      const std::size_t result = std::mbrtowc(&key, &*byte, 1, &state);
      if (result <= 1) return key;
      if (result == static_cast<std::size_t>(-1)) return L'\uFFFD';
    }
    return std::nullopt;
  }

  std::optional<char> next_byte() {
    for (;;) {
      std::array<pollfd, 3> waits{{{STDIN_FILENO, POLLIN, 0}, {signals_.get(), POLLIN, 0}, {stop_.fd(), POLLIN, 0}}};
      lock_->unlock();
      poll_any(waits);
      lock_->lock();
      if (stop_.requested()) return std::nullopt;
      if (waits[1].revents != 0) {
        follow_terminal();
        continue;
      }
      char byte = 0;
      return ::read(STDIN_FILENO, &byte, 1) == 1 ? std::optional(byte) : std::nullopt;
    }
  }

  // The window has a new size, or the shell has had the terminal and given it back.
  void follow_terminal() {
    signalfd_siginfo signal{};
    if (::read(signals_.get(), &signal, sizeof signal) < 0) files::throw_errno("cannot read a signal");
    columns_ = screen_columns();
    if (signal.ssi_signo == SIGCONT) {
      ::tcsetattr(STDIN_FILENO, TCSADRAIN, &editing_mode_);
    } else {
      erase_live_part();
    }
    editor_.resize();
    draw_status();
    editor_.redraw();
  }

  std::string complete(const std::string& before_cursor) {
    const std::size_t word_start = before_cursor.rfind(' ') + 1;
    const std::string word = before_cursor.substr(word_start);
    std::vector<std::string> matches = hooks_->completions(before_cursor.substr(0, word_start), word);
    std::erase_if(matches, [&](const std::string& match) { return !match.starts_with(word); });
    // A tab in pasted text stays a gap between words.
    if (matches.empty() || before_cursor.empty()) return before_cursor.starts_with('/') ? "" : " ";
    if (matches.size() == 1) return matches.front().substr(word.size()) + " ";
    const std::string shared = shared_prefix(matches);
    if (shared.size() <= word.size()) print(Tone::note, fmt::to_string(fmt::join(matches, "  ")));
    return shared.substr(std::min(word.size(), shared.size()));
  }

  const Stop& stop_;
  files::Descriptor signals_;
  LineEditor editor_;
  bool coloured_ = environment_value("NO_COLOR").empty();
  int columns_ = screen_columns();
  termios editing_mode_{};
  std::vector<std::string> rows_;
  std::string prompt_;
  bool live_ = false;  // Whether the status rows and the line are on the screen.
  std::string last_edit_;
  std::unique_lock<std::mutex>* lock_ = nullptr;  // This and hooks_ are read_line's arguments.
  const Hooks* hooks_ = nullptr;
};

}  // namespace

std::unique_ptr<Console> make_terminal_console(const Stop& stop) {
  return std::make_unique<TerminalConsole>(stop);
}

}  // namespace bida::cli
