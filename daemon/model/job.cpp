#include "model/job.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxLabelBytes = 128;

}  // namespace

uint64_t hash_of(const Labels& labels) {
  uint64_t hash = 0;
  for (const auto& [name, value] : labels) hash = stable_hash(value, stable_hash(name, hash));
  return hash;
}

std::string plain_text(std::string_view text, size_t max_bytes) {
  text = text.substr(0, max_bytes);
  // Drops whatever is not UTF-8, and so also a code point that the cut has split.
  std::string plain = boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
  std::replace_if(
      plain.begin(), plain.end(), [](unsigned char byte) { return byte < ' ' || byte == '\x7f'; }, ' ');
  return plain;
}

std::string label_value(std::string_view text) { return plain_text(text, kMaxLabelBytes); }

}  // namespace sparkwatch
