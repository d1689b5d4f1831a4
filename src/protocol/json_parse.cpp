#include <boost/json/basic_parser_impl.hpp>
#include <utility>

#include "protocol/json.hpp"
#include "protocol/json_depth.hpp"

namespace bida::protocol {

/// The handler through which Boost.JSON's parser fills a Json.
class JsonBuilder {
 public:
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  Json take() { return std::move(root_); }

  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }
  bool on_array_begin(Error&) { return open(Json::Kind::array); }
  bool on_object_begin(Error&) { return open(Json::Kind::object); }
  bool on_array_end(std::size_t, Error&) { return close(); }
  bool on_object_end(std::size_t, Error&) { return close(); }
  bool on_key_part(Text part, std::size_t, Error&) { return extend(key_, part); }
  bool on_key(Text part, std::size_t, Error&) { return extend(key_, part); }
  bool on_string_part(Text part, std::size_t, Error&) { return extend(text_, part); }
  bool on_number_part(Text part, Error&) { return extend(text_, part); }
  bool on_string(Text part, std::size_t, Error&) { return scalar(Json::Kind::string, part); }
  bool on_int64(std::int64_t, Text part, Error&) { return scalar(Json::Kind::number, part); }
  bool on_uint64(std::uint64_t, Text part, Error&) { return scalar(Json::Kind::number, part); }
  bool on_double(double, Text part, Error&) { return scalar(Json::Kind::number, part); }
  bool on_bool(bool value, Error&) { return scalar(Json::Kind::boolean, value ? "true" : "false"); }
  bool on_null(Error&) { return scalar(Json::Kind::null, ""); }

 private:
  static bool extend(std::string& target, Text part) {
    target.append(part.data(), part.size());
    return true;
  }

  // A container gets no sibling while it is open, so the pointers in open_ stay valid.
  Json& add(Json::Kind kind) {
    Json& value = open_.empty() ? root_ : add_to(*open_.back());
    value.kind_ = kind;
    if (!key_.empty()) value.key_ = std::move(key_);
    key_.clear();
    return value;
  }

  // Only what may be a frame gets spare room, or a message of many small objects would swell further.
  Json& add_to(Json& container) {
    constexpr std::size_t usual_frame_fields = 4;
    if (container.items_.empty() && container.is_object() && open_.size() <= 2) {
      container.items_.reserve(usual_frame_fields);
    }
    return container.items_.emplace_back();
  }

  bool scalar(Json::Kind kind, Text last_part) {
    std::string& text = add(kind).text_;
    if (!text_.empty()) text.swap(text_);
    return extend(text, last_part);
  }

  bool open(Json::Kind kind) {
    open_.push_back(&add(kind));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json root_;
  std::vector<Json*> open_;
  std::string key_;
  std::string text_;
};

std::optional<Json> Json::parse(std::string_view text, std::string* why) {
  boost::json::parse_options options;
  options.max_depth = max_json_depth;
  boost::json::basic_parser<JsonBuilder> parser(options);
  boost::json::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used < text.size()) error = boost::json::error::extra_data;
  if (!error) return parser.handler().take();
  if (why != nullptr) *why = error == boost::json::error::too_deep ? std::string(json_too_deep) : error.message();
  return std::nullopt;
}

}  // namespace bida::protocol
