#include "cli/chat/line_editor.hpp"

#include <algorithm>
#include <array>
#include <boost/nowide/convert.hpp>
#include <clocale>
#include <cstdio>
#include <stdexcept>
#include <utility>

namespace bida::cli {
namespace {

using boost::nowide::narrow;
using boost::nowide::widen;

constexpr int remembered_lines = 500;
/// Bounds the characters without width, of which any number would fit in a row.
constexpr int most_characters_per_column = 4;

// libedit draws a control character as ^X.
int columns_of(wchar_t c) {
  const int columns = ::wcwidth(c);
  return columns < 0 ? 2 : columns;
}

EditLine* open_editor() {
  // Messages are UTF-8 whatever the user's locale is, and libedit goes by the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  EditLine* editor = el_init("bida", stdin, stdout, stderr);
  if (editor == nullptr) throw std::runtime_error("cannot set up the terminal");
  return editor;
}

}  // namespace

LineEditor::LineEditor(Hooks hooks)
    : hooks_(std::move(hooks)), history_(history_init(), history_end), editor_(open_editor(), el_end) {
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, remembered_lines);
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_wset(editor, EL_PROMPT, prompt_callback);
  el_wset(editor, EL_GETCFN, key_callback);
  el_wset(editor, EL_ADDFN, L"bida-enter", L"Take the line", enter_callback);
  el_wset(editor, EL_ADDFN, L"bida-complete", L"Complete a word", complete_callback);
  constexpr std::array<std::pair<const char*, const char*>, 6> bindings{{{"^J", "bida-enter"},
                                                                         {"^M", "bida-enter"},
                                                                         {"^I", "bida-complete"},
                                                                         {"^W", "ed-delete-prev-word"},
                                                                         {"^R", "em-inc-search-prev"},
                                                                         {"\\e[3~", "ed-delete-next-char"}}};
  for (const auto& [key, action] : bindings) el_set(editor, EL_BIND, key, action, nullptr);
  // What is typed or pasted between two reads waits for the next, without being echoed into the transcript.
  el_set(editor, EL_SETTY, "-x", "-echo", "-icanon", nullptr);
}

std::optional<std::string> LineEditor::read() {
  int count = 0;
  el_wgets(editor_.get(), &count);
  if (entered_ && !entered_->empty()) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, entered_->c_str());
  }
  return std::exchange(entered_, std::nullopt);
}

std::string LineEditor::line() const {
  const LineInfoW* info = el_wline(editor_.get());
  return narrow(std::wstring(info->buffer, info->lastchar));
}

void LineEditor::set_prompt(const std::string& printable_prompt) {
  prompt_ = widen(printable_prompt);
}

int LineEditor::cursor_row(int columns) const {
  const LineInfoW* info = el_wline(editor_.get());
  int row = 0;
  int column = 0;
  for (const wchar_t c : prompt_ + std::wstring(info->buffer, info->cursor)) {
    column += columns_of(c);
    if (column < columns) continue;
    // A wide character that does not fit goes whole to the next row.
    column = column == columns ? 0 : columns_of(c);
    ++row;
  }
  const bool cursor_wraps = info->cursor < info->lastchar && column + columns_of(*info->cursor) > columns;
  return cursor_wraps ? row + 1 : row;
}

void LineEditor::redraw() {
  el_set(editor_.get(), EL_REFRESH);
}

void LineEditor::resize() {
  el_resize(editor_.get());
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

wchar_t* LineEditor::prompt_callback(EditLine* editor) {
  return of(editor).prompt_.data();
}

int LineEditor::key_callback(EditLine* editor, wchar_t* key) {
  const std::optional<wchar_t> typed = of(editor).hooks_.next_key();
  *key = typed.value_or(L'\0');
  return typed ? 1 : 0;
}

unsigned char LineEditor::enter_callback(EditLine* editor, wint_t /*key*/) {
  LineEditor& self = of(editor);
  self.entered_ = self.line();
  self.hooks_.on_enter();
  return CC_NEWLINE;
}

unsigned char LineEditor::complete_callback(EditLine* editor, wint_t /*key*/) {
  const LineInfoW* info = el_wline(editor);
  const std::string added = of(editor).hooks_.complete(narrow(std::wstring(info->buffer, info->cursor)));
  if (!added.empty()) el_winsertstr(editor, widen(added).c_str());
  return CC_REFRESH;
}

std::string fit_columns(const std::string& text, int columns) {
  const std::wstring wide = widen(text);
  int characters = columns * most_characters_per_column;
  const auto overflows = [&](wchar_t c) {
    columns -= columns_of(c);
    return columns < 1 || --characters < 0;
  };
  const auto cut = std::find_if(wide.begin(), wide.end(), overflows);
  return cut == wide.end() ? text : narrow(std::wstring(wide.begin(), cut)) + "…";
}

std::vector<std::string> wrap_columns(const std::string& text, int columns) {
  std::vector<std::string> rows;
  std::wstring row;
  int used = 0;
  for (const wchar_t c : widen(text)) {
    if (used + columns_of(c) > columns) {
      rows.push_back(narrow(row));
      row.clear();
      used = 0;
    }
    row += c;
    used += columns_of(c);
  }
  rows.push_back(narrow(row));
  return rows;
}

}  // namespace bida::cli
