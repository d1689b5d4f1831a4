#include <boost/json/basic_parser_impl.hpp>
#include <memory_resource>
#include <utility>

#include "protocol/json.hpp"
#include "protocol/json_depth.hpp"

namespace bida::protocol {

struct Json::Document : std::enable_shared_from_this<Document> {
  explicit Document(std::size_t expected_bytes) : memory(expected_bytes) {}

  std::string_view keep(std::string_view bytes) {
    auto* kept = static_cast<char*>(memory.allocate(bytes.size() + 1, 1));
    Buffer::copy(kept, bytes);
    return {kept, bytes.size()};
  }

  std::pmr::monotonic_buffer_resource memory;
};

Json::Json(const Json& other)
    : node_(other.node_),
      document_(other.document_),
      share_(document_ != nullptr ? document_->shared_from_this() : nullptr) {}

/// The handler through which Boost.JSON's parser fills a Json.
class JsonBuilder {
 public:
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = UINT32_MAX;
  static constexpr std::size_t max_array_size = UINT32_MAX;
  static constexpr std::size_t max_key_size = UINT32_MAX;
  static constexpr std::size_t max_string_size = UINT32_MAX;

  explicit JsonBuilder(std::string_view text)
      : document_(std::make_shared<Json::Document>(usual_bytes_per_byte * text.size() + sizeof(Json) * usual_values)),
        text_(document_->keep(text)) {
    open_.reserve(usual_values);
  }

  /// The document's copy of the text, which is the one to parse.
  [[nodiscard]] std::string_view text() const { return text_; }

  Json take() {
    Json root(open_.front(), document_.get());
    root.share_ = std::move(document_);
    return root;
  }

  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }
  bool on_array_begin(Error&) { return add(Json::Kind::array, {}); }
  bool on_object_begin(Error&) { return add(Json::Kind::object, {}); }
  bool on_array_end(std::size_t count, Error&) { return close(count); }
  bool on_object_end(std::size_t count, Error&) { return close(count); }
  bool on_key_part(Text part, std::size_t, Error&) { return extend(part); }
  bool on_string_part(Text part, std::size_t, Error&) { return extend(part); }
  bool on_number_part(Text part, Error&) { return extend(part); }
  bool on_string(Text part, std::size_t, Error&) { return add(Json::Kind::string, whole(part)); }
  bool on_int64(std::int64_t, Text part, Error&) { return add(Json::Kind::number, whole(part)); }
  bool on_uint64(std::uint64_t, Text part, Error&) { return add(Json::Kind::number, whole(part)); }
  bool on_double(double, Text part, Error&) { return add(Json::Kind::number, whole(part)); }
  bool on_bool(bool value, Error&) { return add(Json::Kind::boolean, value ? "true" : "false"); }
  bool on_null(Error&) { return add(Json::Kind::null, {}); }

  bool on_key(Text part, std::size_t, Error&) {
    key_ = whole(part);
    return true;
  }

 private:
  static constexpr std::size_t usual_bytes_per_byte = 3;
  static constexpr std::size_t usual_values = 16;

  bool extend(Text part) {
    parts_.append(std::string_view(part.data(), part.size()));
    return true;
  }

  /// A key, string or number without escapes comes in one part, which lies in the text and needs no copy.
  std::string_view whole(Text last) {
    const bool in_text = !std::less()(last.data(), text_.begin()) && std::less()(last.data(), text_.end());
    if (parts_.empty() && in_text) return {last.data(), last.size()};
    extend(last);
    const std::string_view kept = document_->keep(parts_.view());
    parts_.cut(0);
    return kept;
  }

  bool add(Json::Kind kind, std::string_view text) {
    open_.push_back({key_.data(), text.data(), nullptr, static_cast<std::uint32_t>(key_.size()),
                     static_cast<std::uint32_t>(text.size()), 0, kind});
    key_ = {};
    return true;
  }

  // The items hold nothing, so they are never destroyed.
  bool close(std::size_t count) {
    if (count == 0) return true;
    auto* items = static_cast<Json*>(document_->memory.allocate(count * sizeof(Json), alignof(Json)));
    const std::size_t first = open_.size() - count;
    for (std::size_t i = 0; i < count; ++i) new (items + i) Json(open_[first + i], document_.get());
    open_.resize(first);
    open_.back().items = items;
    open_.back().item_count = static_cast<std::uint32_t>(count);
    return true;
  }

  std::shared_ptr<Json::Document> document_;
  std::string_view text_;
  std::vector<Json::Node> open_;  ///< each container that is open, followed by its items so far
  std::string_view key_;
  Buffer parts_;
};

std::optional<Json> Json::parse(std::string_view text, std::string* why) {
  boost::json::parse_options options;
  options.max_depth = max_json_depth;
  boost::json::basic_parser<JsonBuilder> parser(options, text);
  text = parser.handler().text();
  boost::json::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used < text.size()) error = boost::json::error::extra_data;
  if (!error) return parser.handler().take();
  if (why != nullptr) *why = error == boost::json::error::too_deep ? std::string(json_too_deep) : error.message();
  return std::nullopt;
}

}  // namespace bida::protocol
