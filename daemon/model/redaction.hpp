#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace sparkwatch {

constexpr std::string_view kMask = "***";

// Plain text (SQL, a plan string, a path, a message; not a JSON document) with kMask in place of each credential: the
// values of secret-like options, what a URL has besides its scheme, host and path, the keys of crypto functions, and
// the value of a SET statement. Other literals stay. Masking twice changes nothing more.
std::string redacted(std::string_view text);

// The standard rules, and further patterns from the configuration or from a log's own settings.
class Redactor {
 public:
  enum class Target : unsigned char {
    text,          // the match is masked
    name,          // the value of an option whose name has a match is masked
    name_or_text,  // the value if the match is in an option's name, or else the match
  };

  // The syntax is RE2's, with Java's look-arounds. False if the pattern cannot be read.
  bool add(std::string_view pattern, Target target);

  void redact(std::string& text) const;
  // The same for a value that comes apart from its name.
  void redact_value(std::string_view name, std::string& value) const;

 private:
  struct Pattern {
    std::shared_ptr<const re2::RE2> regex;
    Target target = Target::text;
  };
  std::vector<Pattern> patterns_;
};

}  // namespace sparkwatch
