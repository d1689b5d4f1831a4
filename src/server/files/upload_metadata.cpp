#include "server/files/upload_metadata.hpp"

#include <fmt/format.h>
#include <sodium/utils.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace bida::server {

using namespace protocol;

namespace {

/// The padding may be left out.
std::optional<std::string> metadata_value(std::string_view base64) {
  std::string bytes(base64.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), base64.data(), base64.size(), "=",
                        &size, nullptr, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::string metadata_base64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                    sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();  // the terminating NUL
  return text;
}

Error bad_metadata(ErrorCode code, std::string_view key, std::string_view problem) {
  return {code, fmt::format("`{}` in `Upload-Metadata` {}", key, problem)};
}

}  // namespace

Result<FileFacts> parse_upload_metadata(std::string_view header, const Limits& limits) {
  FileFacts facts{"file", "application/octet-stream"};
  std::vector<std::string> pairs;
  boost::split(pairs, header, [](char c) { return c == ','; });
  for (std::string& pair : pairs) {
    boost::trim(pair);
    const std::string key = pair.substr(0, pair.find(' '));
    const bool is_name = key == "filename";
    if (!is_name && key != "filetype") continue;
    const std::optional<std::string> value = metadata_value(boost::trim_copy(pair.substr(key.size())));
    if (!value) return bad_metadata(ErrorCode::invalid, key, "is not in base64");
    const std::uint64_t limit = is_name ? limits.file_name_bytes : limits.file_type_bytes;
    if (value->size() > limit) {
      return bad_metadata(ErrorCode::too_large, key, fmt::format("is over the limit of {} bytes", limit));
    }
    if (!Json::parse(ObjectWriter().string("text", *value).take())) {
      return bad_metadata(ErrorCode::invalid, key, "is not UTF-8");
    }
    if (!is_name && has_control_character(*value))
      return bad_metadata(ErrorCode::invalid, key, "holds control characters");
    if (!value->empty()) (is_name ? facts.name : facts.type) = *value;
  }
  return facts;
}

std::string upload_metadata_of(const FileFacts& facts) {
  return fmt::format("filename {},filetype {}", metadata_base64(facts.name), metadata_base64(facts.type));
}

}  // namespace bida::server
