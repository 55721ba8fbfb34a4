#include "model/secret_spans.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <utility>

#include "model/text.hpp"

namespace sparkwatch {
namespace {

using Spans = std::vector<TextSpan>;
constexpr std::string_view kQuotes = "'\"`";

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }
bool is_blank(char letter) { return is_one_of(letter, " \t\r\n"); }
bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || is_one_of(letter, "_.-");
}
// Zero outside the text, also for a position that has wrapped below its start.
char letter_at(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\0'; }
std::string_view text_of(std::string_view text, TextSpan span) {
  return text.substr(span.begin, span.end - span.begin);
}
bool has_match(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

std::optional<TextSpan> match_from(std::string_view text, size_t at, const RE2& pattern,
                                   RE2::Anchor anchor = RE2::ANCHOR_START) {
  re2::StringPiece found;
  if (at > text.size() || !pattern.Match({text.data(), text.size()}, at, text.size(), anchor, &found, 1))
    return std::nullopt;
  const auto begin = static_cast<size_t>(found.data() - text.data());
  return TextSpan{begin, begin + found.size()};
}

enum RuleSet : uint8_t { kUrls = 1, kCrypto = 2, kOptions = 4, kAnnouncements = 8, kCommands = 16 };

// Three letters out of each word that a rule looks for. Most plan strings have none, and so meet no regex.
constexpr auto kHints = std::to_array<std::pair<std::string_view, RuleSet>>({
    {"://", kUrls},          {"dbc", kUrls},     {"ryp", kCrypto},   {"hma", kCrypto},        {"pas", kOptions},
    {"pwd", kOptions},       {"ecr", kOptions},  {"tok", kOptions},  {"ede", kOptions},       {"key", kOptions},
    {"sas", kOptions},       {"sig", kOptions},  {"uth", kOptions},  {"rer", kAnnouncements}, {"ied", kAnnouncements},
    {"beg", kAnnouncements}, {"ysq", kCommands}, {"iad", kCommands}, {"ngo", kCommands},      {"eel", kCommands},
    {"lcm", kCommands},      {"s-c", kCommands}, {"url", kCommands}, {"shp", kCommands},
});

constexpr uint32_t add_to_trigram(uint32_t trigram, char letter) {
  return (trigram << 5U) | (static_cast<unsigned char>(letter) & 31U);  // five bits ignore the case
}

unsigned rules_hinted_at(std::string_view text) {
  constexpr uint32_t kLastThree = 0x7FFF;
  static constexpr auto kRules = [] {
    std::array<uint8_t, kLastThree + 1> table{};
    for (const auto& [hint, rules] : kHints)
      table[add_to_trigram(add_to_trigram(add_to_trigram(0, hint[0]), hint[1]), hint[2])] |= rules;
    return table;
  }();
  uint32_t trigram = 0;
  unsigned rules = 0;
  for (const char letter : text) {
    trigram = add_to_trigram(trigram, letter);
    rules |= kRules[trigram & kLastThree];
  }
  return rules;
}

// The inside of the string literal whose quote is at `open`. A literal within a literal has escaped quotes.
TextSpan quoted_value(std::string_view text, size_t open) {
  static const RE2 kContinued(R"(['"]\s*['"])", RE2::Latin1);  // SQL joins adjacent literals
  const char quote = text[open];
  const bool is_nested = letter_at(text, open - 1) == '\\';
  for (size_t at = open + 1; at < text.size(); ++at) {
    if (text[at] == '\\') {
      if (is_nested && letter_at(text, at + 1) == quote) return {open + 1, at};
      ++at;
    } else if (text[at] == quote && !is_nested) {
      const auto more = match_from(text, at, kContinued);
      if (!more || text[more->end - 1] != quote) return {open + 1, at};
      at = more->end - 1;
    }
  }
  return {open + 1, text.size()};
}

// Where a value without quotes ends: at one of `stops`, or at the bracket or quote that closes what it is listed in.
size_t bare_value_end(std::string_view text, size_t at, std::string_view stops) {
  static const RE2 kNextOption(R"(,\s*[\w.-]{1,200}(=| -> |: ))", RE2::Latin1);
  static const RE2 kClosing(R"([)\]}'"]{1,20}([\s,;]|$))", RE2::Latin1);
  size_t braces = 0;  // JDBC and ODBC put them around a value that has a semicolon
  size_t brackets = 0;
  for (; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '{') {
      ++braces;
    } else if (braces > 0) {
      braces -= letter == '}' ? 1 : 0;
    } else if (letter == '(' || letter == '[') {
      ++brackets;
    } else if (brackets > 0 && (letter == ')' || letter == ']')) {
      --brackets;
    } else if (is_one_of(letter, stops) || (letter == ',' && match_from(text, at, kNextOption)) ||
               (brackets == 0 && is_one_of(letter, ")]}'\"") && match_from(text, at, kClosing))) {
      break;
    }
  }
  return at;
}

// `a.password = b.password`, `password: string` and `token = t` compare or declare columns.
bool is_column_or_type(std::string_view text, TextSpan name, std::string_view separator, size_t value) {
  static const RE2 kColumn(R"([\w.(]{1,200}#\d)", RE2::Latin1);
  static const RE2 kType(R"((?i)(string|(var)?char|binary|(big|small|tiny)?int|long|float|double|decimal|boolean|date|)"
                         R"(timestamp(_ntz)?|array|struct|map|variant|void)\b)");
  static const RE2 kPortOrLine(R"(\d{1,5}\b)");
  static const RE2 kQualified(R"(\w{1,200}\.\w{1,200}([\s)]|$))", RE2::Latin1);
  static const RE2 kCommonColumn(R"((?i)(^|\.)(token|sig|signature|sas)$)");
  if (match_from(text, value, kColumn)) return true;
  if (separator.starts_with(':'))
    return match_from(text, value, kType) || (separator == ":" && match_from(text, value, kPortOrLine));
  if (contains(separator, "->")) return false;
  if (std::ranges::count(text_of(text, name), '.') == 1 && match_from(text, value, kQualified)) return true;
  return separator != "=" && has_match(text_of(text, name), kCommonColumn);
}

// ---- URLs ----

// `at` is where the login would start. Returns where the host does.
size_t add_login(std::string_view text, std::string_view scheme, size_t at, Spans& spans) {
  static const RE2 kAzure("(?i)^(abfs|wasb)s?$");  // these have the container where others have a login
  static const RE2 kWithoutPort("(?i)^s3[an]?$");
  static const RE2 kHostAndPort(R"((\[[\w:.%]*\]|[^\s:/@;?'"]*):\d{1,5}([\s/;?,)\]'"`:]|\.\.\.|$))", RE2::Latin1);
  // A password can hold any of the letters that end a host, unescaped.
  static const RE2 kWithPassword(R"([^\s:/;?,'"\[]*:[^\s]([^\s@:]|:[^\s/])*@([^\s/?;'"]*@)?)", RE2::Latin1);
  static const RE2 kCutPassword(R"([^\s:/;?,'"\[]*:[^\s/'"\])][^\s'"\]]*)", RE2::Latin1);
  static const RE2 kUser(R"([^\s:/?;,'"]+@)", RE2::Latin1);
  constexpr size_t kLongestLogin = 4096;
  text = text.substr(0, at + kLongestLogin);
  if (match_from(text, at, kHostAndPort) && !has_match(scheme, kWithoutPort)) return at;
  auto login = match_from(text, at, kWithPassword);
  if (!login && !has_match(scheme, kAzure)) login = match_from(text, at, kUser);
  if (login) {
    spans.push_back({at, login->end - 1});
  } else if (login = match_from(text, at, kCutPassword); login) {
    spans.push_back(*login);
  }
  return login ? login->end : at;
}

// `start` is "://" or "jdbc:". Returns how far the URL has been dealt with.
size_t add_url(std::string_view text, TextSpan start, Spans& spans) {
  static const RE2 kJdbcStart(R"((\w{1,40}:){1,4}//)", RE2::Latin1);
  static const RE2 kOracleLogin(R"((?i)oracle:\w+:)", RE2::Latin1);
  static const RE2 kOraclePassword(R"(("[^"]*"|[^\s@'"])+)", RE2::Latin1);
  static const RE2 kPath(R"(([^\s?;#'"`:]|:[^\s/?;#'"`])*)", RE2::Latin1);
  static const RE2 kParameter(R"([?;#][\w.%-]{1,200}=)", RE2::Latin1);
  static const RE2 kOnlyParameters("(?i)^(https?|jdbc)$");  // in a file's path, `?` can be a wildcard

  const bool is_jdbc = text[start.begin] != ':';
  size_t begin = start.begin;
  while (!is_jdbc && begin > 0 && std::isalnum(static_cast<unsigned char>(text[begin - 1])) != 0) --begin;
  const std::string_view scheme = text_of(text, {begin, is_jdbc ? start.end - 1 : start.begin});
  size_t at = start.end;
  if (!is_jdbc) {
    at = add_login(text, scheme, at, spans);
  } else if (const auto slashes = match_from(text, at, kJdbcStart)) {
    at = add_login(text, scheme, slashes->end, spans);
  } else if (const auto driver = match_from(text, at, kOracleLogin)) {
    if (const auto login = match_from(text, driver->end, kOraclePassword)) at = spans.emplace_back(*login).end;
  }
  const size_t path = at;
  at = match_from(text, at, kPath).value_or(TextSpan{at, at}).end;
  // The path may hold options, as Teradata's and Db2's do, but is not walked again for each `jdbc:` in it.
  const bool has_parameters =
      match_from(text, at, kParameter) || (is_one_of(letter_at(text, at), "?;") && has_match(scheme, kOnlyParameters));
  if (!has_parameters) return std::max(path, at);
  const bool is_quoted = is_one_of(letter_at(text, begin - 1), kQuotes);
  size_t end = is_jdbc && is_quoted ? quoted_value(text, begin - 1).end : bare_value_end(text, at + 1, " \t\r\n`");
  if (letter_at(text, end - 1) == ',') --end;
  if (end > at + 1) spans.push_back({at + 1, end});
  return std::max(at, end);
}

void add_urls(std::string_view text, Spans& spans) {
  static const RE2 kStart(R"((?i)://|\bjdbc:)", RE2::Latin1);
  for (size_t at = 0; const auto start = match_from(text, at, kStart, RE2::UNANCHORED);)
    at = add_url(text, *start, spans);
}

// HTTP clients quote the path of a failed request without its scheme and host.
void add_bare_queries(std::string_view text, Spans& spans) {
  static const RE2 kQuery(R"(/[\w.~%-]*\?[\w.%-]{1,200}=)", RE2::Latin1);
  for (size_t at = 0; const auto start = match_from(text, at, kQuery, RE2::UNANCHORED);) {
    const size_t query = text.find('?', start->begin) + 1;
    at = bare_value_end(text, query, " \t\r\n`");
    spans.push_back({query, text[at - 1] == ',' ? at - 1 : at});
  }
}

// ---- Crypto functions ----

// A key in a plan has no quotes and can hold commas and brackets, so the mode that follows it shows its end best.
std::optional<size_t> mode_after(std::string_view text, size_t key) {
  static const RE2 kKeyAndMode(R"((?s)[^'"].*?, (GCM|ECB|CBC|DEFAULT), )", RE2::Latin1);
  constexpr size_t kLongestKey = 100;
  const auto found = match_from(text.substr(0, key + kLongestKey), key, kKeyAndMode);
  return found ? std::optional(text.rfind(',', found->end - 3)) : std::nullopt;
}

// The end of the argument that starts at `at`: its comma or closing bracket.
size_t argument_end(std::string_view text, size_t at, size_t& budget) {
  const size_t begin = at;
  for (size_t depth = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (is_one_of(letter, kQuotes) && (!is_name_letter(letter_at(text, at - 1)) || at == begin + 1)) {
      at = quoted_value(text, at).end;
    } else if (letter == '(') {
      ++depth;
    } else if (depth == 0 && (letter == ',' || letter == ')')) {
      break;
    } else if (letter == ')') {
      --depth;
    }
  }
  budget -= std::min(budget, at - begin);
  return std::min(at, text.size());
}

// The key is the second argument. Spark 3 prints a call as `staticinvoke(class, type, aesEncrypt, input, key, ...)`.
void add_crypto_keys(std::string_view text, Spans& spans) {
  static const RE2 kCall(R"((?i)((en|de)crypt|hmac)\w{0,20}\s*\(|\baes(en|de)crypt, )", RE2::Latin1);
  static const RE2 kColumn(R"(^(cast\()?\w+#\d+( as binary\))?$)", RE2::Latin1);
  static const RE2 kNamedKey(R"((?i)\bkey\s*=>\s*)", RE2::Latin1);
  constexpr size_t kDeepestNesting = 16;
  size_t budget = kDeepestNesting * text.size();
  bool has_call = false;
  for (size_t at = 0; const auto call = match_from(text, at, kCall, RE2::UNANCHORED);) {
    has_call = true;
    at = call->end;
    size_t key = argument_end(text, at, budget);
    // An input that is cut off, or a literal with a stray bracket or quote, hides where the key is.
    if (budget == 0 || key == text.size()) return spans.push_back({at, text.size()});
    if (text[key++] != ',') continue;
    while (is_blank(letter_at(text, key))) ++key;
    const size_t end = std::max(argument_end(text, key, budget), mode_after(text, key).value_or(0));
    if (!has_match(text_of(text, {key, end}), kColumn)) spans.push_back({key, end});
  }
  for (size_t at = 0; has_call;) {
    const auto name = match_from(text, at, kNamedKey, RE2::UNANCHORED);
    if (!name) break;
    at = spans.emplace_back(TextSpan{name->end, argument_end(text, name->end, budget)}).end;
  }
}

// ---- Options, and secrets that are known by what stands before them ----

const RE2& secret_word() {
  static const RE2 kWord(
      R"((?i:passw(or)?d|pass_?(phrase|code)|secret(value)?|credential)(?i:s)?([^a-z]|$)|SECRET|PASSWORD|)"
      R"([a-z]Pass\b|(?i:(pwd|token|(\b|_|db)pass|(\b|_)(sas|sig)|signature|authorization|(\b|_)auth|auth\.user\.info|)"
      R"((access|account|api|app|private|secret|shared|storage|encryption|signing|master|license|subscription|ssl|)"
      R"(auth|client|aes|sas|sse|footer|column|functions)[._-]?key(s|[._-]?(id|pem|base64|data))?))"
      R"(([._-]?(value|content))?\d*([^\w-]|$)))",
      RE2::Latin1);
  return kWord;
}

void add_options(std::string_view text, Spans& spans) {
  for (size_t at = 0; auto word = match_from(text, at, secret_word(), RE2::UNANCHORED);) {
    const TextSpan name = name_around(text, {word->begin, word->begin + 1});
    const auto value = value_of_option(text, name);
    if (value) spans.push_back(*value);
    at = value ? value->end : name.end;
  }
}

void add_announced(std::string_view text, Spans& spans) {
  static const RE2 kAnnounced(R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)|\bBearer +([\w.~+/=-]{8,})|)"
                              R"((?i:identified\s+by)\s+('[^']*'?|"[^"]*"?|[^\s;]+))",
                              RE2::Latin1);
  std::array<re2::StringPiece, 4> groups;
  for (size_t at = 0; kAnnounced.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, groups.data(),
                                       static_cast<int>(groups.size()));) {
    const re2::StringPiece secret = *std::max_element(groups.begin() + 1, groups.end(),
                                                      [](auto left, auto right) { return left.size() < right.size(); });
    const auto begin = static_cast<size_t>(secret.data() - text.data());
    at = spans.emplace_back(TextSpan{begin, begin + secret.size()}).end;
  }
}

