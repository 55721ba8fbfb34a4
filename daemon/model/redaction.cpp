#include "model/redaction.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "model/secret_spans.hpp"

namespace sparkwatch {
namespace {

void add_matches(std::string_view text, const RE2& regex, Redactor::Target target, std::vector<TextSpan>& spans) {
  re2::StringPiece found;
  TextSpan name;
  for (size_t at = 0;
       at < text.size() && regex.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &found, 1);) {
    const auto begin = static_cast<size_t>(found.data() - text.data());
    const TextSpan match{begin, begin + found.size()};
    at = std::max(match.end, begin + 1);
    std::optional<TextSpan> value;
    if (target != Redactor::Target::text && !found.empty() && match.end > name.end) {
      name = name_around(text, match);
      value = value_of_option(text, name);
    }
    if (value) {
      at = std::max(at, spans.emplace_back(*value).end);
    } else if (target != Redactor::Target::name) {
      spans.push_back(match);
    }
  }
}

// Spark's patterns are Java's. What RE2 lacks of them is rewritten to match at least as much: a look-ahead or
// look-behind becomes a part of the match, and a negative one is dropped.
std::string without_lookarounds(std::string_view java_pattern) {
  static const RE2 kPositive(R"(\(\?(<?=|>))");
  static const RE2 kNegative(R"(\(\?<?!(\\.|[^()\\])*\))");
  static const RE2 kPossessive(R"(([^\\][*+?}])\+)");
  std::string pattern(java_pattern);
  RE2::GlobalReplace(&pattern, kPositive, "(?:");
  RE2::GlobalReplace(&pattern, kNegative, "");
  RE2::GlobalReplace(&pattern, kPossessive, R"(\1)");
  return pattern;
}

void mask_spans(std::string& text, std::vector<TextSpan> spans) {
  std::erase_if(spans, [](TextSpan span) { return span.begin >= span.end; });
  if (spans.empty()) return;
  std::ranges::sort(spans, {}, &TextSpan::begin);
  std::string masked;
  size_t done = 0;
  for (const TextSpan span : spans) {
    if (span.begin > done || done == 0) masked.append(text, done, span.begin - done).append(kMask);
    done = std::max(done, span.end);
  }
  text = std::move(masked.append(text, done));
}

}  // namespace

std::string redacted(std::string_view text) {
  std::string copy(text);
  mask_spans(copy, secret_spans(text));
  return copy;
}

bool Redactor::add(std::string_view pattern, Target target) {
  auto regex = std::make_shared<const RE2>(std::string(pattern), RE2::Quiet);
  if (!regex->ok()) regex = std::make_shared<const RE2>(without_lookarounds(pattern), RE2::Quiet);
  if (!regex->ok()) return false;
  patterns_.push_back({std::move(regex), target});
  return true;
}

void Redactor::redact(std::string& text) const {
  std::vector<TextSpan> spans = secret_spans(text);
  for (const auto& [regex, target] : patterns_) add_matches(text, *regex, target, spans);
  mask_spans(text, std::move(spans));
}

void Redactor::redact_value(std::string_view name, std::string& value) const {
  const auto names_it = [&](const Pattern& pattern) {
    return pattern.target != Target::text && RE2::PartialMatch({name.data(), name.size()}, *pattern.regex);
  };
  if (is_secret_name(name) || std::ranges::any_of(patterns_, names_it)) {
    value = kMask;
  } else {
    redact(value);
  }
}

}  // namespace sparkwatch
