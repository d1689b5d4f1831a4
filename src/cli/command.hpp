#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bida::cli {

/// The process's exit status. Scripts rely on these numbers.
enum class Exit : int {
  ok = 0,
  failure = 1,
  usage = 2,         ///< A mistyped command, flag, value or config key.
  unauthorized = 3,  ///< The server does not accept the token.
  refused = 4,       ///< Some input was refused for good; the rest was stored.
  unfinished = 5,    ///< Stopped with requests still in the outbox, which the next run sends.
  damaged = 6,       ///< `bida check` has found damage, or `bida backup` has left a damaged file out.
  no_match = 7,      ///< `bida search` has found that no message matches.
};

/// Ends the program with one line on standard error and the given status. Any other exception gives Exit::failure.
class CommandError : public std::runtime_error {
 public:
  CommandError(Exit status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Exit status() const { return status_; }

 private:
  Exit status_;
};

[[noreturn]] inline void throw_usage(const std::string& message) {
  throw CommandError(Exit::usage, message);
}

/// Takes one value. Refuses it by throwing std::invalid_argument with what was expected ("expected HOST:PORT"),
/// without the value itself; the flag, variable or file line that held it is added for the user.
using Setter = std::function<void(const std::string&)>;

struct Flag {
  enum class Kind { value, list, toggle, positional };

  Kind kind;
  std::string name;        ///< "ack-timeout" is --ack-timeout, BIDA_ACK_TIMEOUT and the config key ack-timeout.
  std::string value_name;  ///< What --help calls the value: "DIR".
  std::string help;
  std::string shown_default;
  Setter set;
  bool required = false;  ///< For a positional.

  /// Calls `set`. Its refusal becomes a usage CommandError that names `source`: the flag, variable or file line.
  void take(const std::string& value, const std::string& source) const;
};

/// A command's flags. Each writes to a target that outlives the parse, and whose initial value is the default.
/// The command line beats the environment, which beats the --config file. Positionals are on the command line only.
class Flags {
 public:
  Flag& text(std::string name, std::string value_name, std::string& target, std::string help);
  /// Repeated, or separated by commas.
  Flag& list(std::string name, std::string value_name, std::vector<std::string>& target, std::string help);
  /// The same, with `add_item` called for each item.
  Flag& list(std::string name, std::string value_name, const Setter& add_item, std::string help);
  Flag& toggle(std::string name, bool& target, std::string help);
  /// `min` and `max` are inclusive.
  Flag& integer(std::string name, std::uint64_t& target, std::uint64_t min, std::uint64_t max, std::string help);
  /// Reads 500ms, 5s, 10m, 1h or 30d.
  Flag& duration(std::string name, std::chrono::milliseconds& target, std::string help,
                 std::chrono::milliseconds min = std::chrono::milliseconds{1});
  /// Reads 64KiB, 512MiB or 1GB, as bytes. `Target` is a std::uint64_t, or a std::optional of one.
  template <class Target>
  Flag& size(std::string name, Target& target, std::string shown_default, std::string help) {
    const Setter set = [&target](const std::string& value) { target = parse_size(value); };
    Flag& flag = custom(std::move(name), "SIZE", set, std::move(help));
    flag.shown_default = std::move(shown_default);
    return flag;
  }
  Flag& custom(std::string name, std::string value_name, Setter set, std::string help);
  /// Optional until the result's `required` is set. `name` is in capitals: "USER".
  Flag& positional(std::string name, std::string& target, std::string help);
  Flag& positional(std::string name, Setter set, std::string help);

  [[nodiscard]] const std::deque<Flag>& all() const { return flags_; }
  /// Without the positionals.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  static std::uint64_t parse_size(std::string text);
  Flag& add(Flag::Kind kind, std::string name, std::string value_name, std::string help, Setter set);

  std::deque<Flag> flags_;
};

/// One run of `bida NAME`. A command is also made and described just to learn its flags, so neither may do any work.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual void describe(Flags& flags) = 0;
  /// Called once the targets given to describe() hold their values.
  virtual Exit run() = 0;
};

}  // namespace bida::cli