// ---- Command lines, as a shell takes them or as a list of arguments ----

// A short option means a password only to some programs.
struct Program {
  enum class Syntax : uint8_t {
    usual,
    only_attached,    // `-p x` asks for the password, and x is something else
    wraps_a_command,  // whose options are not its own
  };
  static constexpr const char* kGap = R"((\\?['"]?,?([ \t]|\\\r?\n)+|\\?['"],))";

  Program(const std::string& names, const std::string& options, Syntax its_syntax = Syntax::usual)
      : name(R"(\b()" + names + R"()(\.exe)?)" + kGap, RE2::Latin1),
        password_option("(" + options + ")(" + kGap + ")?", RE2::Latin1),
        syntax(its_syntax) {}

  RE2 name;
  RE2 password_option;
  Syntax syntax;
};

// Returns where the command that has its arguments at `at` ends.
size_t add_passwords_of(const Program& program, std::string_view text, size_t at, Spans& spans) {
  // As in `find /var/lib/mysql -print`.
  static const RE2 kLookAlike(R"((-p(rint[0f]?|rune|erm|ath)|--user-agent)([\s'",;]|$))", RE2::Latin1);
  static const RE2 kOpeningQuote(R"(\\?['"])", RE2::Latin1);
  for (char quote = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const char before = text[at - 1];
    const bool starts_word = is_blank(before) || before == quote;
    const bool is_separator = letter == '\n' || (is_one_of(letter, ";|&") && is_blank(letter_at(text, at + 1)));
    const bool ends_command = (is_separator && quote == 0) || (program.syntax == Program::Syntax::wraps_a_command &&
                                                               starts_word && is_name_letter(letter));
    if (letter == '-' && starts_word) {
      const auto option = match_from(text, at, program.password_option);
      if (!option || match_from(text, at, kLookAlike)) continue;
      const bool is_apart = is_blank(text[option->end - 1]) || text[option->end - 1] == ',';
      if (is_apart && program.syntax == Program::Syntax::only_attached) continue;
      TextSpan value{option->end, 0};
      if (before == quote && !is_apart) {
        value.end = quoted_value(text, at - 1).end;
      } else if (const auto opening = match_from(text, value.begin, kOpeningQuote)) {
        value = quoted_value(text, opening->end - 1);
        quote = quote == 0 ? text[opening->end - 1] : quote;
      } else {
        value.end = bare_value_end(text, value.begin, " \t\r\n");
      }
      at = std::max(at, spans.emplace_back(value).end - 1);
    } else if (ends_command) {
      break;
    } else if (quote != 0) {
      quote = letter == quote ? '\0' : quote;
    } else if (is_one_of(letter, "'\"") && is_one_of(before, " \t=,\\")) {
      quote = letter;
    } else if (letter == '\\' && is_one_of(letter_at(text, at + 1), "\r\n")) {
      at += text[at + 1] == '\r' ? 2 : 1;
    }
  }
  return std::min(at, text.size());
}

