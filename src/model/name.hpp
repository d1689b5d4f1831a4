#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace bida::model {

/// An id or a chat's name, in the records that every message makes several of. Unlike std::string it holds a UUID,
/// even with `group:` before it, without allocating.
class Name {
 public:
  Name() = default;
  Name(std::string_view text) { assign(text); }
  Name(const std::string& text) { assign(text); }
  Name(const char* text) { assign(text); }
  Name(const Name& other) : short_(other.short_), short_size_(other.short_size_) {
    if (other.long_) assign(other);
  }
  Name(Name&&) = default;
  Name& operator=(const Name& other) { return *this = Name(other); }
  Name& operator=(Name&&) = default;

  /// `text` may not lie in this one.
  void assign(std::string_view text) {
    const bool fits = text.size() <= short_.size();
    short_size_ = static_cast<std::uint8_t>(fits ? text.copy(short_.data(), text.size()) : 0);
    long_ = fits ? nullptr : std::make_unique<std::string>(text);
  }

  [[nodiscard]] std::string_view view() const { return long_ ? *long_ : std::string_view(short_.data(), short_size_); }
  operator std::string_view() const { return view(); }
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] std::size_t size() const { return view().size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  bool operator==(const std::convertible_to<std::string_view> auto& other) const {
    return view() == std::string_view(other);
  }

 private:
  std::array<char, 47> short_{};
  std::uint8_t short_size_ = 0;
  std::unique_ptr<std::string> long_;
};

}  // namespace bida::model
