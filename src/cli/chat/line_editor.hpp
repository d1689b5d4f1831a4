#pragma once

#include <histedit.h>

#include <cwchar>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bida::cli {

/// libedit, with keys supplied by its owner and a line that can be taken off the screen and put back.
/// Text in and out is UTF-8.
class LineEditor {
 public:
  struct Hooks {
    /// Waits for the next character typed; nothing ends the input.
    std::function<std::optional<wchar_t>()> next_key;
    /// What Tab adds, given the line up to the cursor.
    std::function<std::string(const std::string& before_cursor)> complete;
    /// Enter was pressed, and the line is still on the screen.
    std::function<void()> on_enter;
  };

  explicit LineEditor(Hooks hooks);

  /// Shows the prompt and edits a line. Nothing at the end of the input.
  std::optional<std::string> read();
  [[nodiscard]] std::string line() const;
  /// Takes effect when the line is next drawn.
  void set_prompt(const std::string& printable_prompt);
  /// How many rows the cursor is below the prompt's, on a screen this wide.
  [[nodiscard]] int cursor_row(int columns) const;
  /// Draws the prompt and the line again, from the start of the cursor's row.
  void redraw();
  void resize();

 private:
  static LineEditor& of(EditLine* editor);
  static wchar_t* prompt_callback(EditLine* editor);
  static int key_callback(EditLine* editor, wchar_t* key);
  static unsigned char enter_callback(EditLine* editor, wint_t key);
  static unsigned char complete_callback(EditLine* editor, wint_t key);

  Hooks hooks_;
  std::wstring prompt_;
  std::optional<std::string> entered_;
  std::unique_ptr<History, decltype(&history_end)> history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
};

/// As much of `text` as fits in that many columns and has a few characters for each, with "…" where it was cut.
std::string fit_columns(const std::string& text, int columns);

/// `text` in rows of at most that many columns. There is always one.
std::vector<std::string> wrap_columns(const std::string& text, int columns);

}  // namespace bida::cli