void add_command_passwords(std::string_view text, Spans& spans) {
  using enum Program::Syntax;
  static const std::array<Program, 6> kPrograms{{
      {R"(mysql[a-z_]*|mariadb[a-z-]*)", "-p", only_attached},
      {"beeline|mongo(sh|dump|restore|export|import)?", "-p"},
      {"sqlcmd", "-P"},
      {"redis-cli", "-a"},
      {"curl", R"(-[fiksvLS]*[uU]|--(proxy-)?user\b)"},
      {"sshpass", "-p", wraps_a_command},
  }};
  for (const Program& program : kPrograms) {
    for (size_t at = 0; const auto name = match_from(text, at, program.name, RE2::UNANCHORED);)
      at = add_passwords_of(program, text, name->end, spans);
  }
}

// Any property can be a password, whatever its name.
void add_set_value(std::string_view text, Spans& spans) {
  static const RE2 kSet(R"((?is)(\s|--[^\n]*\n|/\*.*?\*/)*set\s[^=]*=)", RE2::Latin1);
  const std::string_view first = trimmed(text).substr(0, 2);
  if (first != "--" && first != "/*" && !(is_one_of(letter_at(first, 0), "sS") && is_one_of(letter_at(first, 1), "eE")))
    return;
  if (const auto start = match_from(text, 0, kSet)) spans.push_back({start->end, text.size()});
}

}  // namespace

bool is_secret_name(std::string_view name) {
  return (rules_hinted_at(name) & kOptions) != 0 && has_match(name, secret_word());
}

TextSpan name_around(std::string_view text, TextSpan part) {
  while (part.begin > 0 && is_name_letter(text[part.begin - 1])) --part.begin;
  while (is_name_letter(letter_at(text, part.end)) && !text.substr(part.end).starts_with("->")) ++part.end;
  return part;
}

std::optional<TextSpan> value_of_option(std::string_view text, TextSpan name) {
  static const RE2 kClosingQuote(R"(\\*['"`]\]?)", RE2::Latin1);
  static const RE2 kColumnId(R"(#\d+)", RE2::Latin1);
  static const RE2 kSeparator(R"((?i:\s+(string\s+)?default\s+)|\s*(=>|->|:=|==?|:|,)\s*|\s+)", RE2::Latin1);
  static const RE2 kOpeningQuote(R"([rRxX]?\\*['"`])", RE2::Latin1);
  const char before = letter_at(text, name.begin - 1);
  if (before == '<' && letter_at(text, name.end) == '>')
    return TextSpan{name.end + 1, std::min(text.find('<', name.end), text.size())};
  const bool is_quoted = is_one_of(before, kQuotes);
  const auto suffix = match_from(text, name.end, is_quoted ? kClosingQuote : kColumnId);
  const size_t name_end = suffix ? suffix->end : name.end;
  const auto between = match_from(text, name_end, kSeparator);
  // OPTIONS (password'x') needs no space.
  if (!between && before != '(' && letter_at(text, name.begin - 2) != ',') return std::nullopt;
  const size_t value = between ? between->end : name_end;
  const std::string_view separator = text_of(text, {name_end, value});
  const bool is_listed = contains(separator, ",");

  if (const auto quote = match_from(text, value, kOpeningQuote)) {
    if (is_listed && !(is_quoted && suffix)) return std::nullopt;
    return quoted_value(text, quote->end - 1);
  }
  const bool is_flag = text[name.begin] == '-' && separator == " ";
  const bool is_pushed_filter = separator == "," && text.substr(0, name.begin).ends_with("EqualTo(");
  if (!is_flag && !is_pushed_filter && (is_listed || trimmed(separator).empty())) return std::nullopt;
  if (is_column_or_type(text, name, separator, value)) return std::nullopt;
  // In a list, only the list's own separator ends a value, which can then hold spaces.
  const bool is_in_list =
      is_one_of(before, "[({,") || letter_at(text, name.begin - 2) == ',' || contains(separator, "->");
  std::string_view stops = " \t\r\n";
  if (before == ';') stops = ";\n";
  if (before == '&' || before == '?') stops = "& \t\r\n";
  if (is_in_list || separator.starts_with(": ")) stops = "\n";
  return TextSpan{value, bare_value_end(text, value, stops)};
}

std::vector<TextSpan> secret_spans(std::string_view text) {
  Spans spans;
  add_set_value(text, spans);
  const unsigned rules = rules_hinted_at(text);
  if ((rules & kUrls) != 0) add_urls(text, spans);
  if (contains(text, "?")) add_bare_queries(text, spans);
  if ((rules & kCrypto) != 0) add_crypto_keys(text, spans);
  if ((rules & kOptions) != 0) add_options(text, spans);
  if ((rules & kAnnouncements) != 0) add_announced(text, spans);
  if ((rules & kCommands) != 0 && contains(text, "-")) add_command_passwords(text, spans);
  return spans;
}

}  // namespace sparkwatch
